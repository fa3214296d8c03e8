import type { Reading } from "../monitors/reading.ts";
import {
  type Awaitable,
  startOfNewOutput,
  startOfRound,
  waitFor,
  waitForNextRound,
  waitForTrace,
} from "../monitors/waiting.ts";
import type { Cause } from "../output/cause.ts";
import { type Line, MatchingLines } from "../output/matching-lines.ts";
import { Pattern } from "../output/pattern.ts";
import { RESTART_MARK, restartsWithin } from "../output/runs.ts";
import { type Tail, unknownTailOf } from "../output/tail.ts";
import { describeBytes, describeLog, plural } from "../state/describe.ts";
import { checkSizes } from "../state/limits.ts";
import type { LogView, MonitorView } from "../state/views.ts";
import { cut, cutBytes } from "../text/text.ts";
import type { Clock } from "../time/clock.ts";
import { parseDuration } from "../time/parse-duration.ts";
import { SOURCE_BYTES } from "../wakes/excerpt.ts";
import { textOf } from "./message.ts";
import {
  asPrompts,
  GAVE_WAY,
  headingOfCause,
  headingOfScreen,
  notYours,
  RESULT_BYTES,
  statusOf,
} from "./monitor-facts.ts";

const DEFAULT_LINES = 200;
/** Pi's limit for a tool's output, less what surrounds the lines. */
const MOST_LINES = 1980;
const LONGEST_LINE = 4096;
const HOW_TO_READ = "MonitorOutput with unread gives them.";
const TAIL_WINDOW_BYTES = 2 * 1024 * 1024;

export interface OutputRequest {
  tail?: number;
  match?: string;
  wait?: string;
  unread?: boolean;
  /** Leaves pending wakes alone, for a reader that cannot act on what it reads. */
  peek?: boolean;
  /** The wait has been cut short by a message from the user, so this only reads. */
  gaveWay?: boolean;
  /** Its tail is the reply to an input, which was typed at this offset of the log. */
  replyTo?: number;
}

/** A monitor as a reader needs it, whether or not its engine runs. */
export interface Readable extends Awaitable {
  tail(count: number, maxBytes: number): Tail;
  /** What the reader has been shown, if that is known. */
  reading?: Reading;
  /** The errors that the wake for its end would bring the reader. */
  pendingCause?(): Cause | undefined;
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
  const reading = request.unread ? monitor.reading : undefined;
  const isKnown = reading && ((line: string, end: number): boolean => end <= reading.upTo || reading.hasMet(line, end));
  const search =
    request.match === undefined
      ? undefined
      : new MatchingLines(new Pattern(request.match), count, LONGEST_LINE + 1, isKnown);
  const waitMs = request.wait === undefined ? 0 : parseDuration("wait", request.wait);
  const limitMs = request.gaveWay ? 0 : waitMs;
  const round = search && limitMs > 0 ? startOfRound(monitor.view()) : undefined;
  const since = round === undefined ? undefined : await waitForNextRound(monitor, round, limitMs, clock, signal);
  const wait = { ms: limitMs, skipsOldOutput: waitMs > 0, since };
  const waitedOut = (await waitFor(monitor, search, wait, clock, signal)) && wait.ms > 0;
  if (search && wait.ms > 0) await waitForTrace(monitor, search, signal);

  const view = monitor.view();
  const screen = reading && reading.latest >= view.log.end ? undefined : view.screen;
  let found: Found;
  if (search) found = matches(search, scopeOf(view, wait, reading), view.log);
  else if (screen) found = { lines: screen.lines.map((text) => ({ text })), heading: () => headingOfScreen(screen) };
  else found = lastLines(monitor, count, reading, request.replyTo !== undefined);
  const cause = found.isWhole ? undefined : monitor.pendingCause?.();
  const lines = fitted(found.lines.slice((cause?.text.split("\n").length ?? 0) - MOST_LINES));
  const shown = lines.map(({ text, number }) => (number === undefined ? "" : `${number}: `) + cut(text, LONGEST_LINE));
  const read = new Set(lines.map(({ text }) => cutBytes(text, SOURCE_BYTES)));
  const skipped = linesSkipped(view, monitor.reading, request.replyTo);
  const prompts = request.peek
    ? []
    : monitor.markRead?.((line) => read.has(cutBytes(line, SOURCE_BYTES)) || read.has(line.trimEnd()));
  if (!request.peek && monitor.reading) {
    const { end } = view.log;
    if (cause) monitor.reading.met(cause.text.split("\n"), end);
    if (search) monitor.reading.met([...read], end);
    else if (request.replyTo === undefined) monitor.reading.readUpTo(end);
    else if (skipped > 0) monitor.reading.readBetween(request.replyTo, end);
    else monitor.reading.readOn(end);
  }
  return textOf([
    ...statusOf(view, clock.now()),
    ...(waitedOut ? [`The wait of ${request.wait} ran out, and the command runs on.`] : []),
    ...(request.gaveWay ? [GAVE_WAY] : []),
    ...(!monitor.markRead && view.phase.status === "running" ? [notYours(view)] : []),
    ...asPrompts(prompts ?? []),
    ...(cause ? [headingOfCause(cause), { output: cause.text }] : []),
    found.heading(countOutput(lines)),
    ...(lines.length > 0 ? [{ output: shown.join("\n") }] : []),
    ...(skipped > 0
      ? [`Before your input it printed ${plural(skipped, "line")} that you have not seen. ${HOW_TO_READ}`]
      : []),
    describeLog(view.log),
  ]);
}

/** How many lines came between the last that the agent has read and its input. A full screen has no such past. */
function linesSkipped(
  { log, screen }: MonitorView,
  reading: Reading | undefined,
  inputOffset: number | undefined,
): number {
  if (!reading || inputOffset === undefined || screen || inputOffset <= Math.max(reading.latest, log.start)) return 0;
  // The line of the prompt is part of the reply.
  const isKnown = (line: string, end: number): boolean =>
    line.trim() === "" || end >= inputOffset || reading.hasMet(line, end);
  const before = { ...log, end: inputOffset };
  return unknownTailOf(before, reading.latest, MOST_LINES, TAIL_WINDOW_BYTES, isKnown).lines.length;
}

interface Found {
  lines: Line[];
  /** They are all of its output. */
  isWhole?: boolean;
  heading(shown: number): string;
}

/** Which part of the log a search has looked at, in words that follow "lines". */
function scopeOf(view: MonitorView, wait: { skipsOldOutput: boolean; since?: number }, reading?: Reading): string {
  const unread = reading ? " in what you have not read" : "";
  if (wait.since !== undefined) return `${unread} since it last cleared its screen`;
  const since = wait.skipsOldOutput ? startOfNewOutput(view) : 0;
  if (since <= view.log.start) return unread;
  return `${unread} since ${since === view.inputOffset ? "the last input" : "the restart"}`;
}

function matches({ lines, total }: MatchingLines, scope: string, log: LogView): Found {
  const heading = (shown: number): string => {
    if (total === 0) return `No line fits${scope}.`;
    return shown < total
      ? `The last ${shown} of ${total} matching lines${scope} (the others are left out):`
      : `${plural(total, "matching line")}${scope}:`;
  };
  return { lines: withRestartMarks(lines, log), heading };
}

function withRestartMarks(lines: Line[], log: LogView): Line[] {
  return lines.flatMap((line, index) => {
    const next = lines[index + 1]?.near ?? Number.POSITIVE_INFINITY;
    const isLastOfRun = restartsWithin(log, (line.near ?? 0) + 1, next + 1).length > 0;
    return isLastOfRun ? [line, { text: RESTART_MARK }] : [line];
  });
}

function lastLines(monitor: Readable, count: number, reading: Reading | undefined, isReply = false): Found {
  const tail = reading
    ? unknownTailOf(monitor.view().log, reading.upTo, count, TAIL_WINDOW_BYTES, (line, end) =>
        reading.hasMet(line, end),
      )
    : monitor.tail(count, TAIL_WINDOW_BYTES);
  const lines = tail.lines.map((text) => ({ text }));
  const heading = (shown: number): string => {
    const unshown = countOutput(lines) - shown;
    const omissions = [
      ...(unshown > 0 ? [`${plural(unshown, "line")} over the size limit`] : []),
      ...(tail.earlierBytes > 0 ? [`${describeBytes(tail.earlierBytes)} of earlier output`] : []),
    ];
    if (omissions.length > 0) return `The last ${plural(shown, "line")} (left out: ${omissions.join(" and ")}):`;
    if (isReply) return shown > 0 ? "Its reply:" : "It has printed nothing since.";
    if (reading) return shown > 0 ? `${plural(shown, "unread line")}:` : "No unread output.";
    return shown > 0 ? `All output, ${plural(shown, "line")}:` : "No output.";
  };
  return {
    lines,
    heading,
    isWhole: !reading && !isReply && tail.earlierBytes === 0 && fitted(lines).length === lines.length,
  };
}

function countOutput(lines: Line[]): number {
  return lines.filter(({ isTrace, text }) => !isTrace && text !== RESTART_MARK).length;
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
