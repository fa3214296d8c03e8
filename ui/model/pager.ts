import { LogReader, LogTrimmedError, SEGMENT_BYTES } from "../../src/output/log-reader.ts";
import { type Pattern, searchPattern } from "../../src/output/pattern.ts";
import type { LogView, MonitorView } from "../../src/state/views.ts";
import { messageOf } from "../../src/system/errors.ts";
import { oneLine } from "../../src/text/text.ts";
import { slice, wrap } from "../text.ts";
import type { Toned } from "../theme.ts";
import { asItLooks } from "./as-it-looks.ts";
import { allSegments, HIGHLIGHT, LogRows, type Row } from "./log-rows.ts";
import { type Find, Matches } from "./matches.ts";

type Place = Pick<Row, "offset" | "index">;

export interface PagerHost {
  find: Find;
  /** Something has changed that no key caused. */
  changed(): void;
  say(message: string, isError?: boolean): void;
}

export interface PagerState {
  /** Cleaned, and cut or wrapped to the width. */
  lines: string[];
  /** Shown in place of the lines. */
  notice: Toned | undefined;
  height: number;
  isFollowing: boolean;
  isRunning: boolean;
  isSearching: boolean;
  filter: string | undefined;
  /** The bytes on the screen, and all that there are. */
  bytes: { from: number; to: number; total: number };
  path: string;
}

/** A window on one monitor's log, which holds nothing but the rows on the screen. */
export class Pager {
  rows: Row[] = [];
  /** Shown in place of the rows while it follows output that has been drawn over. */
  looks: string[] | undefined;
  /** The bytes that the log holds, as of the last read. */
  extent = { start: 0, end: 0 };
  error: string | undefined;
  isWrapped = true;
  hasColors = false;
  matches: Matches | undefined;
  searching: AbortController | undefined;
  private column = 0;
  /** The first row, or nothing while following. */
  private top: Place | undefined;
  private search: { query: string; foundAt?: number } | undefined;
  private highlight: Pattern | undefined;
  private frame: { log: LogView; width: number; height: number } | undefined;

  constructor(private readonly host: PagerHost) {}

  get isFollowing(): boolean {
    return this.top === undefined;
  }

  get query(): string | undefined {
    return this.search?.query;
  }

  get height(): number {
    return this.frame?.height ?? 1;
  }

  layOut(monitor: MonitorView, width: number, height: number): PagerState {
    this.readRows(monitor, width, height);
    const { rows, extent, matches } = this;
    const lines = this.error ? [] : (this.looks ?? rows.map(({ text }) => text));
    return {
      lines,
      notice: lines.length === 0 ? this.whyEmpty : undefined,
      height,
      isFollowing: this.isFollowing,
      isRunning: monitor.phase.status === "running",
      isSearching: this.searching !== undefined || matches?.isLoading === true,
      filter: matches && oneLine(matches.query, 24),
      bytes: { from: rows[0]?.offset ?? extent.start, to: rows.at(-1)?.end ?? extent.end, total: extent.end },
      path: oneLine(monitor.log.path, 1000),
    };
  }

  private get whyEmpty(): Toned {
    if (this.error) return { text: oneLine(this.error, 1000), tone: "error" };
    if (!this.matches) return { text: "No output yet.", tone: "muted" };
    return { text: this.matches.isLoading ? "Searching…" : "No line matches.", tone: "muted" };
  }

  private readRows({ log, screen }: MonitorView, width: number, height: number): void {
    this.frame = { log, width, height };
    this.read((rows, reader) => {
      this.extent = { start: reader.start, end: reader.end };
      if (this.top && this.top.offset < reader.start) this.top = { offset: reader.start, index: 0 };
      const below = this.top ? rows.forward(this.top, height) : [];
      this.rows =
        below.length === height
          ? below
          : [...rows.backward(below[0] ?? this.top ?? endOf(reader), height - below.length), ...below];
      const looks = this.isFollowing && !this.matches ? asItLooks(log, screen, height) : undefined;
      // The rows of a full screen keep their places.
      this.looks =
        this.isWrapped && !screen
          ? looks?.flatMap((line) => wrap(line, width)).slice(-height)
          : looks?.map((line) => slice(line, this.column, this.column + width));
      this.matches?.load(reader, this.top?.offset ?? reader.end, this.isFollowing)?.then(
        () => this.host.changed(),
        (error) => {
          this.matches = undefined;
          this.host.say(messageOf(error), true);
        },
      );
    });
  }

  scroll(by: number): void {
    this.read((rows, reader) => {
      const shown = this.rows[0] ?? this.top ?? endOf(reader);
      const first = shown.offset < reader.start ? { offset: reader.start, index: 0 } : shown;
      const moved = by < 0 ? rows.backward(first, -by)[0] : rows.forward(first, by + this.height).at(-this.height);
      this.top = moved ?? first;
    });
  }

  toStart(): void {
    this.goTo({ offset: this.extent.start, index: 0 });
  }

  toEnd(): void {
    this.goTo(undefined);
  }

  scrollSideways(direction: -1 | 1): void {
    if (!this.isWrapped) this.column = Math.max(this.column + direction * Math.ceil((this.frame?.width ?? 0) / 2), 0);
  }

  toggleWrap(): void {
    this.isWrapped = !this.isWrapped;
    this.column = 0;
    this.top &&= { offset: this.top.offset, index: 0 };
  }

  /** With no query, shows every line again. */
  showOnly(query: string): void {
    this.matches?.cancel();
    this.matches = query
      ? new Matches(query, this.top?.offset ?? this.rows.at(-1)?.offset ?? this.extent.start, this.host.find)
      : undefined;
    this.setHighlight(query || this.query);
  }

  /** With no query, ends the search. */
  async searchFor(query: string): Promise<void> {
    this.search = query ? { query } : undefined;
    this.setHighlight(query || this.matches?.query);
    if (query) await this.findNext(false);
  }

  /** Goes on from the last match while that is on the screen, else from the screen's top; and round the log's end. */
  async findNext(backwards: boolean): Promise<void> {
    const { search } = this;
    if (!search) return this.host.say("Press / to search first.");
    const current = this.rows.find(({ offset }) => offset === search.foundAt);
    const from = (backwards ? current?.offset : current?.end) ?? this.rows[0]?.offset ?? this.extent.start;
    this.searching?.abort();
    const searching = new AbortController();
    this.searching = searching;
    const findFrom = async (offset: number): Promise<number | undefined> =>
      (await this.host.find({ query: search.query, from: offset, backwards, limit: 1 }, searching.signal))[0];
    try {
      const edge = backwards ? Number.MAX_SAFE_INTEGER : this.extent.start;
      const near = await findFrom(from);
      const found = near ?? (from === edge ? undefined : await findFrom(edge));
      if (searching.signal.aborted) return;
      if (found === undefined) return this.host.say(`No match for ${search.query}`, true);
      if (near === undefined) this.host.say(`The search went on from the ${backwards ? "end" : "beginning"}.`);
      search.foundAt = found;
      if (!this.isWrapped) this.turnTo(found);
      this.reveal(found);
    } catch (error) {
      if (!searching.signal.aborted) throw error;
    } finally {
      if (this.searching === searching) this.searching = undefined;
    }
  }

  close(): void {
    this.searching?.abort();
    this.matches?.cancel();
  }

  private setHighlight(query: string | undefined): void {
    this.highlight = query ? searchPattern(query) : undefined;
  }

  private goTo(top: Place | undefined): void {
    this.searching?.abort();
    this.matches?.restartAt(top?.offset ?? this.extent.end);
    this.top = top;
  }

  /** Scrolls sideways to a match, unless it is in sight. */
  private turnTo(offset: number): void {
    const isInSight = (): boolean => {
      let rows: Row[] = [];
      this.read((log) => {
        rows = log.forward({ offset, index: 0 }, 1);
      });
      return rows.some(({ text }) => text.includes(HIGHLIGHT));
    };
    if (isInSight()) return;
    const step = Math.ceil((this.frame?.width ?? 2) / 2);
    for (this.column = 0; this.column < 2 * SEGMENT_BYTES; this.column += step) {
      if (isInSight()) return;
    }
    this.column = 0;
  }

  /** Brings a match onto the screen, with a little of what precedes it. */
  private reveal(offset: number): void {
    this.read((rows) => {
      const own = rows.forward({ offset, index: 0 }, 1000).filter((row) => row.offset === offset);
      const match = own.find(({ text }) => text.includes(HIGHLIGHT)) ?? { offset, index: 0 };
      this.top = rows.backward(match, Math.min(3, this.height >> 2))[0] ?? match;
    });
  }

  private read(use: (rows: LogRows, reader: LogReader) => void): void {
    if (!this.frame) return;
    const { log, width } = this.frame;
    const look = {
      width,
      colors: this.hasColors,
      highlight: this.highlight,
      fromColumn: this.isWrapped ? undefined : this.column,
    };
    try {
      LogReader.with(log, (reader) => {
        this.matches?.dropBefore(reader.start);
        // Just after a trim the offsets are off, until the next snapshot. The end is the end regardless.
        if (reader.isCurrent || (this.isFollowing && !this.matches))
          use(new LogRows(reader, this.matches ?? allSegments(reader), look), reader);
      });
      this.error = undefined;
    } catch (error) {
      // The next snapshot leads to the new file.
      if (error instanceof LogTrimmedError) return;
      this.error = messageOf(error);
      this.rows = [];
      this.highlight = undefined;
    }
  }
}

function endOf(reader: LogReader): Place {
  return { offset: reader.end, index: 0 };
}
