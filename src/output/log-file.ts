import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { copyFile, statfs } from "node:fs/promises";
import { dirname } from "node:path";
import type { LogView } from "../state/views.ts";
import { hasCode, messageOf } from "../system/errors.ts";
import { restoreFolder } from "../system/private-folder.ts";
import { NEWLINE } from "../text/clean.ts";
import { DiskUse } from "./disk-use.ts";

const UNSAVED_TAIL_BYTES = 16 * 1024;
const COPY_STEP_BYTES = 1024 * 1024;
const LINE_SEARCH_BYTES = 4096;
const SHARE_OF_OTHER_DISK = 1 / 4;
const MOST_RESTART_MARKS = 200;
const EMPTIED = "the temporary folder was emptied";

let copyBuffer: Buffer | undefined;
/** The logs that this process has open, by path. */
const openLogs = new Map<string, LogFile>();

/** Makes a removed log again if this process still has it open, and returns its new view. */
export function restoreLog(path: string): LogView | undefined {
  const log = openLogs.get(path);
  log?.restore();
  return log?.view();
}

/** A trim goes on by itself between other work. Whoever appends meanwhile has to advance it, to keep it ahead. */
export interface Trim {
  advance(bytes: number): void;
  isUnderWay(): boolean;
}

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
  private restarts: number[] | undefined;
  private failure: { cause: string; lostBytes: number } | undefined;
  private draft: { fd: number; start: number; copiedTo: number } | undefined;
  /** The newest output, while the disk will not take it. */
  unsaved: Buffer = Buffer.alloc(0);

  constructor(
    public path: string,
    private readonly disk = new DiskUse(),
  ) {
    this.append(this.unsaved);
  }

  /** A log that another process has written, and of which it has left this view. */
  static reopen({ path, start, end, restarts }: LogView, disk: DiskUse): LogFile {
    rmSync(`${path}.new`, { force: true });
    const isLost = !existsSync(path);
    const log = new LogFile(path, disk);
    if (isLost) log.fail(EMPTIED, end - start);
    log.end = isLost ? 0 : start + log.keptBytes;
    log.start = isLost ? 0 : start;
    log.restarts = isLost ? undefined : restarts;
    log.rest();
    return log;
  }

  /** Its size once any trim under way has finished. */
  get keptBytes(): number {
    return this.end - (this.draft?.start ?? this.start);
  }

  view(): LogView {
    const { path, start, end, restarts, failure } = this;
    const loss = failure?.lostBytes
      ? `${failure.lostBytes} bytes of output could not be saved`
      : "Output may be missing";
    const error = failure && `${loss}: ${failure.cause}`;
    return { path, start, end, inode: this.inode, restarts, error };
  }

  /** Makes the file again if a cleaner of temporary files has removed it. The open descriptor still has all the output. */
  restore(): void {
    if (this.fd !== undefined && !existsSync(this.path)) this.copyAgain();
  }

  /** What comes from now on is a new run's. Runs that printed nothing share one mark. */
  markRestart(): void {
    const earlier = (this.restarts ?? []).filter((offset) => offset >= this.start && offset < this.end);
    this.restarts = [...earlier, this.end].slice(-MOST_RESTART_MARKS);
  }

  /** `skippedBytes` of the chunk's start count as dropped. They need an empty log, since a log has no gaps. */
  append(chunk: Buffer, skippedBytes = 0): void {
    const rest = chunk.subarray(skippedBytes > 0 ? lineStartIn(chunk, skippedBytes) : 0);
    this.start += chunk.length - rest.length;
    this.end += chunk.length - rest.length;
    this.isResting = false;
    const written = this.write(rest);
    if (written < rest.length) {
      this.unsaved = Buffer.concat([this.unsaved, chunk.subarray(-UNSAVED_TAIL_BYTES)]).subarray(-UNSAVED_TAIL_BYTES);
    } else if (this.unsaved.length > 0) this.unsaved = Buffer.alloc(0);
  }

  /** No portable call removes the start of a file, so the newest bytes are copied to a new one, a step at a time. */
  keepNewest(bytes: number): Trim {
    try {
      this.open();
      restoreFolder(dirname(this.path));
      const start = this.lineStartFrom(Math.max(this.end - bytes, this.start));
      this.draft = { fd: openSync(this.draftPath, "w+", 0o600), start, copiedTo: start };
    } catch (error) {
      this.startOver(error, bytes);
    }
    const { draft } = this;
    const isUnderWay = (): boolean => draft !== undefined && this.draft === draft;
    const advance = (count: number): void => {
      if (isUnderWay()) this.copy(count);
    };
    const step = (): void => {
      advance(COPY_STEP_BYTES);
      if (isUnderWay()) setImmediate(step);
    };
    step();
    return { advance, isUnderWay };
  }

  /** Gives up the descriptor until there is output again, as ended monitors can be many. */
  rest(): void {
    this.restore();
    this.isResting = true;
    if (this.draft || this.fd === undefined) return;
    try {
      closeSync(this.fd);
    } catch (error) {
      this.fail(error, 0);
    }
    this.fd = undefined;
    openLogs.delete(this.path);
  }

  /** Moves a log that is at rest. To another disk that takes a while, so `mayMove` is asked again at the end. */
  async moveTo(path: string, mayMove: () => boolean): Promise<void> {
    if (this.draft) return;
    try {
      renameSync(this.path, path);
      this.path = path;
    } catch (error) {
      if (!hasCode(error, "EXDEV")) throw error;
      await this.moveByCopy(path, mayMove);
    }
  }

  remove(): void {
    try {
      // While it is open, removing it is quick.
      if (existsSync(this.path)) this.open();
    } catch (error) {
      this.fail(error, 0);
    }
    try {
      for (const path of [this.draftPath, this.path]) rmSync(path, { force: true });
    } catch (error) {
      this.fail(error, 0);
    }
    if (this.draft) this.discard(this.draft.fd, this.draft.copiedTo - this.draft.start);
    this.discard(this.fd, this.end - this.start);
    this.draft = undefined;
    this.fd = undefined;
    openLogs.delete(this.path);
    this.start = this.end;
  }

  private async moveByCopy(path: string, mayMove: () => boolean): Promise<void> {
    const { start, end } = this;
    const { bavail, bsize } = await statfs(dirname(path));
    if (end - start > bavail * bsize * SHARE_OF_OTHER_DISK) throw new Error(`There is too little room for ${path}.`);
    try {
      await copyFile(this.path, path);
      if (!mayMove() || this.draft || this.start !== start || this.end !== end) return;
      rmSync(this.path);
      this.path = path;
      this.inode = statSync(path).ino;
    } finally {
      if (this.path !== path) rmSync(path, { force: true });
    }
  }

  private open(): number {
    if (this.fd !== undefined) return this.fd;
    restoreFolder(dirname(this.path));
    this.fd = openSync(this.path, constants.O_RDWR | constants.O_CREAT, 0o600);
    openLogs.set(this.path, this);
    const { ino, size } = fstatSync(this.fd);
    // It is shorter than it was if someone has removed it meanwhile.
    if (size === 0 && this.end > this.start) this.fail(EMPTIED, this.end - this.start);
    this.disk.bytes += size - (this.end - this.start);
    this.start = this.end - size;
    this.inode = ino;
    return this.fd;
  }

  private get draftPath(): string {
    return `${this.path}.new`;
  }

  /** Returns how much the disk took. */
  private write(bytes: Buffer): number {
    let written = 0;
    try {
      const fd = this.open();
      this.disk.makeRoom(bytes.length);
      while (written < bytes.length) {
        const count = writeSync(fd, bytes, written, bytes.length - written, this.end - this.start);
        written += count;
        this.end += count;
        this.disk.bytes += count;
      }
    } catch (error) {
      this.fail(error, bytes.length - written);
    }
    return written;
  }

  private read(from: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, readSync(this.open(), bytes, 0, length, from - this.start));
  }

  private lineStartFrom(offset: number): number {
    if (offset === this.start) return offset;
    const before = offset - 1;
    return before + lineStartIn(this.read(before, Math.min(4 * LINE_SEARCH_BYTES, this.end - before)), 1);
  }

  private copy(bytes: number): void {
    const { draft, fd } = this;
    if (!draft || fd === undefined) return;
    copyBuffer ??= Buffer.allocUnsafeSlow(COPY_STEP_BYTES);
    try {
      for (const goal = Math.min(draft.copiedTo + bytes, this.end); draft.copiedTo < goal; ) {
        const wanted = Math.min(COPY_STEP_BYTES, goal - draft.copiedTo);
        const read = readSync(fd, copyBuffer, 0, wanted, draft.copiedTo - this.start);
        if (read === 0) throw new Error("another program has shortened the log");
        this.disk.makeRoom(read);
        const written = writeSync(draft.fd, copyBuffer, 0, read);
        draft.copiedTo += written;
        this.disk.bytes += written;
      }
      if (draft.copiedTo < this.end) return;
      if (!existsSync(this.draftPath)) {
        this.copyAgain();
        return;
      }
      // Renaming over a file makes ext4 write the whole new one to the disk first.
      rmSync(this.path, { force: true });
      renameSync(this.draftPath, this.path);
      this.inode = fstatSync(draft.fd).ino;
      this.discard(fd, this.end - this.start);
      this.fd = draft.fd;
      this.start = draft.start;
      this.draft = undefined;
      if (this.isResting) this.rest();
    } catch (error) {
      this.startOver(error, this.keptBytes);
    }
  }

  /** Copies all that is kept to a new file at once, in place of any copy that is under way. */
  private copyAgain(): void {
    const { keptBytes, draft } = this;
    if (draft) this.discard(draft.fd, draft.copiedTo - draft.start);
    this.draft = undefined;
    this.keepNewest(keptBytes).advance(keptBytes);
  }

  /** With no room for a copy, the last of the output waits in memory while the old file makes way for a new one. */
  private startOver(cause: unknown, wantedBytes: number): void {
    const newest = this.readNewest(Math.min(wantedBytes, COPY_STEP_BYTES));
    if (newest.length < wantedBytes) this.fail(cause, wantedBytes - newest.length);
    this.remove();
    this.end -= newest.length;
    this.start = this.end;
    this.disk.freeNow(newest.length);
    const { isResting, unsaved } = this;
    this.append(newest);
    if (unsaved.length > 0) this.unsaved = unsaved;
    if (isResting) this.rest();
  }

  private readNewest(bytes: number): Buffer {
    try {
      const length = Math.min(bytes, this.end - this.start);
      const newest = this.read(this.end - length, length);
      if (newest.length === length) return newest;
    } catch (error) {
      this.fail(error, 0);
    }
    return Buffer.alloc(0);
  }

  private discard(fd: number | undefined, size: number): void {
    if (fd === undefined) this.disk.bytes -= size;
    else this.disk.discard(fd, size, (error) => this.fail(error, 0));
  }

  private fail(error: unknown, lostBytes: number): void {
    this.failure = { cause: messageOf(error), lostBytes: (this.failure?.lostBytes ?? 0) + lostBytes };
  }
}

/** The first start of a line from `offset` on, unless going there would cost much of what follows. */
function lineStartIn(bytes: Buffer, offset: number): number {
  const reach = Math.min(LINE_SEARCH_BYTES, (bytes.length - offset) >> 2);
  return offset + Math.max(bytes.subarray(offset - 1, offset + reach).indexOf(NEWLINE), 0);
}
