import {
  close,
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  writeSync,
} from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../errors.ts";
import { restoreFolder } from "../sessions/folder.ts";
import type { LogView } from "../store/state.ts";
import { NEWLINE } from "./clean.ts";

const UNSAVED_TAIL_BYTES = 16 * 1024;
const COPY_STEP_BYTES = 1024 * 1024;
/** Bytes copied for each byte appended during a trim, so that the copy catches up with any flood. */
const COPY_LEAD = 8;

let copyBuffer: Buffer | undefined;

/**
 * One monitor's output, as the original bytes in one file. Offsets count from the first byte ever saved,
 * so they stay true when the oldest output is dropped. No failure of the disk leaves this class as an exception.
 */
export class LogFile {
  private fd: number | undefined;
  private inode = 0;
  private isResting = false;
  private start = 0;
  private end = 0;
  private failure: { cause: string; lostBytes: number } | undefined;
  private trim: { fd: number; start: number; copiedTo: number } | undefined;
  /** The newest output, while the disk will not take it. */
  unsaved: Buffer = Buffer.alloc(0);

  constructor(readonly path: string) {
    this.append(this.unsaved);
  }

  /** Its size once any trim under way has finished. */
  get keptBytes(): number {
    return this.end - (this.trim?.start ?? this.start);
  }

  get isTrimming(): boolean {
    return this.trim !== undefined;
  }

  view(): LogView {
    const { path, start, end, failure } = this;
    const error = failure && `${failure.lostBytes} bytes of output could not be saved: ${failure.cause}`;
    return { path, start, end, inode: this.inode, error };
  }

  append(chunk: Buffer): void {
    let written = 0;
    try {
      this.isResting = false;
      const fd = this.open();
      while (written < chunk.length) {
        const bytes = writeSync(fd, chunk, written, chunk.length - written, this.end - this.start);
        written += bytes;
        this.end += bytes;
      }
      if (this.unsaved.length > 0) this.unsaved = Buffer.alloc(0);
    } catch (error) {
      this.fail(error, chunk.length - written);
      this.unsaved = Buffer.concat([this.unsaved, chunk.subarray(-UNSAVED_TAIL_BYTES)]).subarray(-UNSAVED_TAIL_BYTES);
    }
    if (this.trim) this.copy(chunk.length * COPY_LEAD);
  }

  /** No portable call removes the start of a file, so the newer half is copied to a new one, a step at a time. */
  dropOlderHalf(): void {
    try {
      const start = this.lineStartNear(this.open(), this.start + Math.floor((this.end - this.start) / 2));
      this.trim = { fd: openSync(this.draftPath, "w+", 0o600), start, copiedTo: start };
    } catch (error) {
      this.startOver(error);
    }
    const step = (): void => {
      this.copy(COPY_STEP_BYTES);
      if (this.trim) setImmediate(step);
    };
    step();
  }

  /** Gives up the descriptor until there is output again, as ended monitors can be many. */
  rest(): void {
    this.isResting = true;
    if (!this.trim) this.replaceFd(undefined);
  }

  remove(): void {
    if (this.trim) closeSync(this.trim.fd);
    this.trim = undefined;
    try {
      // While it is open, removing it is quick.
      if (existsSync(this.path)) this.open();
      for (const path of [this.draftPath, this.path]) rmSync(path, { force: true });
    } catch (error) {
      this.fail(error, 0);
    }
    this.replaceFd(undefined);
  }

  private open(): number {
    if (this.fd !== undefined) return this.fd;
    restoreFolder(dirname(this.path));
    this.fd = openSync(this.path, constants.O_RDWR | constants.O_CREAT, 0o600);
    const { ino, size } = fstatSync(this.fd);
    // It is shorter than it was if someone has removed it meanwhile.
    [this.inode, this.start] = [ino, this.end - size];
    return this.fd;
  }

  private get draftPath(): string {
    return `${this.path}.new`;
  }

  private lineStartNear(fd: number, offset: number): number {
    const before = Buffer.alloc(Math.min(4096, (offset - this.start) >> 2));
    readSync(fd, before, 0, before.length, offset - before.length - this.start);
    const newline = before.lastIndexOf(NEWLINE);
    return newline < 0 ? offset : offset - before.length + newline + 1;
  }

  private copy(bytes: number): void {
    const { trim, fd } = this;
    if (!trim || fd === undefined) return;
    copyBuffer ??= Buffer.allocUnsafeSlow(COPY_STEP_BYTES);
    try {
      for (const goal = Math.min(trim.copiedTo + bytes, this.end); trim.copiedTo < goal; ) {
        const wanted = Math.min(COPY_STEP_BYTES, goal - trim.copiedTo);
        const read = readSync(fd, copyBuffer, 0, wanted, trim.copiedTo - this.start);
        if (read === 0) throw new Error("another program has shortened the log");
        trim.copiedTo += writeSync(trim.fd, copyBuffer, 0, read);
      }
      if (trim.copiedTo < this.end) return;
      // Renaming over a file makes ext4 write the whole new one to the disk first.
      rmSync(this.path, { force: true });
      renameSync(this.draftPath, this.path);
      [this.inode, this.start, this.trim] = [fstatSync(trim.fd).ino, trim.start, undefined];
      this.replaceFd(trim.fd);
      if (this.isResting) this.rest();
    } catch (error) {
      this.startOver(error);
    }
  }

  /** With no room for the copy, only an empty file keeps the cap and lets the newest output in. */
  private startOver(error: unknown): void {
    this.fail(error, this.end - this.start);
    this.remove();
    this.start = this.end;
  }

  private replaceFd(next: number | undefined): void {
    // Freeing a large file takes long, and happens on its last close.
    if (this.fd !== undefined) close(this.fd, (error) => error && this.fail(error, 0));
    this.fd = next;
  }

  private fail(error: unknown, lostBytes: number): void {
    this.failure = { cause: messageOf(error), lostBytes: (this.failure?.lostBytes ?? 0) + lostBytes };
  }
}
