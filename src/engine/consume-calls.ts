import { Reading } from "../monitors/reading.ts";
import { tryToLookUpPorts } from "../monitors/serving.ts";
import type { ConsumeCalls, Local } from "../protocol/calls.ts";
import type { Caller } from "./caller.ts";
import type { Engine } from "./engine.ts";
import type { Lease } from "./lease.ts";
import type { LeaseFeeds } from "./lease-feeds.ts";

export function consumeCalls(engine: Engine, feeds: LeaseFeeds, caller: Caller): Local<ConsumeCalls> {
  function lease(): Lease {
    if (caller.lease) return caller.lease;
    throw new Error("This connection holds no lease.");
  }

  return {
    async lease(request) {
      // From here on, the close of the connection that held the lease before no longer ends it.
      feeds.expect(request.listing.folder);
      const opened = await engine.leases.open(request);
      if (caller.isClosed) await engine.leases.end(opened);
      else feeds.attach(opened, caller);
      // For the notes of what it has adopted or taken along.
      await tryToLookUpPorts(opened.monitors.filter(({ outbox }) => outbox.hasNote));
    },
    async leave(how) {
      if (how !== "quit") return engine.leases.leave(lease(), how);
      const ending = lease();
      feeds.detach(caller);
      return engine.leases.end(ending);
    },
    setShell: (shell) => lease().setShell(shell),
    take: (occasion) => (lease().leaving ? undefined : lease().inbox.take(occasion)),
    confirm(digestId, withdrawn) {
      lease().inbox.confirm(digestId, withdrawn);
      engine.save();
      lease().loops?.scheduler?.save();
    },
    release: (digestId, failed) => lease().inbox.release(digestId, failed),
    withhold: (digestId, reason) => lease().inbox.withhold(digestId, reason),
    confirmNotes: (ids) => lease().confirmNotes(ids),
    enterWakeRun() {
      lease().inbox.isInWakeRun = true;
    },
    runEnded: (outcome, tokens) => lease().runEnded(outcome, tokens),
    agentIsIdle: (lastOutcome) => lease().agentIsIdle(lastOutcome),
    userSpoke: () => lease().userSpoke(),
    toolCalled: () => lease().toolCalled(),
    branchChanged() {
      for (const { outbox } of lease().monitors) outbox.reading = new Reading();
    },
    mute: (muted) => lease().inbox.mute(muted),
  };
}
