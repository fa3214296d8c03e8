// Reading a monitor's output for the agent, and keeping count of what it has read.

import type { Cause } from "../output/cause.ts";
import { type Line, MatchingLines } from "../output/matching-lines.ts";
import { Pattern } from "../output/pattern.ts";
import { RESTART_MARK, restartsWithin } from "../output/runs.ts";
import { type Tail, unknownTailOf } from "../output/tail.ts";
import { checkSizes, RESULT_BYTES } from "../state/limits.ts";
import type { LogView, MonitorView, ScreenView } from "../state/views.ts";
import { cut, cutBytes } from "../text/text.ts";
import type { Clock } from "../time/clock.ts";
import { parseDuration } from "../time/parse-duration.ts";
import { SOURCE_BYTES } from "../wakes/excerpt.ts";
import type { Reading } from "./reading.ts";
import { type Awaitable, startOfNewOutput, startOfRound, waitFor, waitForNextRound, waitForTrace } from "./waiting.ts";

const DEFAULT_LINES = 200;
/** Pi's limit for a tool's output, less what surrounds the lines. */
const MOST_LINES = 1980;
const LONGEST_LINE = 4096;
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
  /** The reader has been shown these lines. */
  linesShown?(lines: string[], logEnd: number): void;
  /** The errors that the wake for its end would bring the reader. */
  pendingCause?(): Cause | undefined;
  /** Absent if it does not wake the reader. Returns the prompts that would have come with what was read. */
  markRead?(isKnown: (line: string) => boolean): string[];
}

/** What one read has found. */
export interface OutputPage {
  monitor: MonitorView;
  readAt: number;
  wakesReader: boolean;
  hasWaitedOut: boolean;
  /** The prompts of the wake that this read has taken the place of. */
  prompts: string[];
  cause?: Cause;
  content: Content;
  lines: Line[];
  /** How many unread lines came before the input that this is the reply to. */
  linesBeforeInput: number;
}

/** What the lines of a page are. */
type Content =
  | { kind: "screen"; screen: ScreenView }
  | { kind: "matches"; total: number; isUnreadOnly: boolean; since?: "clear" | "input" | "restart" }
  /** `lineCount` counts the lines that were asked for, of which the page may have fewer. */
  | { kind: "tail" | "unread" | "reply"; lineCount: number; earlierBytes: number };

interface Found {
  content: Content;
  lines: Line[];
}

/** What it returns is taken out of the monitor's pending wake. */
export async function readOutput(
  monitor: Readable,
  request: OutputRequest,
  clock: Clock,
  signal: AbortSignal,
): Promise<OutputPage> {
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
  if (search) {
    const since = startOfSearch(view, wait);
    const content = { kind: "matches", total: search.total, isUnreadOnly: reading !== undefined, since } as const;
    found = { content, lines: withRestartMarks(search.lines, view.log) };
  } else if (screen) {
    found = { content: { kind: "screen", screen }, lines: screen.lines.map((text) => ({ text })) };
  } else {
    found = lastLines(monitor, count, reading, request.replyTo !== undefined);
  }
  const cause = isWholeLog(found) ? undefined : monitor.pendingCause?.();
  const lines = fitted(found.lines.slice((cause?.text.split("\n").length ?? 0) - MOST_LINES));
  const read = new Set(lines.map(({ text }) => cutBytes(text, SOURCE_BYTES)));
  const skipped = linesSkipped(view, monitor.reading, request.replyTo);
  const prompts = request.peek
    ? []
    : monitor.markRead?.((line) => read.has(cutBytes(line, SOURCE_BYTES)) || read.has(line.trimEnd()));
  if (!request.peek && monitor.reading) {
    const { end } = view.log;
    monitor.linesShown?.([...(cause?.text.split("\n") ?? []), ...read], end);
    if (request.replyTo === undefined && !search) monitor.reading.readUpTo(end);
    else if (request.replyTo !== undefined && skipped > 0) monitor.reading.readBetween(request.replyTo, end);
    else if (request.replyTo !== undefined) monitor.reading.readOn(end);
  }
  return {
    monitor: view,
    readAt: clock.now(),
    wakesReader: monitor.markRead !== undefined,
    hasWaitedOut: waitedOut,
    prompts: prompts ?? [],
    cause,
    content: found.content,
    lines: lines.map((line) => ({ ...line, text: cut(line.text, LONGEST_LINE) })),
    linesBeforeInput: skipped,
  };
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

/** After which event a search has begun, unless it has looked at the whole log. */
function startOfSearch(
  view: MonitorView,
  wait: { skipsOldOutput: boolean; since?: number },
): "clear" | "input" | "restart" | undefined {
  if (wait.since !== undefined) return "clear";
  const since = wait.skipsOldOutput ? startOfNewOutput(view) : 0;
  if (since <= view.log.start) return undefined;
  return since === view.inputOffset ? "input" : "restart";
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
  const kindOfRead = reading ? "unread" : "tail";
  const kind = isReply ? "reply" : kindOfRead;
  return { content: { kind, lineCount: countOutputLines(lines), earlierBytes: tail.earlierBytes }, lines };
}

function isWholeLog({ content, lines }: Found): boolean {
  return content.kind === "tail" && content.earlierBytes === 0 && fitted(lines).length === lines.length;
}

/** The lines of a trace, and the marks of restarts, do not count. */
export function countOutputLines(lines: Line[]): number {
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
