import { LogTrimmedError } from "../output/log-reader.ts";
import { type Line, MatchingLines } from "../output/matching-lines.ts";
import { Pattern } from "../output/pattern.ts";
import type { Tail } from "../output/tail.ts";
import { describeBytes, describeLog, plural } from "../state/describe.ts";
import { checkSizes } from "../state/limits.ts";
import type { MonitorView } from "../state/views.ts";
import { cut, cutBytes } from "../text/text.ts";
import type { Cancel, Clock } from "../time/clock.ts";
import { parseDuration } from "../time/parse-duration.ts";
import { SOURCE_BYTES } from "../wakes/excerpt.ts";
import { textOf } from "./message.ts";
import { asPrompts, notYours, RESULT_BYTES, statusOf } from "./monitor-facts.ts";

const DEFAULT_LINES = 200;
/** Pi's limit for a tool's output, less what surrounds the lines. */
const MOST_LINES = 1980;
const LONGEST_LINE = 4096;
/** A search that a flood keeps overtaking would never end. */
const MOST_LATE_TRIMS = 3;
const TAIL_WINDOW_BYTES = 2 * 1024 * 1024;

export interface OutputRequest {
  tail?: number;
  match?: string;
  wait?: string;
  /** Leaves pending wakes alone, for a reader that cannot act on what it reads. */
  peek?: boolean;
}

/** A monitor as a reader needs it, whether or not its engine runs. */
export interface Readable {
  view(): MonitorView;
  tail(count: number, maxBytes: number): Tail;
  /** Calls `listener` whenever it may have printed or ended. */
  onMove(listener: () => void): Cancel;
  /** Absent if it does not wake the reader. Returns the prompts that would have come with what was read. */
  markRead?(isKnown: (line: string) => boolean): string[];
}

/** The text of `MonitorOutput`. What it shows is taken out of the monitor's pending wake. */
export async function monitorOutput(
  monitor: Readable,
  request: OutputRequest,
  clock: Clock,
  signal: AbortSignal,
): Promise<string> {
  checkSizes(request);
  const tail = request.tail || DEFAULT_LINES;
  if (!Number.isInteger(tail) || tail < 1) throw new Error(`tail ${tail} must be a whole number of lines, 1 or more.`);
  const count = Math.min(tail, MOST_LINES);
  const search =
    request.match === undefined ? undefined : new MatchingLines(new Pattern(request.match), count, LONGEST_LINE + 1);
  const waitMs = request.wait === undefined ? 0 : parseDuration("wait", request.wait);
  const waitedOut = await waitFor(monitor, search, waitMs, clock, signal);

  const found = search ? matches(search) : lastLines(monitor, count);
  const lines = fitted(found.lines.slice(-MOST_LINES));
  const shown = lines.map(({ text, number }) => (number === undefined ? "" : `${number}: `) + cut(text, LONGEST_LINE));
  const read = new Set(lines.map(({ text }) => cutBytes(text, SOURCE_BYTES)));
  const view = monitor.view();
  const prompts = request.peek ? [] : monitor.markRead?.((line) => read.has(cutBytes(line, SOURCE_BYTES)));
  return textOf([
    ...statusOf(view, clock.now()),
    ...(waitedOut ? [`The wait of ${request.wait} ran out, and the command runs on.`] : []),
    ...(!monitor.markRead && view.phase.status === "running" ? [notYours(view)] : []),
    ...asPrompts(prompts ?? []),
    found.heading(lines.filter(({ isTrace }) => !isTrace).length),
    ...(lines.length > 0 ? [{ output: shown.join("\n") }] : []),
    describeLog(view.log),
  ]);
}

/** Resolves with whether time ran out before the end, or before a line that fits. */
async function waitFor(
  monitor: Readable,
  search: MatchingLines | undefined,
  ms: number,
  clock: Clock,
  signal: AbortSignal,
): Promise<boolean> {
  let isLate = ms === 0;
  let wake = (): void => {};
  const nudge = (): void => wake();
  const cancel = clock.after(ms, () => {
    isLate = true;
    wake();
  });
  const isRunning = (): boolean => monitor.view().phase.status === "running";
  const stopListening = monitor.onMove(nudge);
  signal.addEventListener("abort", nudge);
  try {
    for (let lateTrims = 0; ; ) {
      const moved = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const hadEnded = !isRunning();
      const isWhole = (await search?.catchUp(monitor.view().log, signal)) ?? true;
      signal.throwIfAborted();
      if (!isWhole && !(search?.total && isRunning())) {
        if (isLate && ++lateTrims > MOST_LATE_TRIMS) throw new LogTrimmedError();
        continue;
      }
      if (hadEnded || search?.total) return false;
      // If it ended during the search, its last output is still to be searched.
      if (isLate && isRunning()) return ms > 0;
      await moved;
    }
  } finally {
    cancel();
    stopListening();
    signal.removeEventListener("abort", nudge);
  }
}

interface Found {
  lines: Line[];
  heading(shown: number): string;
}

function matches({ lines, total }: MatchingLines): Found {
  const heading = (shown: number): string => {
    if (total === 0) return "No line fits.";
    return shown < total
      ? `The last ${shown} of ${total} matching lines (the others are left out):`
      : `${plural(total, "matching line")}:`;
  };
  return { lines, heading };
}

function lastLines(monitor: Readable, count: number): Found {
  const { lines, earlierBytes } = monitor.tail(count, TAIL_WINDOW_BYTES);
  const heading = (shown: number): string => {
    const omissions = [
      ...(shown < lines.length ? [`${plural(lines.length - shown, "line")} over the size limit`] : []),
      ...(earlierBytes > 0 ? [`${describeBytes(earlierBytes)} of earlier output`] : []),
    ];
    if (omissions.length > 0) return `The last ${plural(shown, "line")} (left out: ${omissions.join(" and ")}):`;
    return shown > 0 ? `All output, ${plural(shown, "line")}:` : "No output.";
  };
  return { lines: lines.map((text) => ({ text })), heading };
}

/** The last of `lines` that fit in a tool's result. */
function fitted(lines: Line[]): Line[] {
  let room = RESULT_BYTES;
  const tooEarly = lines.findLastIndex(({ text, number }) => {
    room -= Buffer.byteLength(cut(text, LONGEST_LINE)) + (number === undefined ? 1 : 12);
    return room < 0;
  });
  return lines.slice(tooEarly + 1);
}
