import { type Cause, findCause } from "../output/cause.ts";
import { recentClears } from "../output/clears.ts";
import { startOfCurrentRun } from "../output/runs.ts";
import { tailOf } from "../output/tail.ts";
import type { LogView } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { SOURCE_BYTES } from "../wakes/excerpt.ts";
import type { MonitorSpec } from "./spec.ts";

/** How many of its last lines a wake has, if it has no errors to show. */
export const LAST_LINES = 40;
const LAST_LINES_BYTES = 700;
const MATCHED_LINES_BYTES = 700;

/** The errors of a run that has failed, in what room its wake has for them. Nothing, if the wake can hold the whole run. */
export async function causeOfFailure(
  spec: MonitorSpec,
  log: LogView,
  isWanted: () => boolean,
): Promise<Cause | undefined> {
  const mayHaveLines = spec.match !== undefined || spec.kind === "watcher";
  const tail = tailOf(log, LAST_LINES, mayHaveLines ? SOURCE_BYTES / 2 : SOURCE_BYTES);
  if (log.start + tail.earlierBytes <= startOfCurrentRun(log)) return undefined;
  try {
    const room = SOURCE_BYTES - LAST_LINES_BYTES - (mayHaveLines ? MATCHED_LINES_BYTES : 0);
    return await findCause(log, room, isWanted, startOfLastRound(spec, log));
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
