import { startOfCurrentRun } from "../output/runs.ts";
import { countLinesOfRun } from "../output/tail.ts";
import { describeBytes, plural } from "../state/describe.ts";
import type { LogView } from "../state/views.ts";

/** Counting the lines of a longer run would delay its wake. */
const MOST_COUNTED_BYTES = 256 * 1024;

/** How much of the current run comes before its last `shownLines`: `160 earlier lines`. Undefined if nothing does. */
export function describeEarlierOutput(log: LogView, shownLines: number): string | undefined {
  const total = countLinesOfRun(log, MOST_COUNTED_BYTES);
  if (total === undefined) return `about ${describeBytes(log.end - startOfCurrentRun(log))} of earlier output`;
  return total > shownLines ? plural(total - shownLines, "earlier line") : undefined;
}
