import { existsSync, statfsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { LogView } from "../state/views.ts";
import { foldersBeside } from "../system/private-folder.ts";
import type { Clock } from "../time/clock.ts";
import { DiskUse } from "./disk-use.ts";
import { LogFile, type Trim } from "./log-file.ts";
import { Neighbours } from "./neighbours.ts";

/** The most that logs take during a trim, in caps. */
const PEAK = 1.7;
/** The peak then stays under a quarter of the space, with some to spare for part blocks and for other writers. */
const SHARE_OF_SPACE = 1 / 8;
/** Even on a full disk, the last lines are worth their few blocks. */
const SMALLEST_SHARE_BYTES = 16 * 1024;
/** With this many caps of free space, other engines' logs are not worth measuring. */
const PLENTY_IN_CAPS = 32;
const MEASURES_PER_CAP = 32;
const LONGEST_UNMEASURED_BYTES = 4 * 1024 * 1024;
const QUIET_MEASURE_MS = 2000;
/** Bytes copied for each byte appended during a trim. Less would let the logs pass their peak. */
const COPY_LEAD = 8;

interface Surroundings {
  readFreeBytes?: (path: string) => number;
  clock?: Pick<Clock, "after">;
  /** The folders of the session's other engines, whose logs count towards the same cap. */
  sessionFolders?: () => string[];
}

/** A session's logs, which share one cap. Where space is short, the cap is lower than `maxBytes`. */
export class LogFolder {
  private readonly logs = new Set<LogFile>();
  private readonly disk = new DiskUse();
  private readonly readFreeBytes: (path: string) => number;
  private readonly clock: Pick<Clock, "after">;
  private readonly neighbours: Neighbours;
  private readonly sameSession: Neighbours;
  private cap: number;
  /** Never below the true total, and exact again whenever it passes the cap. */
  private keptBytes = 0;
  private bytesUntilMeasure = 0;
  /** There is one at a time, since each needs room for its copy. */
  private trim: Trim | undefined;
  private isMeasureDue = false;
  private isShrinking = false;

  constructor(
    private readonly path: string,
    private readonly maxBytes: number,
    { readFreeBytes = freeBytesAt, clock = backgroundClock, sessionFolders = () => [] }: Surroundings = {},
  ) {
    this.cap = maxBytes;
    this.neighbours = new Neighbours(() => foldersBeside(path));
    this.sameSession = new Neighbours(sessionFolders);
    this.readFreeBytes = readFreeBytes;
    this.clock = clock;
  }

  create(name: string): LogFile {
    return this.add(new LogFile(join(this.path, `${name}.log`), this.disk));
  }

  reopen(view: LogView): LogFile {
    return this.add(LogFile.reopen(view, this.disk));
  }

  append(log: LogFile, chunk: Buffer): void {
    this.bytesUntilMeasure -= chunk.length;
    if (this.bytesUntilMeasure < 0) this.measure();
    this.trim?.advance(chunk.length * COPY_LEAD);
    const skippedBytes = this.keptBytes + chunk.length > this.cap ? this.makeRoom(log, chunk.length) : 0;
    log.append(chunk, skippedBytes);
    this.keptBytes += chunk.length - skippedBytes;
    this.measureLater();
  }

  /** Makes the files again that a cleaner of temporary files has removed. */
  restore(): void {
    for (const log of this.logs) log.restore();
  }

  remove(log: LogFile): void {
    this.logs.delete(log);
    log.remove();
  }

  private add(log: LogFile): LogFile {
    this.logs.add(log);
    this.keptBytes += log.keptBytes;
    return log;
  }

  /** Halves the largest logs until a chunk fits, and returns how much of the chunk's own start has to go as well. */
  private makeRoom(target: LogFile, incomingBytes: number): number {
    // What is over a cap that has just fallen goes in the background, as it can be gigabytes.
    const limit = Math.max(this.cap, this.recount());
    let targetBytes = target.keptBytes + incomingBytes;
    const others = [...this.logs].filter((log) => log !== target);
    while (totalOf(others) + targetBytes > limit) {
      const largest = largestOf(others);
      if (largest && largest.keptBytes >= targetBytes) {
        if (!this.startTrim(largest, this.halve(largest.keptBytes), incomingBytes)) return 0;
      } else targetBytes = this.halve(targetBytes);
    }
    const oldBytes = targetBytes - incomingBytes;
    if (oldBytes < target.keptBytes) this.startTrim(target, Math.max(oldBytes, 0), incomingBytes);
    this.recount();
    return target.keptBytes === 0 ? Math.max(-oldBytes, 0) : 0;
  }

  /** Refuses while another is under way. */
  private startTrim(log: LogFile, keptBytes: number, incomingBytes: number): boolean {
    if (this.trim?.isUnderWay()) return false;
    this.trim = log.keepNewest(keptBytes);
    this.trim.advance(incomingBytes * COPY_LEAD);
    return true;
  }

  private halve(bytes: number): number {
    return Math.floor(Math.min(bytes, this.cap) / 2);
  }

  private recount(): number {
    this.keptBytes = totalOf([...this.logs]);
    return this.keptBytes;
  }

  private measure(): void {
    const share = Math.min(this.shareOfSpace(), fairShare(this.maxBytes, this.sameSession.sizes()));
    this.cap = Math.min(this.maxBytes, Math.max(Math.floor(share), SMALLEST_SHARE_BYTES));
    this.disk.ceiling = Math.floor(this.cap * PEAK);
    this.bytesUntilMeasure = Math.min(this.cap / MEASURES_PER_CAP, LONGEST_UNMEASURED_BYTES);
    if (!this.isShrinking && this.keptBytes > this.cap) this.shrinkToCap();
  }

  /** All engines' logs have one share of the disk. */
  private shareOfSpace(): number {
    const freeBytes = this.readFreeBytes(this.path);
    if (freeBytes > PLENTY_IN_CAPS * this.maxBytes) return this.maxBytes;
    const others = this.neighbours.sizes();
    const space = freeBytes + this.disk.bytes + others.reduce((sum, bytes) => sum + bytes, 0);
    return fairShare(space * SHARE_OF_SPACE, others);
  }

  /** Others can fill the disk while our commands print nothing. */
  private measureLater(): void {
    if (this.isMeasureDue || this.disk.bytes <= SMALLEST_SHARE_BYTES) return;
    this.isMeasureDue = true;
    this.clock.after(QUIET_MEASURE_MS, () => {
      this.isMeasureDue = false;
      this.measure();
      this.measureLater();
    });
  }

  private shrinkToCap(): void {
    const largest = largestOf([...this.logs]);
    this.isShrinking = this.recount() > this.cap;
    if (!largest || !this.isShrinking) return;
    this.startTrim(largest, this.halve(largest.keptBytes), 0);
    setImmediate(() => this.shrinkToCap());
  }
}

/** What the others leave of `total`, or an equal part if they want more. */
function fairShare(total: number, others: number[]): number {
  let left = total;
  for (const [index, bytes] of others.toSorted((a, b) => a - b).entries()) {
    left -= Math.min(bytes, left / (others.length - index + 1));
  }
  return left;
}

function totalOf(logs: LogFile[]): number {
  return logs.reduce((sum, log) => sum + log.keptBytes, 0);
}

function largestOf(logs: LogFile[]): LogFile | undefined {
  return logs.reduce((a, b) => (a && a.keptBytes >= b.keptBytes ? a : b), logs[0]);
}

/** A file system that tells no size sets no limit. If it is full or broken, the next write says so. */
function freeBytesAt(path: string): number {
  try {
    // A cleaner of temporary files may have removed the folder, which the next log makes again.
    const { blocks, bavail, bsize } = statfsSync(existsSync(path) ? path : dirname(path));
    return blocks === 0 ? Number.POSITIVE_INFINITY : bavail * bsize;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}

/** Its timers keep no process alive. */
const backgroundClock: Pick<Clock, "after"> = {
  after(ms, action) {
    const timer = setTimeout(action, ms).unref();
    return () => clearTimeout(timer);
  },
};
