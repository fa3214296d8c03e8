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

/** Finds the errors in a log's current run. Other work gets its turns meanwhile. */
export async function findCause(log: LogView, maxBytes: number, isWanted: () => boolean): Promise<Cause | undefined> {
  const reader = new LogReader(log);
  try {
    const search = new ErrorSearch(reader, startOfCurrentRun(log));
    let skippedBytes = 0;
    let turnBegan = performance.now();
    while (search.position < reader.end && isWanted()) {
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
    if (!(isNearAnEnd ? CUES.test(bytes.toString("latin1")) : hasStrongCue(bytes))) return;
    const before = clean(reader.read(this.boundaryNear(from - ERROR_LENGTH), from));
    const own = clean(bytes);
    const after = clean(reader.read(to, this.boundaryNear(to + ERROR_LENGTH)));
    const end = before.length + own.length;
    this.overlap = errors.read(before + own + after, before.length + overlap, end) - end;
    if (errors.hasSure) this.bytesAfterSureError += bytes.length;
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
