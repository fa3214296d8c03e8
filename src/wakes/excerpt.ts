import { gapLine } from "../diagnostics/long-stacks.ts";
import { countNewlines, lineEnd } from "../text/lines.ts";
import { copyOf, cutBytes } from "../text/text.ts";

/** How much output one source has in a wake. */
export const SOURCE_BYTES = 4096;
const GAP_NOTE_BYTES = 48;

interface Entry {
  line: string;
  times: number;
}

export interface SavedExcerpt {
  head: Entry[];
  omitted: number;
  tail: Entry[];
}

/** Cleaned lines, with no newline after the last, in at most `maxBytes`. */
export function excerptOf(text: string, maxBytes?: number): string {
  return Excerpt.of(`${text}\n`).render(maxBytes);
}

/** Any number of lines in bounded memory: the first and the last, with repeats folded, and a count of the rest. */
export class Excerpt {
  private head: Entry[] = [];
  private tail: Entry[] = [];
  private headSize = 0;
  private tailSize = 0;
  private omitted = 0;

  static of(text: string): Excerpt {
    const excerpt = new Excerpt();
    excerpt.add(text);
    return excerpt;
  }

  static restore({ head, omitted, tail }: SavedExcerpt): Excerpt {
    const excerpt = new Excerpt();
    excerpt.append(head, omitted, tail);
    return excerpt;
  }

  save(): SavedExcerpt {
    return structuredClone({ head: this.head, omitted: this.omitted, tail: this.tail });
  }

  get lineCount(): number {
    return this.omitted + timesOf(this.head) + timesOf(this.tail);
  }

  /** Takes cleaned lines. In a flood, only those that could stay are looked at. */
  add(text: string): void {
    let at = 0;
    while (at < text.length && this.headSize < SOURCE_BYTES) at = this.addLineAt(text, at);
    const nearEnd = text.lastIndexOf("\n", text.length - SOURCE_BYTES) + 1;
    if (nearEnd > at) {
      this.skip(countNewlines(text, at, nearEnd));
      at = nearEnd;
    }
    while (at < text.length) at = this.addLineAt(text, at);
    this.shortenTail();
  }

  /** True also if the line could be among those that were left out. */
  mayHold(line: string): boolean {
    const kept = cutBytes(line, SOURCE_BYTES);
    return this.omitted > 0 || [...this.head, ...this.tail].some((entry) => entry.line === kept);
  }

  /** Appends everything in `later`. */
  absorb(later: Excerpt): void {
    this.append(later.head, later.omitted, later.tail);
  }

  /** The same without the lines that `isKnown`. The unseen middle goes too if both of its sides do. */
  without(isKnown: (line: string) => boolean): Excerpt {
    const rest = new Excerpt();
    const unknown = ({ line }: Entry): boolean => !isKnown(line);
    const head = this.head.filter(unknown);
    const tail = this.tail.filter(unknown);
    rest.append(head, head.length + tail.length > 0 ? this.omitted : 0, tail);
    return rest;
  }

  /** At most `maxBytes`, and always with the last line. */
  render(maxBytes = SOURCE_BYTES): string {
    const entries = [...this.head, ...this.tail];
    const whole = entries.map((entry) => show(entry, Number.POSITIVE_INFINITY)).join("\n");
    if (this.omitted === 0 && Buffer.byteLength(whole) <= maxBytes) return whole;
    const room = maxBytes - GAP_NOTE_BYTES;
    const longest = this.omitted === 0 && entries.length === 1 ? room : Math.floor(room / 2) - 1;
    const firsts = this.omitted > 0 ? this.head : entries;
    const lasts = this.omitted > 0 ? this.tail : entries;
    const last = fit(lasts.toReversed(), Math.max(room / 2, longest + 1), longest);
    const first = fit(firsts.slice(0, entries.length - last.entries.length), room - last.bytes, longest);
    const left = this.lineCount - timesOf(first.entries) - timesOf(last.entries);
    const gap = left > 0 ? [gapLine(left)] : [];
    return [...first.lines, ...gap, ...last.lines.reverse()].join("\n");
  }

  private append(head: Entry[], omitted: number, tail: Entry[]): void {
    for (const { line, times } of head) this.push(line, times);
    if (omitted > 0) this.skip(omitted);
    for (const { line, times } of tail) this.push(line, times);
    this.shortenTail();
  }

  private addLineAt(text: string, at: number): number {
    const end = lineEnd(text, at);
    this.push(cutBytes(text.slice(at, end), SOURCE_BYTES), 1);
    return end + 1;
  }

  private push(line: string, times: number): void {
    const inHead = this.tail.length === 0 && this.omitted === 0;
    const last = (inHead ? this.head : this.tail).at(-1);
    if (last?.line === line) {
      last.times += times;
    } else if (inHead && this.headSize < SOURCE_BYTES) {
      this.head.push({ line: copyOf(line), times });
      this.headSize += line.length + 1;
    } else {
      this.tail.push({ line, times });
      this.tailSize += line.length + 1;
    }
  }

  private skip(lines: number): void {
    this.omitted += lines + timesOf(this.tail);
    this.tail = [];
    this.tailSize = 0;
  }

  private shortenTail(): void {
    let dropped = 0;
    for (; this.tailSize > SOURCE_BYTES && dropped < this.tail.length - 1; dropped++) {
      this.tailSize -= (this.tail[dropped]?.line.length ?? 0) + 1;
    }
    this.omitted += timesOf(this.tail.splice(0, dropped));
  }
}

function fit(entries: Entry[], room: number, longest: number): { entries: Entry[]; lines: string[]; bytes: number } {
  const lines: string[] = [];
  let bytes = 0;
  for (const entry of entries) {
    const line = show(entry, longest);
    if (bytes + Buffer.byteLength(line) + 1 > room) break;
    bytes += Buffer.byteLength(line) + 1;
    lines.push(line);
  }
  return { entries: entries.slice(0, lines.length), lines, bytes };
}

function show({ line, times }: Entry, maxBytes: number): string {
  const repeats = times > 1 && line.trim() !== "" ? ` [${times} times]` : "";
  return cutBytes(line, maxBytes - repeats.length) + repeats;
}

/** A rendered line as it was printed, without the count of its repeats. */
export function withoutRepeats(line: string): string {
  return line.replace(/ \[\d+ times\]$/, "");
}

function timesOf(entries: Entry[]): number {
  return entries.reduce((sum, { times }) => sum + times, 0);
}
