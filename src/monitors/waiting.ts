// Waiting for a monitor's end, or for a line of its output.
import { setTimeout as sleep } from "node:timers/promises";
import { recentClears } from "../output/clears.ts";
import { LogTrimmedError } from "../output/log-reader.ts";
import { MatchingLines } from "../output/matching-lines.ts";
import { Pattern } from "../output/pattern.ts";
import { startOfCurrentRun } from "../output/runs.ts";
import type { MonitorView } from "../state/views.ts";
import type { Cancel, Clock } from "../time/clock.ts";
import { Vigil } from "../time/vigil.ts";
import { LONGEST_TRACE_MS, REACTION_MS, TRACE_LULL_MS } from "./settling.ts";

/** A search that a flood keeps overtaking would never end. */
const MOST_LATE_TRIMS = 3;
const LONGEST_LINE = 4096;

/** A monitor as a wait needs it, whether or not its engine runs. */
export interface Awaitable {
  view(): MonitorView;
  /** Its view shows an end, but it is being restarted. */
  isBetweenRuns?(): boolean;
  /** Calls `listener` whenever it may have printed or ended. */
  onMove(listener: () => void): Cancel;
}

export interface WaitWish {
  match?: string;
  limitMs?: number;
}

export interface Waited {
  monitor: MonitorView;
  /** The last line that fits. */
  line?: string;
  isLate: boolean;
}

/** A script's wait, which uses up none of the agent's news. */
export async function waitAsWished(
  monitor: Awaitable,
  { match, limitMs = Number.POSITIVE_INFINITY }: WaitWish,
  clock: Clock,
  signal: AbortSignal,
): Promise<Waited> {
  const search = match === undefined ? undefined : new MatchingLines(new Pattern(match), 1, LONGEST_LINE);
  const isLate = await waitFor(monitor, search, { ms: limitMs, skipsOldOutput: true }, clock, signal);
  return { monitor: monitor.view(), line: search?.lines.findLast(({ isTrace }) => !isTrace)?.text, isLate };
}

/** Resolves with whether time ran out before the end, or before a line that fits. */
export async function waitFor(
  monitor: Awaitable,
  search: MatchingLines | undefined,
  { ms, skipsOldOutput, since = 0 }: { ms: number; skipsOldOutput: boolean; since?: number },
  clock: Clock,
  signal: AbortSignal,
): Promise<boolean> {
  const isRunning = (): boolean => monitor.view().phase.status === "running" || monitor.isBetweenRuns?.() === true;
  const vigil = new Vigil((listener) => monitor.onMove(listener), ms, clock, signal);
  try {
    for (let lateTrims = 0; ; ) {
      const hadEnded = !isRunning();
      const view = monitor.view();
      const isWhole =
        (await search?.catchUp(view.log, signal, skipsOldOutput ? Math.max(startOfNewOutput(view), since) : 0)) ?? true;
      signal.throwIfAborted();
      if (!isWhole && !(search?.total && isRunning())) {
        if (vigil.isLate && ++lateTrims > MOST_LATE_TRIMS) throw new LogTrimmedError();
        continue;
      }
      if (hadEnded || search?.total) return false;
      // If it ended during the search, its last output is still to be searched.
      if (vigil.isLate && isRunning()) return true;
      await vigil.sleep();
    }
  } finally {
    vigil.end();
  }
}

/** Where the present round of a command such as `tsc --watch` begins. After an input, a wait has its start already. */
export function startOfRound({ kind, phase, log, inputOffset = -1 }: MonitorView): number | undefined {
  const hasRounds = kind === "command" && phase.status === "running" && inputOffset < startOfCurrentRun(log);
  return hasRounds ? recentClears(log).at(-1) : undefined;
}

/** The agent has probably just made an edit, so the command gets a moment to notice. Returns where its round begins then. */
export async function waitForNextRound(
  monitor: Awaitable,
  before: number,
  limitMs: number,
  clock: Clock,
  signal: AbortSignal,
): Promise<number> {
  const isRunning = (): boolean => monitor.view().phase.status === "running";
  const vigil = new Vigil((listener) => monitor.onMove(listener), Math.min(limitMs, REACTION_MS), clock, signal);
  try {
    let latest = before;
    while (latest === before && isRunning() && !vigil.isLate && !signal.aborted) {
      await vigil.sleep();
      latest = recentClears(monitor.view().log).at(-1) ?? before;
    }
    return latest;
  } finally {
    vigil.end();
  }
}

/** A line that has just come may be only the first of its trace. This is about a program's writes, so the time is real. */
export async function waitForTrace(monitor: Awaitable, search: MatchingLines, signal: AbortSignal): Promise<void> {
  for (let waited = 0, seen = -1; waited < LONGEST_TRACE_MS && search.isInTrace; waited += TRACE_LULL_MS) {
    const { log, phase } = monitor.view();
    if (log.end === seen || phase.status !== "running") return;
    seen = log.end;
    await sleep(TRACE_LULL_MS, undefined, { signal });
    await search.catchUp(monitor.view().log, signal);
  }
}

/** What a wait looks at: the current run and, once that has been typed into, only what has followed. */
export function startOfNewOutput({ log, inputOffset = 0 }: MonitorView): number {
  return Math.max(startOfCurrentRun(log), inputOffset);
}
