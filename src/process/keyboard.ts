import { writeSync } from "node:fs";
import { hasCode } from "../system/errors.ts";
import type { Terminal } from "./channels.ts";

/** A terminal that gathers a line silently drops what lies beyond this. */
const LONGEST_LINE_BYTES = process.platform === "linux" ? 4095 : 1023;
const ENTER = "\r";
const END_OF_FILE = "\x04";
const RETRY_MS = 20;

/** Types into a command's terminal, a whole line or nothing. */
export class Keyboard {
  private unsent: Buffer = Buffer.alloc(0);

  constructor(private readonly terminal: Terminal) {}

  type(text: string, end: boolean): void {
    const line = text.replace(/\r?\n$/, "");
    if (/[\r\n]/.test(line)) throw new Error("text holds several lines. Send one line at a time.");
    const bytes = Buffer.byteLength(line);
    if (bytes > LONGEST_LINE_BYTES) {
      throw new Error(
        `text is ${bytes} bytes long, and a terminal takes ${LONGEST_LINE_BYTES} in a line. Put it in a file for the command to read.`,
      );
    }
    if (this.unsent.length > 0) {
      throw new Error("The command has not read its earlier input yet, so nothing was sent. Try again when it has.");
    }
    const isKey = line.length === 1 && line < " ";
    const keys = isKey || (end && line === "") ? line : line + ENTER;
    this.unsent = Buffer.from(end ? keys + END_OF_FILE : keys);
    this.flush();
  }

  private flush(): void {
    if (this.terminal.reader.destroyed) return;
    try {
      this.unsent = this.unsent.subarray(writeSync(this.terminal.master, this.unsent));
    } catch (error) {
      // EIO: the command has gone, and the reader is about to find out.
      if (!hasCode(error, "EAGAIN", "EIO")) throw error;
    }
    if (this.unsent.length > 0) setTimeout(() => this.flush(), RETRY_MS);
  }
}
