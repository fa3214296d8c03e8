import type { LeaseStatus, ShownLines } from "../protocol/lease.ts";
import type { RunOutcome } from "../wakes/holds.ts";
import type { Occasion } from "../wakes/inbox.ts";
import type { Digest, Receipt } from "../wakes/source.ts";
import type { Client } from "./client.ts";

type Call = Client["call"];

export interface Leased {
  client: { call: Call } | undefined;
  status: LeaseStatus | undefined;
}

/** The inboxes that a session has in several engines, as one. */
export class Inboxes {
  constructor(private readonly leases: () => Leased[]) {}

  /** The statuses as one. That of the session's own engine counts even while that engine is being replaced. */
  get status(): LeaseStatus | undefined {
    const all = this.leases().flatMap(({ status }) => status ?? []);
    if (all.length === 0) return undefined;
    const live = this.connected.map(({ status }) => status);
    const sum = (count: (status: LeaseStatus) => number): number => all.reduce((total, each) => total + count(each), 0);
    const inFlight = live.find((status) => status.inFlight)?.inFlight;
    return {
      due: { idle: this.dueFor("idle") !== undefined, "mid-run": this.dueFor("mid-run") !== undefined },
      hold: all.find(({ hold }) => hold)?.hold,
      reminder: all.find(({ reminder }) => reminder)?.reminder,
      inFlight,
      withdrawn: live.filter((status) => status.inFlight === inFlight).flatMap(({ withdrawn }) => withdrawn),
      awaitsAnswer: live.some(({ awaitsAnswer }) => awaitsAnswer),
      notes: live.flatMap(({ notes }) => notes),
      pendingWakes: sum(({ pendingWakes }) => pendingWakes),
      needs: all.flatMap(({ needs }) => needs),
      failed: sum(({ failed }) => failed),
      muted: sum(({ muted }) => muted),
      activeLoops: sum(({ activeLoops }) => activeLoops),
      loops: all.find(({ loops }) => loops)?.loops,
      awaitsEnd: all.some(({ awaitsEnd }) => awaitsEnd),
      events: all.flatMap(({ events }) => events),
      open: all.flatMap(({ open }) => open),
      hasKept: all.some(({ hasKept }) => hasKept),
      lastIds: {
        monitor: Math.max(...all.map(({ lastIds }) => lastIds.monitor)),
        loop: Math.max(...all.map(({ lastIds }) => lastIds.loop)),
      },
    };
  }

  /** One message with all that is due in any of the engines. Each of them knows it by the same id. */
  async take(occasion: Occasion): Promise<Digest | undefined> {
    const first = this.dueFor(occasion);
    let digest = await first?.take(occasion);
    if (!digest) return undefined;
    const { id } = digest;
    try {
      for (const { call, status } of this.connected) {
        if (call === first || status.pendingWakes === 0 || !digest.room) continue;
        const more = await call.join(occasion, id, digest.room);
        if (more) digest = joined(digest, more);
      }
      return digest;
    } catch (error) {
      // The engine that has died may have journaled parts under this id, so no message with it must be recorded.
      await Promise.allSettled([this.release(id, false)]);
      throw error;
    }
  }

  /** An engine ignores a word about a digest that is not its own, so each such word goes to all. */
  confirm(receipt: Receipt): Promise<unknown> {
    return this.tellAll((call) => call.confirm(receipt));
  }

  release(digestId: string, failed: boolean): Promise<unknown> {
    return this.tellAll((call) => call.release(digestId, failed));
  }

  withhold(digestId: string, reason: string): Promise<unknown> {
    return this.tellAll((call) => call.withhold(digestId, reason));
  }

  confirmNotes(ids: string[]): Promise<unknown> {
    return this.tellAll((call) => call.confirmNotes(ids));
  }

  /** The engines that have woken the agent in a run share its tokens. */
  runEnded(outcome: RunOutcome, tokens: number): Promise<unknown> {
    const waking = this.connected.filter(({ status }) => status.awaitsAnswer).length;
    return this.tellAll((call) => call.runEnded(outcome, tokens / Math.max(waking, 1)));
  }

  agentIsIdle(lastOutcome: RunOutcome): Promise<unknown> {
    return this.tellAll((call) => call.agentIsIdle(lastOutcome));
  }

  userSpoke(): Promise<unknown> {
    return this.tellAll((call) => call.userSpoke());
  }

  toolCalled(): Promise<unknown> {
    return this.tellAll((call) => call.toolCalled());
  }

  fileEdited(): Promise<unknown> {
    return this.tellAll((call) => call.fileEdited());
  }

  linesShown(shown: ShownLines[]): Promise<unknown> {
    return this.tellAll((call) => call.linesShown(shown));
  }

  branchChanged(): Promise<unknown> {
    return this.tellAll((call) => call.branchChanged());
  }

  mute(muted: boolean): Promise<unknown> {
    return this.tellAll((call) => call.mute(muted));
  }

  private get connected(): { call: Call; status: LeaseStatus }[] {
    return this.leases().flatMap(({ client, status }) => (client && status ? { call: client.call, status } : []));
  }

  /** A hold in one inbox holds all, and a reminder goes before any other wake. */
  private dueFor(occasion: Occasion): Call | undefined {
    const { connected } = this;
    if (this.leases().some(({ status }) => status?.hold) || connected.some(({ status }) => status.inFlight))
      return undefined;
    const due = connected.filter(({ status }) => status.due[occasion]);
    return (due.find(({ status }) => status.reminder) ?? due[0])?.call;
  }

  private tellAll(tell: (call: Call) => Promise<unknown>): Promise<unknown> {
    return Promise.all(this.connected.map(({ call }) => tell(call)));
  }
}

function joined(first: Digest, second: Digest): Digest {
  return {
    ...first,
    parts: [...first.parts, ...second.parts],
    room: second.room,
    fromLifecycle: first.fromLifecycle || second.fromLifecycle,
    usesSessionReserve: first.usesSessionReserve || second.usesSessionReserve,
  };
}
