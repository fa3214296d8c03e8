import { relative } from "node:path";
import { system } from "../process/system.ts";
import { plural } from "../state/describe.ts";
import { hasCode, messageOf } from "../system/errors.ts";
import { realPath } from "../system/paths.ts";
import { Alarm } from "../time/alarm.ts";
import { GlobWatch } from "./glob-watch.ts";
import type { Services } from "./services.ts";

/** An editor's save is several steps, and a branch switch thousands: they count as one once they pause. */
const LULL_MS = 150;
const LONGEST_BURST_MS = 3000;

export interface FileEvents {
  changed(glob: string, report: string): void;
  failed(glob: string, reason: string): void;
}

/** One watch for each glob that a loop waits for. */
export class FileTriggers {
  private readonly watches = new Map<string, { close(): void; ready: Promise<void>; isWanted: boolean }>();

  constructor(
    private readonly services: Pick<Services, "clock" | "session">,
    private readonly events: FileEvents,
  ) {}

  /** Watches for a loop that does not exist yet, so that it can be refused if that fails. */
  async prepare(glob: string): Promise<void> {
    const watch = this.watches.get(glob) ?? this.open(glob);
    watch.isWanted = true;
    try {
      await watch.ready;
    } catch (error) {
      throw new Error(`The loop was not created: ${reasonOf(glob, error)}.`);
    } finally {
      watch.isWanted = false;
    }
  }

  keepOnly(globs: string[]): void {
    for (const [glob, watch] of this.watches) if (!globs.includes(glob) && !watch.isWanted) watch.close();
    for (const glob of globs) if (!this.watches.has(glob)) this.open(glob);
  }

  private open(glob: string): { close(): void; ready: Promise<void>; isWanted: boolean } {
    const { clock, session } = this.services;
    let burstStart: number | undefined;
    const close = (): void => {
      files.close();
      lull.clear();
      if (this.watches.get(glob) === watch) this.watches.delete(glob);
    };
    const fail = (error: unknown): void => {
      close();
      this.events.failed(glob, reasonOf(glob, error));
    };
    const report = async (): Promise<void> => {
      const collected = await files.collect();
      const cwd = realPath(session.cwd);
      const changes = [...collected].map(([path, change]) => `${change} ${shorten(path, cwd)}`);
      const count = changes.length > 1 ? [`${plural(changes.length, "file")}:`] : [];
      if (changes.length > 0) this.events.changed(glob, [...count, ...changes].join("\n"));
    };
    const lull = new Alarm(clock, () => {
      burstStart = undefined;
      work = work.then(report).catch(fail);
    });
    const touched = (): void => {
      burstStart ??= clock.awake();
      lull.setAt(Math.min(clock.awake() + LULL_MS, burstStart + LONGEST_BURST_MS));
    };
    const files = new GlobWatch(glob, session.cwd, touched, fail);
    const watch = { close, ready: files.open(), isWanted: false };
    let work = watch.ready.catch(fail);
    this.watches.set(glob, watch);
    return watch;
  }
}

function shorten(path: string, cwd: string): string {
  const inside = relative(cwd, path);
  return (inside.startsWith("../") ? path : inside).replaceAll("\n", "\\n");
}

function reasonOf(glob: string, error: unknown): string {
  const remedy = hasCode(error, "ENOSPC", "EMFILE")
    ? `. The system's limit on watches is reached: ${system.adviceOnWatches}`
    : "";
  return `file:${glob} cannot be watched (${messageOf(error)})${remedy}`;
}
