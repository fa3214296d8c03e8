import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Exit } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { messageOf } from "../system/errors.ts";
import { isOutOfDescriptors, OUT_OF_DESCRIPTORS, requireDescriptors } from "./descriptors.ts";
import { markGroup } from "./groups.ts";
import { RelayedRun } from "./relayed-run.ts";
import { EXIT_REPORT_MS, type Output, type Run } from "./run.ts";
import { send } from "./send.ts";
import { type Launch, spawnCommand } from "./spawn.ts";
import { exitFactsOf, type Termination, terminate } from "./terminate.ts";
import { isWaitingForTurn, stopSharingTurns } from "./turns.ts";

const SETTLE_MS = 30;
const LONGEST_DRAIN_MS = 1000;
const STRAGGLER_DELAY_MS = 200;
/** What a running command holds: one for each of its two streams. */
const DESCRIPTORS_PER_COMMAND = 2;
const DESCRIPTORS_PER_LOG = 1;

/** Starts commands, and knows which are not yet wholly gone. */
export class Launcher {
  private readonly unfinished = new Set<Promise<unknown>>();
  /** Launches go one at a time, since each needs several more descriptors until its child has them. */
  private lastLaunch: Promise<unknown> = Promise.resolve();
  private queuedLaunches = 0;

  constructor(private readonly folder: string) {}

  /** Throws if there are too few descriptors for one more command and its log. */
  checkRoom(): void {
    requireDescriptors((this.queuedLaunches + 1) * DESCRIPTORS_PER_COMMAND + DESCRIPTORS_PER_LOG);
  }

  /** Never rejects: a command that cannot start is a run that has ended with a `failure`. */
  async start(launch: Launch): Promise<Run> {
    try {
      requireDescriptors((this.queuedLaunches + 1) * DESCRIPTORS_PER_COMMAND);
    } catch (error) {
      return failedRun(`it could not start. ${messageOf(error)}`);
    }
    this.queuedLaunches++;
    const run = this.lastLaunch.then(() => this.launch(launch)).finally(() => this.queuedLaunches--);
    this.lastLaunch = run;
    return run;
  }

  async connectToRelay(path: string, pid: number): Promise<RelayedRun> {
    const relayed = new RelayedRun(pid, this.folder);
    await relayed.connect(path);
    return relayed;
  }

  /** Resolves once nothing that has been stopped or has ended is left. */
  async idle(): Promise<void> {
    while (this.unfinished.size > 0) await Promise.all(this.unfinished);
  }

  private async launch(launch: Launch): Promise<Run> {
    let chunks = 0;
    let isOver = false;
    const output: Output = (stream, chunk) => {
      chunks++;
      // What a detached daemon writes later is read and dropped, so that it gets no SIGPIPE.
      if (!isOver) launch.output(stream, chunk);
    };
    try {
      const { child, pid, readers, keyboard } = await spawnCommand({ ...launch, output }, this.folder);
      const unmark = markGroup(this.folder, pid);
      const closed = Promise.all(readers.map((reader) => new Promise((done) => reader.once("close", done))));
      let stopping: Promise<Termination> | undefined;
      const exited = Promise.withResolvers<Pick<Exit, "code" | "signal">>();
      child.once("exit", (code, signal) => exited.resolve({ code: code ?? undefined, signal: signal ?? undefined }));
      const ended = exited.promise.then(async (exit): Promise<Exit> => {
        stopSharingTurns(readers);
        // A filter such as `exec > >(tee log)` outlives the shell for a moment, and still has output to pass on.
        const isClean = !stopping && (await drained(closed, () => chunks)) && !send(-pid, 0);
        // A straggler in a group of its own, with its output elsewhere, shows only in the process table: too slow for a wake.
        const sweep = stopping ?? (isClean ? sleep(STRAGGLER_DELAY_MS) : nextTurn()).then(() => terminate(pid));
        this.track(sweep.then(unmark));
        const swept = isClean ? undefined : await sweep;
        if (!isClean) await drained(closed, () => chunks);
        isOver = true;
        return {
          ...exit,
          leftovers: swept && !stopping ? Math.max(swept.found - swept.survivors, 0) : 0,
          ...exitFactsOf(swept),
        };
      });
      this.track(ended);
      const stop = (): void => {
        if (stopping || child.exitCode !== null || child.signalCode !== null) return;
        stopping = terminate(pid, { hasTerminal: launch.wiring === "terminal" });
        // A shell that outlasts SIGKILL never exits, and the stop must end all the same.
        void stopping.then(() => setTimeout(() => exited.resolve({}), EXIT_REPORT_MS).unref());
      };
      return { pid, keyboard, ended, stop, isWaitingForTurn: () => isWaitingForTurn(readers) };
    } catch (error) {
      const cause = isOutOfDescriptors(error) ? OUT_OF_DESCRIPTORS : messageOf(error);
      return failedRun(`it could not start in ${launch.cwd}: ${cause}`);
    }
  }

  private track(work: Promise<unknown>): void {
    const tracked = work
      .catch((error) => debug("cleaning up after a command", error))
      .finally(() => this.unfinished.delete(tracked));
    this.unfinished.add(tracked);
  }
}

function failedRun(failure: string): Run {
  return { ended: Promise.resolve({ failure }), stop() {} };
}

/** Waits for the channels to close, which is true, or to run dry while something else holds them open. */
async function drained(closed: Promise<unknown>, chunks: () => number): Promise<boolean> {
  for (let waited = 0, seen = -1; seen !== chunks() && waited < LONGEST_DRAIN_MS; waited += SETTLE_MS) {
    seen = chunks();
    if (await Promise.race([closed, sleep(SETTLE_MS).then(() => nextTurn())])) return true;
  }
  return false;
}
