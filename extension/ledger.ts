import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { HostStatus, LastIds, OpenMonitor } from "../src/engine/protocol.ts";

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
  private readonly open = new Map<string, OpenMonitor>();

  constructor(
    private readonly pi: ExtensionAPI,
    ctx: ExtensionContext,
  ) {
    // Of every branch, since monitors and ids belong to the whole session.
    for (const entry of ctx.sessionManager.getEntries()) {
      if (entry.type === "custom" && entry.customType === ENTRY_TYPE) this.apply(entry.data as Entry);
    }
  }

  update({ open, lastIds }: Pick<HostStatus, "open" | "lastIds">): void {
    const opened = open
      .filter(({ id, ending }) => !this.open.has(id) || this.open.get(id)?.ending !== ending)
      .map(({ id, name, ending }) => ({ id, name, ending }));
    const stillOpen = new Set(open.map(({ id }) => id));
    const closed = [...this.open.keys()].filter((id) => !stillOpen.has(id));
    const hasNewIds = lastIds.monitor > this.lastIds.monitor || lastIds.loop > this.lastIds.loop;
    if (opened.length + closed.length === 0 && !hasNewIds) return;
    const entry: Entry = { version: 1, lastIds, opened, closed };
    this.apply(entry);
    this.pi.appendEntry(ENTRY_TYPE, entry);
  }

  /** The monitors that are open so far belong to another Pi, which will close them itself. */
  disown(): void {
    this.open.clear();
  }

  /** Returns the monitors that were still open. */
  closeAll(): OpenMonitor[] {
    const open = [...this.open.values()];
    this.update({ open: [], lastIds: this.lastIds });
    return open;
  }

  private apply({ version, lastIds, opened, closed }: Entry): void {
    if (version !== 1) return;
    this.lastIds = {
      monitor: Math.max(this.lastIds.monitor, lastIds.monitor),
      loop: Math.max(this.lastIds.loop, lastIds.loop),
    };
    for (const monitor of opened) this.open.set(monitor.id, monitor);
    for (const id of closed) this.open.delete(id);
  }
}
