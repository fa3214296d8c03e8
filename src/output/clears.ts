// A program that stays on, such as `tsc --watch`, clears its screen for each round of its work.
import type { LogView } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { LogReader } from "./log-reader.ts";
import { startOfCurrentRun } from "./runs.ts";

/** Several sequences in a row are one clear. */
const CLEAR = /(?:\x1bc|\x1b\[[23]J)(?:\x1bc|\x1b\[[\d;]*[HJ])*/g;
const SEARCHED_BYTES = 512 * 1024;

/** The offsets at which the current run has lately cleared its whole screen. */
export function recentClears(log: LogView): number[] {
  const from = Math.max(startOfCurrentRun(log), log.end - SEARCHED_BYTES);
  try {
    const text = LogReader.with(log, (reader) => reader.read(from, log.end).toString("latin1"));
    return [...text.matchAll(CLEAR)].map(({ index }) => from + index);
  } catch (error) {
    debug("a log that cannot be read has no clears", error);
    return [];
  }
}
