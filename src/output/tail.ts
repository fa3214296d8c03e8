import type { LogView } from "../state/views.ts";
import { messageOf } from "../system/errors.ts";
import { characterStart, clean, NEWLINE } from "../text/clean.ts";
import { isRedrawn, lastFrameOf, REPLAYED_BYTES } from "./last-frame.ts";
import { LogReader } from "./log-reader.ts";
import { RESTART_MARK, restartsWithin, splitAtRestarts, startOfCurrentRun } from "./runs.ts";

/** The end of a frame can lie this far from the movement that began it. */
const REDRAW_SEARCH_BYTES = 8 * 1024;
/** A line is cut at about this length when it is shown, so giving a longer one again would show nothing new. */
const REPEATED_LINE_BYTES = 4096;
const ELLIPSIS = Buffer.from("…");

export interface Tail {
  lines: string[];
  /** How much of the log comes before these lines. */
  earlierBytes: number;
}

/**
 * The last `count` lines of a log, cleaned, from its last `maxBytes`, and with its restarts marked. A line that began
 * before those bytes starts with `…`.
 */
export function tailOf(log: LogView, count: number, maxBytes: number, unsaved?: Buffer): Tail {
  if (unsaved?.length) return { lines: linesOf(unsaved).slice(-count), earlierBytes: log.end - log.start };
  return readOrExplain(log, (reader) => {
    const { start, bytes, isCut } = lastBytes(reader, count, reader.end - maxBytes);
    const runs = splitAtRestarts(bytes, start, restartsWithin(log, start, reader.end + 1));
    const lines = runs.flatMap((run, index) => (index > 0 ? [RESTART_MARK, ...linesOf(run)] : linesOf(run, isCut)));
    return lastOf(lines, count + runs.length - 1, start - reader.start);
  });
}

/**
 * The same, of what lies after `since`, and without the lines that are known by the offset at which they end. A line
 * that was unfinished at `since` and has grown is given from its start, since a secret is masked only if it is whole.
 */
export function unknownTailOf(
  log: LogView,
  since: number,
  count: number,
  maxBytes: number,
  isKnown: (line: string, end: number) => boolean,
): Tail {
  return readOrExplain(log, (reader) => {
    const unreadStart = startOfUnread(reader, since);
    const limit = Math.max(reader.end - maxBytes, unreadStart);
    // Known lines must not use up the count, so it looks further back for as long as too few are left.
    for (let looked = count; ; looked *= 8) {
      const { start, bytes, isCut } = lastBytes(reader, looked, limit);
      const runs = splitAtRestarts(bytes, start, restartsWithin(log, Math.max(start, since), reader.end));
      const lines = unknownLines(runs, start, isCut && !reader.restarts.includes(start), isKnown);
      const wanted = count + runs.length - 1;
      if (lines.length >= wanted || start <= limit || looked > maxBytes)
        return lastOf(lines, wanted, Math.max(start - unreadStart, 0));
    }
  });
}

/** The start of the line that `since` lies in, or that line's end if it still reads the same. */
function startOfUnread(reader: LogReader, since: number): number {
  if (since <= reader.start) return reader.start;
  if (since >= reader.end || reader.restarts.includes(since)) return since;
  const runStart = Math.max(reader.start, reader.restarts.findLast((offset) => offset < since) ?? 0);
  const runEnd = reader.restarts.find((offset) => offset > since) ?? reader.end;
  const before = reader.read(Math.max(since - REPEATED_LINE_BYTES, runStart), since);
  const readPart = before.subarray(before.lastIndexOf(NEWLINE) + 1);
  if (readPart.length === 0) return since;

  const after = reader.read(since, Math.min(since + REPEATED_LINE_BYTES, runEnd));
  const rest = after.subarray(0, after.indexOf(NEWLINE) + 1 || after.length);
  const readsTheSame = clean(Buffer.concat([readPart, rest])).trimEnd() === clean(readPart).trimEnd();
  if (readsTheSame && !isRedrawn(rest)) return since + rest.length;
  return readPart.length < REPEATED_LINE_BYTES ? since - readPart.length : since;
}

function unknownLines(
  runs: Buffer[],
  start: number,
  isCut: boolean,
  isKnown: (line: string, end: number) => boolean,
): string[] {
  let end = start;
  return runs.flatMap((run, index) => {
    const runStart = end;
    const unknown = linesOf(run, isCut && index === 0).filter((line) => {
      end = runStart + (run.indexOf(NEWLINE, end - runStart) + 1 || run.length);
      return !isKnown(line, end);
    });
    return [...(index > 0 ? [RESTART_MARK] : []), ...unknown];
  });
}

/** The same as `tailOf`, of the current run alone. */
export function tailOfRun(log: LogView, count: number, maxBytes: number, unsaved?: Buffer): string[] {
  if (unsaved?.length) return linesOf(unsaved).slice(-count);
  return readOrExplain(log, (reader) => {
    const runStart = startOfCurrentRun(log);
    const { start, bytes, isCut } = lastBytes(reader, count, Math.max(reader.end - maxBytes, runStart));
    return lastOf(linesOf(bytes, isCut && start > runStart), count, start - reader.start);
  }).lines;
}

/** How many lines the current run has printed. Undefined if that would take reading more than `maxBytes`. */
export function countLinesOfRun(log: LogView, maxBytes: number): number | undefined {
  const start = startOfCurrentRun(log);
  if (log.end - start > maxBytes) return undefined;
  const { lines } = readOrExplain(log, (reader) => ({
    lines: linesOf(reader.read(start, reader.end)),
    earlierBytes: 0,
  }));
  return lines.length;
}

/** The first `count` lines of the current run that are not empty, cleaned, from its first `maxBytes`. */
export function headOfRun(log: LogView, count: number, maxBytes: number): string[] {
  return readOrExplain(log, (reader) => {
    const start = startOfCurrentRun(log);
    // Some programs make room on a terminal with a screenful of empty lines.
    const lines = linesOf(reader.read(start, start + maxBytes)).filter((line) => line.trim() !== "");
    return { lines: lines.slice(0, count), earlierBytes: 0 };
  }).lines;
}

function lastBytes(reader: LogReader, count: number, limit: number): { start: number; bytes: Buffer; isCut: boolean } {
  const earliest = Math.min(Math.max(reader.start, limit), reader.end);
  let from = reader.startOfLastLines(count, earliest);
  // Many lines of a display that redraws itself make few on the screen.
  const looksBackTo = Math.max(Math.min(from, reader.end - REDRAW_SEARCH_BYTES), earliest);
  if (isRedrawn(reader.read(looksBackTo, reader.end))) {
    from = reader.segmentStart(Math.max(earliest, reader.end - REPLAYED_BYTES));
    from = Math.max(from, earliest);
  }
  const before = Math.min(from - reader.start, 4);
  const bytes = reader.read(from - before, reader.end);
  const skipped = characterStart(bytes, before);
  return {
    start: from - before + skipped,
    bytes: bytes.subarray(skipped),
    isCut: before > 0 && bytes[before - 1] !== NEWLINE,
  };
}

/** What was redrawn can make more lines than were asked for. */
function lastOf(lines: string[], count: number, earlierBytes: number): Tail {
  const surplus = lines.slice(0, Math.max(lines.length - count, 0));
  return {
    lines: lines.slice(surplus.length),
    earlierBytes: earlierBytes + surplus.reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0),
  };
}

function readOrExplain(log: LogView, read: (reader: LogReader) => Tail): Tail {
  try {
    return LogReader.with(log, read);
  } catch (error) {
    return { lines: [`[${messageOf(error)}]`], earlierBytes: 0 };
  }
}

/** `isCut`: the first line began before these bytes. Its mark goes in first, so that whatever erases the line erases that too. */
function linesOf(bytes: Buffer, isCut = false): string[] {
  if (bytes.length === 0) return [];
  const marked = isCut ? Buffer.concat([ELLIPSIS, bytes]) : bytes;
  return isRedrawn(marked) ? lastFrameOf(marked) : clean(marked).replace(/\n$/, "").split("\n");
}

/** The last lines, if they have been drawn over, so that the log's own would mislead. */
export function redrawnTailOf(log: LogView, count: number): string[] | undefined {
  const isWanted = LogReader.with(log, (reader) =>
    isRedrawn(reader.read(Math.max(reader.end - REDRAW_SEARCH_BYTES, reader.start), reader.end)),
  );
  return isWanted ? tailOf(log, count, 4 * REDRAW_SEARCH_BYTES).lines.slice(-count) : undefined;
}
