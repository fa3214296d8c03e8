import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { LISTED_BYTES, LISTED_LINES, type ListedMonitor } from "../agent/monitor-list.ts";
import type { OutputPage, OutputRequest, Readable } from "../monitors/read-output.ts";
import type { Waited, WaitWish } from "../monitors/waiting.ts";
import type { LogSearch } from "../output/search.ts";
import { tailOf } from "../output/tail.ts";
import type { EngineSnapshot } from "../protocol/calls.ts";
import { knock } from "../registry/door.ts";
import { hasLiveEngine, type KeptFile, readKeptFile, unexpiredIn } from "../registry/kept-file.ts";
import { jobOf } from "../state/job.ts";
import { parseId } from "../state/limits.ts";
import type { MonitorView } from "../state/views.ts";
import { timerClock } from "../time/clock.ts";
import type { Reader } from "./reader.ts";

const POLL_MS = 200;

/** Kept monitors as their file tells of them: when their engine has left, is of another release, or is out of reach. */
export class Shelf implements Reader {
  constructor(private file: KeptFile) {}

  async snapshot(): Promise<EngineSnapshot> {
    return { monitors: this.views(), loops: [], wakes: { pending: [], delivered: [] } };
  }

  async list(): Promise<ListedMonitor[]> {
    return this.views().map((view) => ({ view, lastLines: tailOf(view.log, LISTED_LINES, LISTED_BYTES).lines }));
  }

  async readOutput(id: string, request: OutputRequest, signal = new AbortController().signal): Promise<OutputPage> {
    const { readOutput } = await import("../monitors/read-output.ts");
    return readOutput(this.readable(id), request, timerClock, signal);
  }

  async waitFor(id: string, wish: WaitWish): Promise<Waited> {
    const { waitAsWished } = await import("../monitors/waiting.ts");
    const engineGone = new AbortController();
    const looking = setInterval(() => this.requireEngine(id).catch((error) => engineGone.abort(error)), POLL_MS);
    try {
      return await waitAsWished(this.readable(id), wish, timerClock, engineGone.signal);
    } finally {
      clearInterval(looking);
    }
  }

  async awaitMonitor(id: string, beyond = Number.POSITIVE_INFINITY): Promise<MonitorView> {
    for (;;) {
      const view = this.current(id);
      if (view.phase.status !== "running" || view.log.end > beyond) return view;
      await this.requireEngine(id);
      await sleep(POLL_MS);
    }
  }

  async searchLog(id: string, search: LogSearch, signal: AbortSignal): Promise<number[]> {
    const { searchLog } = await import("../output/search.ts");
    return searchLog(this.current(id).log, search, signal);
  }

  async show(): Promise<void> {
    // Nothing here moves or removes a log, so there is nothing to hold back.
  }

  async stop(id: string): Promise<MonitorView> {
    const view = this.current(id);
    const door = this.file.engine?.door;
    if (view.phase.status !== "running" || door === undefined) return view;
    if (!statSync(door, { throwIfNoEntry: false })) {
      throw new Error(`Monitor #${view.id} runs in another container or on another machine. Stop it from there.`);
    }
    await knock(door, `stop ${view.id}`, `The engine of monitor #${view.id} does not answer.`);
    return this.current(id);
  }

  private readable(id: string): Readable {
    return {
      view: () => this.current(id),
      tail: (count, maxBytes) => tailOf(this.current(id).log, count, maxBytes),
      onMove(listener) {
        const timer = setInterval(listener, POLL_MS);
        return () => clearInterval(timer);
      },
    };
  }

  /** Throws if a monitor is listed as running by an engine that is gone. */
  private async requireEngine(id: string): Promise<void> {
    if ((await hasLiveEngine(this.file)) || this.current(id).phase.status !== "running") return;
    throw new Error(`The engine of monitor #${parseId("monitor", id)} has stopped. Try again.`);
  }

  private current(givenId: string): MonitorView {
    const id = parseId("monitor", givenId);
    this.file = readKeptFile(this.file) ?? { ...this.file, monitors: [] };
    const view = this.views().find((each) => each.id === id);
    if (view) return view;
    throw new Error(`Monitor #${id} has ended, and its log is gone.`);
  }

  /** A log grows without its file being written. */
  private views(): MonitorView[] {
    const listed = unexpiredIn(this.file, Date.now()).filter(({ isDismissed }) => !isDismissed);
    return listed.map((saved) => {
      const view = { ...saved.view, ...jobOf(saved.spec) };
      const stats = statSync(view.log.path, { throwIfNoEntry: false });
      return stats ? { ...view, log: { ...view.log, end: view.log.start + stats.size, inode: stats.ino } } : view;
    });
  }
}
