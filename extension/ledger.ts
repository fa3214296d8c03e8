import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { LastIds, LeaseStatus } from "../src/protocol/lease.ts";
import type { OpenMonitor } from "../src/state/views.ts";

const ENTRY_TYPE = "pi-monitors:ledger";

/** A change since the entry before. It is stored in Pi's session files, so its shape is a format. */
interface Entry {
  version: 1;
  lastIds: LastIds;
  opened: OpenMonitor[];
  closed: string[];
}

/** What a conversation must remember beyond its engine: the ids that it has used, and the monitors that it waits for. */
export class Ledger {
  lastIds: LastIds = { monitor: 0, loop: 0 };
  private readonly byId = new Map<string, OpenMonitor>();

  constructor(
    private readonly pi: ExtensionAPI,
    ctx: ExtensionContext,
  ) {
    // Of every branch, since monitors and ids belong to the whole session.
    for (const entry of ctx.sessionManager.getEntries()) {
      if (entry.type === "custom" && entry.customType === ENTRY_TYPE) this.apply(entry.data as Entry);
    }
  }

  /** The monitors whose end the agent has not heard of. */
  get open(): OpenMonitor[] {
    return [...this.byId.values()];
  }

  update({ open, lastIds }: Pick<LeaseStatus, "open" | "lastIds">): void {
    const isChanged = ({ id, ending, keep, wasTakenAlong }: OpenMonitor): boolean => {
      const known = this.byId.get(id);
      return !known || known.ending !== ending || known.keep !== keep || known.wasTakenAlong !== wasTakenAlong;
    };
    const opened = open.filter(isChanged).map(({ awaited, ...monitor }) => monitor);
    const stillOpen = new Set(open.map(({ id }) => id));
    const closed = [...this.byId.keys()].filter((id) => !stillOpen.has(id));
    const hasNewIds = lastIds.monitor > this.lastIds.monitor || lastIds.loop > this.lastIds.loop;
    if (opened.length + closed.length === 0 && !hasNewIds) return;
    const entry: Entry = { version: 1, lastIds, opened, closed };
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

  private apply({ version, lastIds, opened, closed }: Entry): void {
    if (version !== 1) return;
    this.lastIds = {
      monitor: Math.max(this.lastIds.monitor, lastIds.monitor),
      loop: Math.max(this.lastIds.loop, lastIds.loop),
    };
    for (const monitor of opened) this.byId.set(monitor.id, monitor);
    for (const id of closed) this.byId.delete(id);
  }
}
