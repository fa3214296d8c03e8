import type { LogView } from "../state/views.ts";
import { messageOf } from "../system/errors.ts";
import { characterStart, clean, NEWLINE } from "../text/clean.ts";
import { LogReader } from "./log-reader.ts";
import { RESTART_MARK, restartsWithin, splitAtRestarts, startOfCurrentRun } from "./runs.ts";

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
    const lines = runs.flatMap((run, index) => [...(index > 0 ? [RESTART_MARK] : []), ...linesOf(run)]);
    if (isCut && runs[0]?.length) lines[0] = `…${lines[0]}`;
    return { lines, earlierBytes: start - reader.start };
  });
}

/** The same, of what lies after `since`, and without the lines that are known by the offset at which they end. */
export function unknownTailOf(
  log: LogView,
  since: number,
  count: number,
  maxBytes: number,
  isKnown: (line: string, end: number) => boolean,
): Tail {
  return readOrExplain(log, (reader) => {
    const { start, bytes } = lastBytes(reader, count, Math.max(reader.end - maxBytes, since));
    let end = start;
    const lines = splitAtRestarts(bytes, start, restartsWithin(log, start, reader.end)).flatMap((run, index) => {
      const runStart = end;
      const unknown = linesOf(run).filter((line) => {
        end = runStart + (run.indexOf(NEWLINE, end - runStart) + 1 || run.length);
        return !isKnown(line, end);
      });
      return [...(index > 0 ? [RESTART_MARK] : []), ...unknown];
    });
    return { lines, earlierBytes: Math.max(start - Math.max(since, reader.start), 0) };
  });
}

/** The same as `tailOf`, of the current run alone. */
export function tailOfRun(log: LogView, count: number, maxBytes: number, unsaved?: Buffer): string[] {
  if (unsaved?.length) return linesOf(unsaved).slice(-count);
  return readOrExplain(log, (reader) => {
    const runStart = startOfCurrentRun(log);
    const { start, bytes, isCut } = lastBytes(reader, count, Math.max(reader.end - maxBytes, runStart));
    const lines = linesOf(bytes);
    if (isCut && start > runStart && lines.length > 0) lines[0] = `…${lines[0]}`;
    return { lines, earlierBytes: start - reader.start };
  }).lines;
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
  const from = reader.startOfLastLines(count, Math.min(Math.max(reader.start, limit), reader.end));
  const before = Math.min(from - reader.start, 4);
  const bytes = reader.read(from - before, reader.end);
  const skipped = characterStart(bytes, before);
  return {
    start: from - before + skipped,
    bytes: bytes.subarray(skipped),
    isCut: before > 0 && bytes[before - 1] !== NEWLINE,
  };
}

function readOrExplain(log: LogView, read: (reader: LogReader) => Tail): Tail {
  try {
    return LogReader.with(log, read);
  } catch (error) {
    return { lines: [`[${messageOf(error)}]`], earlierBytes: 0 };
  }
}

function linesOf(bytes: Buffer): string[] {
  return bytes.length === 0 ? [] : clean(bytes).replace(/\n$/, "").split("\n");
}
