import { characterStart, NEWLINE, RETURN } from "./clean.ts";

const LONGEST_LINE_BYTES = 256 * 1024;
const END_OF_LINE = Buffer.from("\n");

/**
 * Regroups a stream's chunks into blocks of whole lines, without looking at each line.
 * A line past 256 KB comes out in pieces, so memory stays bounded.
 */
export class LineSplitter {
  private pieces: Buffer[] = [];
  private length = 0;

  /** `seam` ends each piece of a line that is too long. */
  constructor(private readonly seam: "\n" | "" = "\n") {}

  /** The blocks may point into `chunk`, which the caller is free to reuse once it has read them. */
  push(chunk: Buffer): Buffer[] {
    const blocks: Buffer[] = [];
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    const start = end > 0 && this.length > 0 ? chunk.indexOf(NEWLINE) + 1 : 0;
    if (start > 0) blocks.push(this.takeWith(chunk.subarray(0, start)));
    if (end > start) blocks.push(chunk.subarray(start, end));
    if (this.length + chunk.length - end > LONGEST_LINE_BYTES) blocks.push(...this.shorten(chunk.subarray(end)));
    else this.keep(chunk.subarray(end));
    return blocks;
  }

  /** The line that has no newline yet. */
  unfinished(): Buffer {
    return Buffer.concat(this.pieces);
  }

  /** Ends the stream, and with it the unfinished line. */
  end(): Buffer[] {
    return this.length > 0 ? [this.takeWith(END_OF_LINE)] : [];
  }

  private shorten(rest: Buffer): Buffer[] {
    const line = this.takeWith(rest);
    // Earlier states of a progress bar will never be shown.
    const lastState = line.lastIndexOf(RETURN, line.length - 64);
    const isRewritten = lastState > 0 && line.length - lastState < LONGEST_LINE_BYTES / 2;
    const at = isRewritten ? lastState : characterStart(line, line.length - 1);
    this.keep(line.subarray(at));
    line[at] = NEWLINE;
    return isRewritten ? [] : [line.subarray(0, at + this.seam.length)];
  }

  private keep(bytes: Buffer): void {
    if (bytes.length === 0) return;
    this.pieces.push(Buffer.from(bytes));
    this.length += bytes.length;
  }

  private takeWith(last: Buffer): Buffer {
    const line = Buffer.concat([...this.pieces, last]);
    this.pieces = [];
    this.length = 0;
    return line;
  }
}
