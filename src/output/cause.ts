import { setImmediate as nextTurn } from "node:timers/promises";
import { ERROR_LENGTH, Errors } from "../diagnostics/errors.ts";
import { CUES } from "../diagnostics/rules.ts";
import { type Summary, summarize } from "../diagnostics/summary.ts";
import type { LogView } from "../state/views.ts";
import { clean } from "../text/clean.ts";
import { LogReader, SEGMENT_BYTES } from "./log-reader.ts";
import { startOfCurrentRun } from "./runs.ts";

const BLOCK_BYTES = 96 * 1024;
const TURN_MS = 4;
/** What follows an error that has its place is mostly its consequence, and is not worth delaying the wake for. */
const BYTES_AFTER_SURE_ERROR = 32 * 1024 * 1024;
const MOST_ERRORS = 20_000;
const END_BYTES = 1024 * 1024;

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
  private firstSureAt: number | undefined;
  /** How much of the next block's text belongs to the last error of this one. */
  private overlap = 0;

  constructor(
    private readonly reader: LogReader,
    private readonly start: number,
  ) {
    this.position = start;
  }

  get hasEnough(): boolean {
    return (
      this.errors.total >= MOST_ERRORS || this.position - (this.firstSureAt ?? this.position) >= BYTES_AFTER_SURE_ERROR
    );
  }

  readBlock(): void {
    const { reader, errors, overlap, position: from } = this;
    const to = this.boundaryNear(from + BLOCK_BYTES);
    const bytes = reader.read(from, to, this.buffer);
    this.position = to;
    this.overlap = 0;
    // Most blocks of a long log are passed over like this, without being cleaned.
    if (!CUES.test(bytes.toString("latin1"))) return;
    const before = clean(reader.read(this.boundaryNear(from - ERROR_LENGTH), from));
    const own = clean(bytes);
    const after = clean(reader.read(to, this.boundaryNear(to + ERROR_LENGTH)));
    const end = before.length + own.length;
    this.overlap = errors.read(before + own + after, before.length + overlap, end) - end;
    if (this.firstSureAt === undefined && errors.found.some(({ rank }) => rank === "sure")) this.firstSureAt = from;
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
