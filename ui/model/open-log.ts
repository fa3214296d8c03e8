import type { Reader } from "../../src/client/reader.ts";
import type { SessionFeed } from "../../src/client/session-feed.ts";
import type { LogSearch } from "../../src/output/search.ts";
import { EngineGone } from "../../src/protocol/wire.ts";
import type { MonitorView } from "../../src/state/views.ts";
import { Pager, type PagerHost } from "./pager.ts";

/** A monitor's log while it is in the pager. Its engine leaves it where it is meanwhile. */
export class OpenLog {
  readonly pager: Pager;
  private readonly reader: Promise<Reader>;

  constructor(
    readonly feed: SessionFeed,
    readonly id: string,
    host: Omit<PagerHost, "find">,
  ) {
    const find = async (search: LogSearch, signal: AbortSignal): Promise<number[]> =>
      (await feed.project.readerOf(id)).searchLog(id, search, signal);
    this.pager = new Pager({ ...host, find });
    this.reader = feed.project.readerOf(id);
  }

  get monitor(): MonitorView | undefined {
    return this.feed.snapshot?.monitors.find(({ id }) => id === this.id);
  }

  /** A monitor that needs the person has been seen to once they have opened its output. */
  async hold(): Promise<void> {
    await (await this.reader).show(this.id);
    if (this.monitor?.needsYou) await (await this.feed.project.engineOf(this.id)).seeMonitor(this.id);
  }

  async close(): Promise<void> {
    this.pager.close();
    try {
      await (await this.reader).show(undefined);
    } catch (error) {
      // An engine that has ended since the log was opened has nothing left to release.
      if (!(error instanceof EngineGone)) throw error;
    }
  }
}
