import type { LogReader } from "../../src/output/log-reader.ts";
import type { LogSearch } from "../../src/output/search.ts";
import type { Segments } from "./log-rows.ts";

const BATCH = 400;
const MOST_KEPT = 4000;

export type Find = (search: LogSearch, signal: AbortSignal) => Promise<number[]>;

/** The segments that fit a query, known for one stretch of the log that grows as the reader moves through it. */
export class Matches implements Segments {
  private offsets: number[] = [];
  /** The stretch that has been searched. Its last segment may have grown since `searchedTo`. */
  private low: number;
  private high: number;
  private searchedTo: number;
  private loading: AbortController | undefined;

  constructor(
    readonly query: string,
    around: number,
    private readonly find: Find,
  ) {
    this.low = around;
    this.high = around;
    this.searchedTo = around;
  }

  get isLoading(): boolean {
    return this.loading !== undefined;
  }

  from(offset: number): number | undefined {
    return this.offsets.find((each) => each >= offset);
  }

  before(offset: number): number | undefined {
    return this.offsets.findLast((each) => each < offset);
  }

  /** The log has been cut to begin there. */
  dropBefore(start: number): void {
    if ((this.offsets[0] ?? start) < start) this.offsets = this.offsets.filter((each) => each >= start);
  }

  /** Searches further if few matches are known on either side of `offset`. Undefined if there is nothing to do. */
  load(reader: LogReader, offset: number, isFollowing: boolean): Promise<void> | undefined {
    if (this.loading) return undefined;
    const lastStart = reader.end > reader.start ? reader.segmentStart(reader.end - 1) : reader.end;
    const isLost = !isFollowing && (offset < this.low || offset > this.searchedTo);
    if (isLost || this.offsets.length > MOST_KEPT) this.restartAt(isFollowing ? lastStart : offset);
    const earlier = this.offsets.filter((each) => each < offset).length;
    const wantsLater = this.searchedTo < reader.end && this.offsets.length - earlier < BATCH / 2;
    if (wantsLater) return this.loadLater(lastStart, reader.end, isFollowing);
    return this.low > reader.start && earlier < BATCH / 2 ? this.loadEarlier(reader.start) : undefined;
  }

  cancel(): void {
    this.loading?.abort();
    this.loading = undefined;
  }

  restartAt(offset: number): void {
    this.cancel();
    this.offsets = [];
    this.low = offset;
    this.high = offset;
    this.searchedTo = offset;
  }

  private async loadLater(lastStart: number, end: number, isFollowing: boolean): Promise<void> {
    const { high } = this;
    const found = await this.search(high, false);
    if (!found) return;
    const last = found.length === BATCH ? found.at(-1) : undefined;
    // A follower that has fallen behind jumps to the end, and looks back from there.
    if (last !== undefined && isFollowing) {
      const newest = await this.search(end, true);
      if (!newest) return;
      this.offsets = newest.reverse();
      this.low = newest[0] ?? end;
      this.high = lastStart;
      this.searchedTo = end;
      return;
    }
    this.offsets = [...this.offsets.filter((each) => each < high), ...found];
    this.high = last ?? Math.max(lastStart, high);
    this.searchedTo = last ?? end;
  }

  private async loadEarlier(start: number): Promise<void> {
    const found = (await this.search(this.low, true))?.reverse();
    if (!found) return;
    this.offsets = [...found, ...this.offsets];
    this.low = found.length === BATCH ? (found[0] ?? start) : start;
  }

  /** Undefined if it was cancelled. */
  private async search(from: number, backwards: boolean): Promise<number[] | undefined> {
    const loading = new AbortController();
    this.loading = loading;
    try {
      const found = await this.find({ query: this.query, from, backwards, limit: BATCH }, loading.signal);
      return loading.signal.aborted ? undefined : found;
    } catch (error) {
      if (loading.signal.aborted) return undefined;
      throw error;
    } finally {
      if (this.loading === loading) this.loading = undefined;
    }
  }
}
