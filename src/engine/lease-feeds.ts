import type { EngineMessages } from "../protocol/calls.ts";
import { Alarm } from "../time/alarm.ts";
import type { Caller } from "./caller.ts";
import type { Engine } from "./engine.ts";
import type { Lease } from "./lease.ts";

const MOST_UNSENT = 200;

interface Feed {
  caller?: Caller;
  lastStatus?: string;
  /** What came up while no one was connected. */
  unsent: ((client: EngineMessages) => void)[];
}

/** Keeps each session told: of its status, of our events, and of what the user should know. */
export class LeaseFeeds {
  private readonly feeds = new WeakMap<Lease, Feed>();
  private readonly nextChange: Alarm;
  private isStale = false;

  /** `soon` runs its argument once the work in hand is done. */
  constructor(
    private readonly engine: Engine,
    soon: (work: () => void) => void = setImmediate,
  ) {
    this.nextChange = new Alarm(engine.clock, () => engine.emit("changed"));
    engine.leases.on("added", (lease) => this.follow(lease));
    engine.on("changed", () => {
      if (!this.isStale) soon(() => this.flush());
      this.isStale = true;
    });
  }

  /** The lease of this holder is about to move to another connection. */
  expect(holder: string): void {
    const lease = this.engine.leases.find(holder);
    const caller = lease && this.feeds.get(lease)?.caller;
    if (caller) this.detach(caller);
  }

  attach(lease: Lease, caller: Caller): void {
    const unsent = this.feeds.get(lease)?.unsent ?? [];
    this.feeds.set(lease, { caller, unsent: [] });
    caller.lease = lease;
    this.isStale = true;
    for (const message of unsent) message(caller.client());
  }

  /** Returns the lease that the caller held. */
  detach(caller: Caller): Lease | undefined {
    const { lease } = caller;
    caller.lease = undefined;
    if (lease) this.feeds.set(lease, { unsent: [] });
    return lease;
  }

  flush(): void {
    this.engine.save();
    if (!this.isStale) return;
    this.isStale = false;
    // Taken before the statuses, so that a moment which passes meanwhile still gets its alarm.
    const now = this.engine.clock.awake();
    const moments: number[] = [];
    for (const lease of this.engine.leases.all) {
      const feed = this.feeds.get(lease);
      if (!feed?.caller) continue;
      lease.announceTroubles();
      const status = lease.status();
      const text = JSON.stringify(status);
      if (text !== feed.lastStatus) feed.caller.client().status(status);
      feed.lastStatus = text;
      const { hold } = lease.inbox;
      moments.push(lease.inbox.dueAt("idle"), lease.inbox.dueAt("mid-run"), hold && "until" in hold ? hold.until : now);
    }
    const next = Math.min(...moments.filter((at) => at > now));
    if (Number.isFinite(next)) this.nextChange.setAt(next);
  }

  private follow(lease: Lease): void {
    this.feeds.set(lease, { unsent: [] });
    lease.bus.on("warning", (message, topic) => this.send(lease, (client) => client.warning(message, topic)));
    lease.bus.on("announced", (needs) => this.send(lease, (client) => client.announced(needs)));
    lease.bus.on("event", (name, payload) => {
      // These never stop coming, and would pile up for a Pi that is suspended.
      if (name === "monitor:output" && this.feeds.get(lease)?.caller?.isStuck()) return;
      this.send(lease, (client) => client.event(name, payload));
    });
  }

  private send(lease: Lease, message: (client: EngineMessages) => void): void {
    const feed = this.feeds.get(lease);
    if (feed?.caller) message(feed.caller.client());
    else if (feed) feed.unsent = [...feed.unsent.slice(1 - MOST_UNSENT), message];
  }
}
