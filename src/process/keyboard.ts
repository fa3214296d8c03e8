import { writeSync } from "node:fs";
import { hasCode } from "../system/errors.ts";
import type { Terminal } from "./channels.ts";
import { nativePty } from "./pty.ts";
import { terminalSettings } from "./terminal-settings.ts";

const RETRY_MS = 20;
const MOST_UNSENT_BYTES = 4 * 1024 * 1024;

/** Our end of a command's terminal. */
export class Keyboard {
  private unsent: Buffer = Buffer.alloc(0);

  constructor(private readonly terminal: Terminal) {}

  /** The command has not read its earlier input, and the terminal takes no more. */
  get isBlocked(): boolean {
    return this.unsent.length > 0;
  }

  send(text: string): void {
    if (this.unsent.length > MOST_UNSENT_BYTES) throw new Error("The command does not read its input.");
    const wasBlocked = this.isBlocked;
    this.unsent = Buffer.concat([this.unsent, Buffer.from(text)]);
    if (!wasBlocked) this.flush();
  }

  /** The terminal gathers a line without echoing it, as for a password. A line editor also turns echo off, but takes single keys. */
  async hidesLine(): Promise<boolean> {
    if (this.terminal.reader.destroyed) return false;
    const settings = await terminalSettings(this.terminal.path);
    return settings.includes("icanon") && settings.includes("-echo");
  }

  resize(columns: number, rows: number): void {
    if (!this.terminal.reader.destroyed) nativePty().resize(this.terminal.master, columns, rows, 0, 0);
  }

  private flush(): void {
    if (this.terminal.reader.destroyed) return;
    try {
      this.unsent = this.unsent.subarray(writeSync(this.terminal.master, this.unsent));
    } catch (error) {
      // EIO: the command has gone, and the reader is about to find out.
      if (!hasCode(error, "EAGAIN", "EIO")) throw error;
    }
    if (this.isBlocked) setTimeout(() => this.flush(), RETRY_MS);
  }
}
