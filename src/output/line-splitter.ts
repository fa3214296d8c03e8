import { characterStart, NEWLINE, RETURN } from "../text/clean.ts";

const LONGEST_LINE_BYTES = 256 * 1024;
/** A return this near the end may be all that a line's next state has had time for. */
const SHORTEST_STATE_BYTES = 64;

/**
 * Regroups a stream's chunks into blocks of whole lines, without looking at each line and without making garbage.
 * A line past 256 KB comes out in pieces. A block is valid only until the next one is asked for.
 */
export class LineSplitter {
  private line = Buffer.alloc(0);
  private length = 0;

  /** `seam` ends each piece of a line that is too long. */
  constructor(private readonly seam: "\n" | "" = "\n") {}

  *push(chunk: Buffer): Generator<Buffer> {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    const start = end > 0 && this.length > 0 ? chunk.indexOf(NEWLINE) + 1 : 0;
    if (start > 0) {
      yield* this.keep(chunk.subarray(0, start - 1));
      yield* this.end();
    }
    if (end > start) yield chunk.subarray(start, end);
    yield* this.keep(chunk.subarray(end));
  }

  /** The line that has no newline yet. */
  unfinished(): Buffer {
    return this.line.subarray(0, this.length);
  }

  /** Ends the unfinished line. */
  *end(): Generator<Buffer> {
    const { length } = this;
    this.length = 0;
    if (length > 0) yield this.line.fill(NEWLINE, length, length + 1).subarray(0, length + 1);
  }

  private *keep(bytes: Buffer): Generator<Buffer> {
    for (let at = 0; at < bytes.length; ) {
      if (this.length === LONGEST_LINE_BYTES) yield* this.makeRoom();
      const count = Math.min(bytes.length - at, LONGEST_LINE_BYTES - this.length);
      const needed = this.length + count + 1;
      if (needed > this.line.length)
        this.line = Buffer.concat([this.unfinished()], Math.min(needed * 2, LONGEST_LINE_BYTES + 1));
      this.length += bytes.copy(this.line, this.length, at, at + count);
      at += count;
    }
  }

  private *makeRoom(): Generator<Buffer> {
    const { line, length } = this;
    // Earlier states of a progress bar will never be shown.
    let rest = line.lastIndexOf(RETURN, length - SHORTEST_STATE_BYTES);
    if (rest < length / 2) {
      rest = characterStart(line, length - 1);
      const displaced = line.readUint8(rest);
      yield line.fill(NEWLINE, rest, rest + 1).subarray(0, rest + this.seam.length);
      line[rest] = displaced;
    }
    this.length = line.copy(line, 0, rest, length);
  }
}
