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
    join: (occasion, digestId, room) => (lease().leaving ? undefined : lease().inbox.join(occasion, digestId, room)),
    confirm(receipt) {
      lease().inbox.confirm(receipt);
      engine.save();
      lease().loops?.scheduler?.save();
    },
    release: (digestId, failed) => lease().inbox.release(digestId, failed),
    withhold: (digestId, reason) => lease().inbox.withhold(digestId, reason),
    confirmNotes: (ids) => lease().confirmNotes(ids),
    runEnded: (outcome, tokens) => lease().runEnded(outcome, tokens),
    agentIsIdle: (lastOutcome) => lease().agentIsIdle(lastOutcome),
    userSpoke: () => lease().userSpoke(),
    toolCalled: () => lease().toolCalled(),
    fileEdited() {
      lease().lastEditAt = engine.clock.now();
    },
    linesShown(shown) {
      for (const { monitorId, lines, logEnd } of shown) {
        const monitor = engine.monitors.find(monitorId);
        if (monitor?.owner === lease()) monitor.outbox.linesShown(lines, logEnd);
      }
    },
    branchChanged: () => lease().branchChanged(),
    mute: (muted) => lease().inbox.mute(muted),
  };
}
