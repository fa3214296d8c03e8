import { lineEnd } from "../text/lines.ts";
import { leadOf } from "./lead.ts";
import { lineAt, type Span } from "./lines.ts";
import { Trace } from "./trace.ts";

/** How far above a line its trace can begin. */
export const LEAD_LENGTH = 32 * 1024;

export interface Picked {
  /** What was given, after the end of what was given before. The spans lie in this. */
  text: string;
  /** For each match, its lines. The first may be the rest of an earlier one. */
  matches: Span[][];
}

/** Picks the lines that fit, each with its trace, out of a stream of cleaned text. */
export class TracePicker {
  /** The last of what has followed the last picked line. */
  private rest = "";
  private trace: Trace | undefined;

  /** Of more than twice `tracedHits` in one block, those in the middle come bare: in a flood no one sees them. */
  constructor(private readonly tracedHits = Number.POSITIVE_INFINITY) {}

  /** The text has ended in what may be the middle of a trace. */
  get isInTrace(): boolean {
    return this.rest.trim() === "" && this.trace?.isGrowing === true;
  }

  /** `hits` are the offsets of the lines in `block` that fit. */
  pick(block: string, hits: number[]): Picked {
    const shift = this.rest.length;
    const text = hits.length === 0 && !this.trace && block.length > LEAD_LENGTH ? block : this.rest + block;
    const matches: Span[][] = [[]];
    let pickedEnd = 0;
    const add = (spans: Span[]): void => {
      const match = matches.at(-1) as Span[];
      for (const { start, end } of spans) {
        const last = match.at(-1);
        if (last?.end === start) last.end = end;
        else match.push({ start, end });
        pickedEnd = end;
      }
    };
    for (const [index, hit] of hits.entries()) {
      const start = hit + shift;
      const end = Math.min(lineEnd(text, start) + 1, text.length);
      if (this.trace) add(this.trace.read(text, pickedEnd, end));
      if (pickedEnd >= end) continue;
      if (index >= this.tracedHits && index < hits.length - this.tracedHits) {
        this.trace = undefined;
        add([{ start, end }]);
        continue;
      }
      const head = lineAt(text, start);
      matches.push([]);
      add([...leadOf(text, head, pickedEnd), head]);
      this.trace = new Trace(head, "trace");
    }
    if (this.trace) add(this.trace.read(text, pickedEnd, text.length));
    if (this.trace?.isOver) this.trace = undefined;
    const isLong = text.length - pickedEnd > LEAD_LENGTH;
    this.rest = text.slice(isLong ? lineEnd(text, text.length - LEAD_LENGTH) + 1 : pickedEnd);
    return { text, matches: matches.filter((spans) => spans.length > 0) };
  }

  /** What comes from now on belongs to nothing before it. */
  reset(): void {
    this.trace = undefined;
    this.rest = "";
  }
}
