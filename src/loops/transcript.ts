import { deflateRawSync, inflateRawSync } from "node:zlib";
import { countNewlines } from "../text/lines.ts";

/** These two bound the time that a comparison takes. */
const MOST_LINES = 100_000;
const MOST_CHARACTERS = 8 * 1024 * 1024;
const MOST_PACKED_BYTES = 1024 * 1024;
const BLOCK_CHARACTERS = 64 * 1024;

/** One stream of a check, kept compressed for a later comparison. Of a huge one, only the start is kept. */
export class Transcript {
  isWhole = true;
  /** Each is a string of bytes, because a small buffer from zlib keeps a large one alive. */
  private readonly blocks: string[] = [];
  private unpacked = "";
  private lineCount = 0;
  private characters = 0;
  private packedBytes = 0;

  /** Takes whole, cleaned lines. */
  add(text: string): void {
    if (this.lineCount >= MOST_LINES || this.characters >= MOST_CHARACTERS || this.packedBytes >= MOST_PACKED_BYTES) {
      this.isWhole = false;
      return;
    }
    this.lineCount += countNewlines(text);
    this.characters += text.length;
    this.unpacked += text;
    if (this.unpacked.length >= BLOCK_CHARACTERS) this.pack();
  }

  lines(): string[] {
    const texts = this.blocks.map((block) => inflateRawSync(Buffer.from(block, "latin1")).toString());
    return [...texts, this.unpacked].join("").split("\n").slice(0, -1);
  }

  private pack(): void {
    const block = deflateRawSync(this.unpacked, { level: 1 }).toString("latin1");
    this.blocks.push(block);
    this.packedBytes += block.length;
    this.unpacked = "";
  }
}
