import { gistOf } from "../diagnostics/gist.ts";
import { lineAt } from "../diagnostics/lines.ts";
import type { Cause } from "../output/cause.ts";
import { startOfCurrentRun } from "../output/runs.ts";
import { unknownTailOf } from "../output/tail.ts";
import type { LogView } from "../state/views.ts";
import type { Reading } from "./reading.ts";
import { READ_BYTES, READ_LINES } from "./start-errors.ts";

const MOST_WAKES_IN_A_ROW = 3;
/** A cause cuts its long lines, so only their starts can be compared with the log's. */
const COMPARED_LENGTH = 200;

/**
 * Counts the wakes for one error to which the agent has answered with no tool call. A supervisor can restart a broken
 * program for ever, and an agent that does nothing about it gains nothing from hearing of each crash.
 */
export class ErrorRepeats {
  private last: { error: string; toolCalls: number; wakes: number } | undefined;

  /** `toolCalls` is how many the agent has made so far. */
  wakesLeft(cause: Cause, toolCalls: number): number {
    return MOST_WAKES_IN_A_ROW - this.wakesSoFar(cause, toolCalls);
  }

  countWake(cause: Cause, toolCalls: number): void {
    this.last = { error: keyOf(cause), toolCalls, wakes: this.wakesSoFar(cause, toolCalls) + 1 };
  }

  private wakesSoFar(cause: Cause, toolCalls: number): number {
    const { last } = this;
    return last?.error === keyOf(cause) && last.toolCalls === toolCalls ? last.wakes : 0;
  }
}

/** Whether the agent has been shown this error since the command last printed it. */
export function hasSeenLatestPrinting(cause: Cause, log: LogView, reading: Reading): boolean {
  const error = firstErrorOf(cause).slice(0, COMPARED_LENGTH);
  const since = Math.max(reading.upTo, startOfCurrentRun(log));
  const unseen = unknownTailOf(log, since, READ_LINES, READ_BYTES, (line, end) => reading.hasMet(line, end));
  return !unseen.lines.some((line) => line.includes(error));
}

function firstErrorOf({ text }: Cause): string {
  return gistOf(text.split("\n"), 1)[0] ?? "";
}

/** Times, process ids and counts of attempts change from one crash to the next. */
function keyOf(cause: Cause): string {
  return lineAt(firstErrorOf(cause), 0).body.replace(/\d+/g, "");
}
