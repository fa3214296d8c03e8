import { setImmediate as nextTurn } from "node:timers/promises";
import { ERROR_LENGTH, Errors } from "../diagnostics/errors.ts";
import { CUES, STRONG_CUES, STRONG_WORDS } from "../diagnostics/rules.ts";
import { type Summary, summarize } from "../diagnostics/summary.ts";
import type { LogView } from "../state/views.ts";
import { clean } from "../text/clean.ts";
import { LogReader, SEGMENT_BYTES } from "./log-reader.ts";
import { startOfCurrentRun } from "./runs.ts";
import { WordSieve } from "./word-sieve.ts";

const BLOCK_BYTES = 96 * 1024;
const STRETCH_BYTES = 1024 * 1024;
/** So that no word is torn. */
const STRETCH_OVERLAP_BYTES = 32;
const TURN_MS = 4;
/** In a log that is full of errors, more of them are not worth delaying the wake for. Quiet stretches do not count. */
const MOST_BYTES_AFTER_SURE_ERROR = 4 * 1024 * 1024;
const MOST_ERRORS = 20_000;
/** At each end of a run every cue counts. Between them a block needs a strong one. */
const END_BYTES = 1024 * 1024;

let sieve: WordSieve | undefined;

/** Why a run has failed, as far as its output tells. */
export interface Cause extends Summary {
  /** How much of the output, after these errors and before its end, was not searched. */
  skippedBytes: number;
}

/** Finds the errors in a log's current run, from `since` on. Other work gets its turns meanwhile. */
export async function findCause(
  log: LogView,
  maxBytes: number,
  isWanted: () => boolean,
  since = 0,
): Promise<Cause | undefined> {
  const reader = new LogReader(log);
  try {
    const search = new ErrorSearch(reader, Math.max(startOfCurrentRun(log), since));
    let skippedBytes = 0;
    let turnBegan = performance.now();
    while (search.position < reader.end && isWanted()) {
      if (search.isInQuietStretch) await search.passQuietStretch(isWanted);
      search.readBlock();
      if (skippedBytes === 0 && search.hasEnough) skippedBytes = search.skipTo(reader.end - END_BYTES);
      if (performance.now() - turnBegan < TURN_MS) continue;
      await nextTurn();
      turnBegan = performance.now();
    }
    return search.errors.total > 0 ? { ...summarize(search.errors, maxBytes), skippedBytes } : undefined;
  } finally {
    reader.close();
  }
}

class ErrorSearch {
  readonly errors = new Errors();
  position: number;
  private readonly buffer = Buffer.allocUnsafeSlow(BLOCK_BYTES + 4 * SEGMENT_BYTES);
  private bytesAfterSureError = 0;
  private quietBytes = 0;
  private stretches: [Buffer, Buffer] | undefined;
  /** How much of the next block's text belongs to the last error of this one. */
  private overlap = 0;

  constructor(
    private readonly reader: LogReader,
    private readonly start: number,
  ) {
    this.position = start;
  }

  get hasEnough(): boolean {
    return this.bytesAfterSureError >= MOST_BYTES_AFTER_SURE_ERROR || this.errors.total >= MOST_ERRORS;
  }

  readBlock(): void {
    const { reader, errors, overlap, position: from } = this;
    const to = this.boundaryNear(from + BLOCK_BYTES);
    const bytes = reader.read(from, to, this.buffer);
    this.position = to;
    this.overlap = 0;
    // Most blocks of a long log are passed over like this, without being cleaned.
    const isNearAnEnd = from < this.start + END_BYTES || to > reader.end - END_BYTES;
    const hasCue = isNearAnEnd ? CUES.test(bytes.toString("latin1")) : hasStrongCue(bytes);
    this.quietBytes = hasCue || isNearAnEnd ? 0 : this.quietBytes + bytes.length;
    if (!hasCue) return;
    const before = clean(reader.read(this.boundaryNear(from - ERROR_LENGTH), from));
    const own = clean(bytes);
    const after = clean(reader.read(to, this.boundaryNear(to + ERROR_LENGTH)));
    const end = before.length + own.length;
    this.overlap = errors.read(before + own + after, before.length + overlap, end) - end;
    if (errors.hasSure) this.bytesAfterSureError += bytes.length;
  }

  get isInQuietStretch(): boolean {
    return this.quietBytes >= STRETCH_BYTES && this.position < this.reader.end - END_BYTES - STRETCH_BYTES;
  }

  /** Goes on until just before the next strong cue. One stretch is read while the one before it is sieved. */
  async passQuietStretch(isWanted: () => boolean): Promise<void> {
    const { reader } = this;
    const step = STRETCH_BYTES - STRETCH_OVERLAP_BYTES;
    this.stretches ??= [Buffer.allocUnsafeSlow(STRETCH_BYTES), Buffer.allocUnsafeSlow(STRETCH_BYTES)];
    let at = this.position;
    let stretch = await reader.readAhead(at, this.stretches[0]);
    while (at + step < reader.end - END_BYTES && isWanted()) {
      this.stretches.reverse();
      const next = reader.readAhead(at + step, this.stretches[0]);
      const isQuiet = !hasStrongCue(stretch);
      stretch = await next;
      if (!isQuiet) break;
      at += step;
    }
    this.position = Math.max(this.boundaryNear(at), this.position);
    this.quietBytes = 0;
  }

  /** Returns how much it has skipped. */
  skipTo(offset: number): number {
    const skipped = Math.max(this.boundaryNear(offset) - this.position, 0);
    this.position += skipped;
    if (skipped > 0) this.overlap = 0;
    return skipped;
  }

  private boundaryNear(offset: number): number {
    if (offset >= this.reader.end) return this.reader.end;
    return offset <= this.start ? this.start : Math.max(this.reader.segmentStart(offset), this.start);
  }
}

function hasStrongCue(bytes: Buffer): boolean {
  sieve ??= new WordSieve(STRONG_WORDS);
  return sieve.some(bytes, STRONG_CUES);
}
