import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { LastIds, LeaseStatus } from "../src/protocol/lease.ts";
import type { LoopSummary, OpenMonitor } from "../src/state/views.ts";

const ENTRY_TYPE = "pi-monitors:ledger";

/** A change since the entry before. It is stored in Pi's session files, so its shape is a format. */
interface Entry {
  version: 1;
  lastIds: LastIds;
  opened: OpenMonitor[];
  closed: string[];
  /** A fork has these entries too, but not the loops, so they name their session. */
  loops?: { sessionId: string; made: LoopSummary[]; ended: string[] };
}

/** What a conversation must remember beyond its engine: the ids that it has used, the monitors that it waits for, and its loops. */
export class Ledger {
  lastIds: LastIds = { monitor: 0, loop: 0 };
  private readonly byId = new Map<string, OpenMonitor>();
  private readonly loopsById = new Map<string, LoopSummary>();
  private readonly sessionId: string;

  constructor(
    private readonly pi: ExtensionAPI,
    ctx: ExtensionContext,
  ) {
    this.sessionId = ctx.sessionManager.getSessionId();
    // Of every branch, since monitors and ids belong to the whole session.
    for (const entry of ctx.sessionManager.getEntries()) {
      if (entry.type === "custom" && entry.customType === ENTRY_TYPE) this.apply(entry.data as Entry);
    }
  }

  /** The monitors whose end the agent has not heard of. */
  get open(): OpenMonitor[] {
    return [...this.byId.values()];
  }

  get loops(): LoopSummary[] {
    return [...this.loopsById.values()];
  }

  update({ open, lastIds, loops }: Pick<LeaseStatus, "open" | "lastIds" | "loops">): void {
    const isChanged = ({ id, ending, keep, wasTakenAlong }: OpenMonitor): boolean => {
      const known = this.byId.get(id);
      return !known || known.ending !== ending || known.keep !== keep || known.wasTakenAlong !== wasTakenAlong;
    };
    const opened = open.filter(isChanged).map(({ awaited, ...monitor }) => monitor);
    const stillOpen = new Set(open.map(({ id }) => id));
    const closed = [...this.byId.keys()].filter((id) => !stillOpen.has(id));
    const hasNewIds = lastIds.monitor > this.lastIds.monitor || lastIds.loop > this.lastIds.loop;
    const loopChanges = loops && this.changesTo(loops);
    if (opened.length + closed.length === 0 && !hasNewIds && !loopChanges) return;
    const entry: Entry = { version: 1, lastIds, opened, closed, loops: loopChanges };
    this.apply(entry);
    this.pi.appendEntry(ENTRY_TYPE, entry);
  }

  markTakenAlong(): void {
    this.update({ open: this.open.map((monitor) => ({ ...monitor, wasTakenAlong: true })), lastIds: this.lastIds });
  }

  /** The monitors that are open so far belong to another Pi, which will close them itself. */
  disown(): void {
    this.byId.clear();
  }

  private changesTo(loops: LoopSummary[]): Entry["loops"] {
    const made = loops.filter(({ id, name }) => this.loopsById.get(id)?.name !== name);
    const remaining = new Set(loops.map(({ id }) => id));
    const ended = [...this.loopsById.keys()].filter((id) => !remaining.has(id));
    return made.length + ended.length > 0 ? { sessionId: this.sessionId, made, ended } : undefined;
  }

  private apply({ version, lastIds, opened, closed, loops }: Entry): void {
    if (version !== 1) return;
    this.lastIds = {
      monitor: Math.max(this.lastIds.monitor, lastIds.monitor),
      loop: Math.max(this.lastIds.loop, lastIds.loop),
    };
    for (const monitor of opened) this.byId.set(monitor.id, monitor);
    for (const id of closed) this.byId.delete(id);
    if (loops?.sessionId !== this.sessionId) return;
    for (const loop of loops.made) this.loopsById.set(loop.id, loop);
    for (const id of loops.ended) this.loopsById.delete(id);
  }
}
