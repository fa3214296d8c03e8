import { setImmediate as nextTurn } from "node:timers/promises";
import type { LogView } from "../state/views.ts";
import { clean, NEWLINE } from "../text/clean.ts";
import { countNewlines } from "../text/lines.ts";
import { LogReader, SEGMENT_BYTES } from "./log-reader.ts";
import { type Pattern, searchPattern } from "./pattern.ts";

/** Small enough that its text stays out of V8's large-object space, and that other work gets its turn. */
const BLOCK_BYTES = 96 * 1024;
const BLOCKS_PER_TURN = 8;

export interface Block {
  offset: number;
  /** Valid until the next block is asked for. */
  bytes: Buffer;
  text: string;
  /** Offsets in `text` of the lines that fit. */
  hits: number[];
}

export interface Scan {
  /** A segment's start. Backwards, the scan covers what lies before it. */
  from: number;
  backwards?: boolean;
  /** Offsets in rising order that no block of a forward scan reaches across. */
  breaks?: number[];
  signal: AbortSignal;
}

/** Tries a pattern on a log of any size, a block of whole segments at a time. */
export async function* scanLog(reader: LogReader, pattern: Pattern, scan: Scan): AsyncGenerator<Block> {
  const buffer = Buffer.allocUnsafeSlow(BLOCK_BYTES + 4 * SEGMENT_BYTES);
  const boundaryNear = (offset: number): number =>
    offset >= reader.end ? reader.end : reader.segmentStart(Math.max(offset, reader.start));
  let edge = Math.min(Math.max(scan.from, reader.start), reader.end);
  for (let count = 1; scan.backwards ? edge > reader.start : edge < reader.end; count++) {
    const nextBreak = scan.breaks?.find((offset) => offset > edge) ?? reader.end;
    const other = scan.backwards
      ? boundaryNear(edge - BLOCK_BYTES)
      : Math.min(boundaryNear(edge + BLOCK_BYTES), nextBreak);
    const offset = Math.min(edge, other);
    const bytes = reader.read(offset, Math.max(edge, other), buffer);
    const text = clean(bytes);
    yield { offset, bytes, text, hits: pattern.lineStarts(text) };
    edge = other;
    if (count % BLOCKS_PER_TURN === 0) await nextTurn();
    scan.signal.throwIfAborted();
  }
}

/** The offsets of up to `limit` segments that fit, nearest first. */
export async function findSegments(reader: LogReader, pattern: Pattern, scan: Scan, limit: number): Promise<number[]> {
  const found: number[] = [];
  for await (const block of scanLog(reader, pattern, scan)) {
    const offsets = segmentsThatFit(reader, pattern, block);
    for (const offset of scan.backwards ? offsets.reverse() : offsets) {
      if (found.push(offset) === limit) return found;
    }
  }
  return found;
}

/** Where the line of each hit lies in its block's bytes. Cleaning keeps every newline, so the nth line is the nth in both. */
export function bytesOfHits({ bytes, text, hits }: Block): { hit: number; start: number; end: number }[] {
  let textAt = 0;
  let start = 0;
  return hits.map((hit) => {
    for (let lines = countNewlines(text, textAt, hit); lines > 0; lines--) start = bytes.indexOf(NEWLINE, start) + 1;
    textAt = hit;
    return { hit, start, end: bytes.indexOf(NEWLINE, start) + 1 || bytes.length };
  });
}

function segmentsThatFit(reader: LogReader, pattern: Pattern, block: Block): number[] {
  const { offset } = block;
  return bytesOfHits(block).flatMap((line) => {
    if (line.end - line.start <= SEGMENT_BYTES) return [offset + line.start];
    const fitting: number[] = [];
    for (let start = offset + line.start; start < offset + line.end; ) {
      const next = reader.segmentEnd(start);
      if (pattern.lineStarts(clean(reader.read(start, next))).length > 0) fitting.push(start);
      start = next;
    }
    return fitting.length > 0 ? fitting : [offset + line.start];
  });
}

export interface LogSearch {
  query: string;
  from: number;
  backwards: boolean;
  limit: number;
}

/** The offsets of the segments that fit a person's search, nearest first. */
export async function searchLog(
  log: LogView,
  { query, limit, ...scan }: LogSearch,
  signal: AbortSignal,
): Promise<number[]> {
  const reader = new LogReader(log);
  try {
    return await findSegments(reader, searchPattern(query), { ...scan, signal }, limit);
  } finally {
    reader.close();
  }
}
