import { type Cause, findCause } from "../output/cause.ts";
import { recentClears } from "../output/clears.ts";
import { startOfCurrentRun } from "../output/runs.ts";
import { tailOf } from "../output/tail.ts";
import type { Exit, LogView } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { SOURCE_BYTES } from "../wakes/excerpt.ts";
import type { MonitorSpec } from "./spec.ts";

/** How many of its last lines a wake has, if it has no errors to show. */
export const LAST_LINES = 40;
const LAST_LINES_BYTES = 700;
const MATCHED_LINES_BYTES = 700;
/** What errors may take in a wake that also has matched lines and last lines. */
export const ERRORS_BYTES = SOURCE_BYTES - LAST_LINES_BYTES - MATCHED_LINES_BYTES;
const ABOUT_INPUT = /(?<!<)\b(?:stdin|standard input|tty|terminal|EOFError)\b/i;
const STAYS_ON = /\b(?:watch\w*|serve|dev)\b|\s-w\b/i;

/** The errors of a run that has failed, in what room its wake has for them. Nothing, if the wake can hold the whole run. */
export async function causeOfFailure(
  spec: MonitorSpec,
  log: LogView,
  isWanted: () => boolean,
): Promise<Cause | undefined> {
  const mayHaveLines = spec.match !== undefined || spec.kind === "watcher";
  const tail = tailOf(log, LAST_LINES, mayHaveLines ? SOURCE_BYTES / 2 : SOURCE_BYTES);
  if (log.start + tail.earlierBytes <= startOfCurrentRun(log)) return undefined;
  const room = mayHaveLines ? ERRORS_BYTES : SOURCE_BYTES - LAST_LINES_BYTES;
  return searchForErrors(() => findCause(log, room, isWanted, startOfLastRound(spec, log)));
}

/** The errors that a command which still runs has printed from an offset of its log on. */
export function errorsSince(log: LogView, since: number, isWanted: () => boolean): Promise<Cause | undefined> {
  return searchForErrors(() => findCause(log, ERRORS_BYTES, isWanted, since));
}

/**
 * Whether a command may have ended at once because it had no input, as `esbuild --watch` does. Which commands read
 * their input cannot be seen, so this goes by what it has said, or by a clean exit of one that was meant to stay.
 */
export function mayHaveLackedInput(spec: MonitorSpec, { code, leftovers }: Exit, lastLines: string[]): boolean {
  if (code === undefined || leftovers || spec.terminal || spec.kind === "herdr" || spec.wasBashCall) return false;
  if (lastLines.some((line) => ABOUT_INPUT.test(line))) return true;
  return code === 0 && spec.onDone === undefined && (spec.ready !== undefined || STAYS_ON.test(spec.target));
}

async function searchForErrors(search: () => Promise<Cause | undefined>): Promise<Cause | undefined> {
  try {
    return await search();
  } catch (error) {
    debug("the log could not be searched for errors, so its wake has only the last lines", error);
    return undefined;
  }
}

/** The errors of a test runner's earlier rounds may be long mended. One clear alone does not make a command such a one. */
function startOfLastRound({ kind, match, terminal }: MonitorSpec, log: LogView): number | undefined {
  const clears = kind === "command" && (match !== undefined || terminal) ? recentClears(log) : [];
  return clears.length > 1 ? clears.at(-1) : undefined;
}
