import { closeSync, existsSync, fstatSync, openSync, read, readSync } from "node:fs";
import { promisify } from "node:util";
import type { LogView } from "../state/views.ts";
import { hasCode, messageOf } from "../system/errors.ts";
import { characterStart, NEWLINE, RETURN } from "../text/clean.ts";
import { restoreLog } from "./log-file.ts";

/**
 * A longer line is read as several segments, cut at multiples of this. So the segment around any offset is found
 * with a bounded read, and is the same from either direction.
 */
export const SEGMENT_BYTES = 8 * 1024;
const CUT_SLACK_BYTES = 1024;
const USUAL_LINE_BYTES = 512;
const SCAN_BYTES = 256 * 1024;

/** The file that a reader had open has been replaced and freed. What is left of the log needs a new reader. */
export class LogTrimmedError extends Error {
  constructor() {
    super("The log cap dropped output faster than it could be read. Try again when the command prints less.");
  }
}

/** Reads a log by byte range, as it was when opened. Offsets are those of its `LogView`. */
export class LogReader {
  readonly start: number;
  readonly end: number;
  readonly restarts: number[];
  /** False if the log has been trimmed since the view was taken, which shifts every offset. */
  readonly isCurrent: boolean;
  private readonly fd: number;

  constructor(given: LogView) {
    const view = existsSync(given.path) ? given : (restoreLog(given.path) ?? given);
    try {
      this.fd = openSync(view.path, "r");
    } catch (error) {
      const removed = `${view.path} has been removed, as happens when the temporary folder is emptied`;
      throw new Error(`The log cannot be read: ${hasCode(error, "ENOENT") ? removed : messageOf(error)}`);
    }
    const { size, ino } = fstatSync(this.fd);
    this.start = view.start;
    this.end = view.start + size;
    this.restarts = view.restarts ?? [];
    this.isCurrent = ino === view.inode;
  }

  /** Opens the log for as long as `use` runs. */
  static with<T>(view: LogView, use: (reader: LogReader) => T): T {
    const reader = new LogReader(view);
    try {
      return use(reader);
    } finally {
      reader.close();
    }
  }

  close(): void {
    closeSync(this.fd);
  }

  /** With `into`, the result is a part of that buffer. */
  read(from: number, to: number, into?: Buffer): Buffer {
    const length = Math.max(Math.min(to, this.end) - from, 0);
    const bytes = into ?? Buffer.allocUnsafe(length);
    const count = readSync(this.fd, bytes, 0, length, from - this.start);
    if (count < length && fstatSync(this.fd).nlink === 0) throw new LogTrimmedError();
    return bytes.subarray(0, count);
  }

  /** Fills `into` on another thread. The reader must stay open until that is done. */
  async readAhead(from: number, into: Buffer): Promise<Buffer> {
    const { bytesRead } = await promisify(read)(this.fd, into, 0, into.length, from - this.start);
    return into.subarray(0, bytesRead);
  }

  /** Where the last `count` lines begin, but no earlier than `limit`. */
  startOfLastLines(count: number, limit = this.start): number {
    let wanted = count;
    // The newline that ends the log starts no line.
    for (let to = this.end - 1, step = 4096; wanted > 0 && to > limit; step = Math.min(step * 4, SCAN_BYTES)) {
      const from = Math.max(to - step, limit);
      const bytes = this.read(from, to);
      for (let at = bytes.lastIndexOf(NEWLINE); at >= 0; at = at === 0 ? -1 : bytes.lastIndexOf(NEWLINE, at - 1)) {
        if (--wanted === 0) return from + at + 1;
      }
      to = from;
    }
    return count > 0 ? limit : this.end;
  }

  /** The start of the segment that holds `offset`. */
  segmentStart(offset: number): number {
    const nearFrom = Math.max(offset - USUAL_LINE_BYTES, this.start);
    const near = this.read(nearFrom, offset).lastIndexOf(NEWLINE);
    if (near >= 0) return nearFrom + near + 1;
    const from = Math.max(offset - 2 * SEGMENT_BYTES, this.start);
    const newline = this.read(from, offset).lastIndexOf(NEWLINE);
    const lineStart = newline < 0 ? from : from + newline + 1;
    for (let mark = markAfter(offset); mark > lineStart; mark -= SEGMENT_BYTES) {
      const cut = this.cutAt(mark);
      if (cut !== undefined && cut <= offset) return cut;
    }
    return lineStart;
  }

  /** The end of the segment that begins at `start`, after its newline if it has one. */
  segmentEnd(start: number): number {
    const near = this.read(start, start + USUAL_LINE_BYTES).indexOf(NEWLINE);
    if (near >= 0) return start + near + 1;
    const newline = this.read(start, start + 2 * SEGMENT_BYTES + CUT_SLACK_BYTES).indexOf(NEWLINE);
    const lineEnd = newline < 0 ? this.end : start + newline + 1;
    for (let mark = markAfter(start); mark < lineEnd; mark += SEGMENT_BYTES) {
      const cut = this.cutAt(mark);
      if (cut !== undefined && cut > start) return cut;
    }
    return lineEnd;
  }

  /** Where a line is cut for `mark`, if it has run for a whole segment by then: between characters, or before a return. */
  private cutAt(mark: number): number | undefined {
    const from = mark - SEGMENT_BYTES;
    if (from < this.start || mark >= this.end) return undefined;
    const bytes = this.read(from, mark + 1);
    if (bytes.includes(NEWLINE)) return undefined;
    const near = SEGMENT_BYTES - CUT_SLACK_BYTES + 1;
    const control = bytes.lastIndexOf(RETURN, SEGMENT_BYTES - 2);
    if (control >= near) return from + control;
    const sequence = bytes.lastIndexOf(0x1b);
    return from + (sequence > SEGMENT_BYTES - 64 ? sequence : characterStart(bytes, SEGMENT_BYTES));
  }
}

function markAfter(offset: number): number {
  return (Math.floor(offset / SEGMENT_BYTES) + 1) * SEGMENT_BYTES;
}
