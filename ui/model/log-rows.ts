import stripAnsi from "strip-ansi";
import { type LogReader, SEGMENT_BYTES } from "../../src/output/log-reader.ts";
import type { Pattern } from "../../src/output/pattern.ts";
import { RESTART_MARK, restartsWithin, splitAtRestarts } from "../../src/output/runs.ts";
import { clean, NEWLINE, RETURN } from "../../src/text/clean.ts";
import { slice, widthOf, wrap } from "../text.ts";
import { STYLE_CODES, splitAtStyles } from "../theme.ts";

export const HIGHLIGHT = "\x1b[7m";
const END_HIGHLIGHT = "\x1b[27m";
/** Of a progress bar's overwritten states, one in this many segments is still shown, which bounds the reading. */
const SKIPPED_SEGMENTS = 32;

export interface Look {
  width: number;
  /** Undefined wraps. A number cuts each line to one row that starts at this column. */
  fromColumn?: number;
  colors: boolean;
  highlight?: Pattern;
}

/** A row on the screen, and the bytes of the segment that it is a part of. */
export interface Row {
  text: string;
  offset: number;
  end: number;
  index: number;
}

/** Which of a log's segments are shown. */
export interface Segments {
  /** The first that starts at `offset` or later. */
  from(offset: number): number | undefined;
  /** The last that starts before `offset`. */
  before(offset: number): number | undefined;
}

export function allSegments(reader: LogReader): Segments {
  return {
    from: (offset) => (offset < reader.end ? offset : undefined),
    before: (offset) => (offset > reader.start ? reader.segmentStart(offset - 1) : undefined),
  };
}

/** Turns the bytes around one place in a log into rows. Its cost depends on the rows asked for, and never on the log. */
export class LogRows {
  constructor(
    private readonly reader: LogReader,
    private readonly segments: Segments,
    private readonly look: Look,
  ) {}

  /** Up to `count` rows, from this one on. */
  forward({ offset, index }: Pick<Row, "offset" | "index">, count: number): Row[] {
    const rows: Row[] = [];
    for (let start = this.segments.from(offset); start !== undefined && rows.length < count; ) {
      const end = this.reader.segmentEnd(start);
      rows.push(...this.rowsOf(start, end).slice(start === offset ? index : 0));
      start = this.segments.from(end);
    }
    return rows.slice(0, count);
  }

  /** Up to `count` rows that end just before this one. */
  backward({ offset, index }: Pick<Row, "offset" | "index">, count: number): Row[] {
    const rows = index > 0 ? this.rowsOf(offset, this.reader.segmentEnd(offset)).slice(0, index) : [];
    for (
      let start = this.segments.before(offset);
      start !== undefined && rows.length < count;
      start = this.segments.before(start)
    ) {
      rows.unshift(...this.rowsOf(start, this.reader.segmentEnd(start)));
    }
    return rows.slice(Math.max(rows.length - count, 0));
  }

  last(count: number): Row[] {
    return this.backward({ offset: this.reader.end, index: 0 }, count);
  }

  private rowsOf(offset: number, end: number): Row[] {
    const bytes = this.reader.read(offset, end + 1);
    const length = end - offset;
    const isOverwritten = bytes[length] === RETURN && bytes[length - 1] !== NEWLINE;
    if (isOverwritten && Math.ceil(end / SEGMENT_BYTES) % SKIPPED_SEGMENTS !== 0) return [];
    // A run that has printed nothing yet has no segment for its mark to stand in.
    const restarts = restartsWithin(this.reader, offset, end === this.reader.end ? end + 1 : end);
    const texts = splitAtRestarts(bytes.subarray(0, length), offset, restarts).flatMap((part, index) => [
      ...(index > 0 ? [slice(RESTART_MARK, 0, this.look.width)] : []),
      ...(part.length > 0 ? this.textsOf(part) : []),
    ]);
    return texts.map((text, index) => ({ text, offset, end, index }));
  }

  private textsOf(bytes: Buffer): string[] {
    const { width, fromColumn, colors, highlight } = this.look;
    let line = clean(bytes, colors).replace(/\n$/, "");
    if (colors) line = line.replace(STYLE_CODES, withoutTricks);
    if (highlight) line = highlighted(line, highlight);
    return fromColumn === undefined ? wrap(line, width) : [oneRow(line, fromColumn, width)];
  }
}

function oneRow(line: string, from: number, width: number): string {
  const [row = ""] = wrap(slice(line, from, from + width + 1), width + 1);
  return widthOf(row) > width ? `${slice(row, 0, width - 1)}›` : row;
}

/** Blinking, inverse and hidden text are no colours. */
function withoutTricks(code: string): string {
  const parameters = code.slice(2, -1).match(/[345]8;5;\d*|[345]8;2;\d*;\d*;\d*|[\d:]+/g) ?? ["0"];
  const kept = parameters.filter((parameter) => !/^0*[5678]$/.test(parameter));
  return kept.length > 0 ? `\x1b[${kept.join(";")}m` : "";
}

function highlighted(line: string, pattern: Pattern): string {
  const spans = pattern.spans(stripAnsi(line));
  if (spans.length === 0) return line;
  let at = 0;
  return splitAtStyles(line)
    .map((text, index) => {
      if (index % 2 === 1) return text;
      const base = at;
      at += text.length;
      let painted = "";
      let done = 0;
      for (const [start, end] of spans.filter(([from, to]) => from < at && to > base)) {
        const from = Math.max(start - base, 0);
        const to = end - base;
        painted += text.slice(done, from) + HIGHLIGHT + text.slice(from, to) + END_HIGHLIGHT;
        done = to;
      }
      return painted + text.slice(done);
    })
    .join("");
}
