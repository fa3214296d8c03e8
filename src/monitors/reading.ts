import { withoutRepeats } from "../wakes/excerpt.ts";

const MOST_LINES = 5000;
const MOST_SPANS = 200;

/** What one conversation has been shown of a monitor's output. */
export class Reading {
  /** It has read the log up to this offset. */
  upTo = 0;
  /** Lines that it has met since, in wakes and searches, each with the log's length at that time. */
  private readonly scattered = new Map<string, number>();
  /** Later parts that it has read, such as the reply to an input, with unread lines before them. */
  private spans: { from: number; to: number }[] = [];

  /** The end of the last part that it has read. */
  get latest(): number {
    return this.spans.at(-1)?.to ?? this.upTo;
  }

  readBetween(from: number, to: number): void {
    this.spans = [...this.spans.slice(1 - MOST_SPANS), { from, to }];
  }

  /** Lines that were skipped before a span stay unread. */
  readOn(to: number): void {
    if (this.spans.length > 0) this.readBetween(this.latest, to);
    else this.readUpTo(to);
  }

  readUpTo(offset: number): void {
    this.upTo = Math.max(this.upTo, offset);
    this.spans = this.spans.filter(({ to }) => to > offset);
    for (const [line, logEnd] of this.scattered) {
      if (logEnd <= this.upTo) this.scattered.delete(line);
    }
  }

  met(lines: string[], logEnd: number): void {
    for (const line of [...lines, ...lines.map(withoutRepeats)]) {
      this.scattered.delete(line);
      this.scattered.set(line, logEnd);
    }
    for (const oldest of this.scattered.keys()) {
      if (this.scattered.size <= MOST_LINES) break;
      this.scattered.delete(oldest);
    }
  }

  /** `offset` is where the line ends. The same text, printed again later, has not been met. */
  hasMet(line: string, offset: number): boolean {
    return (
      offset <= (this.scattered.get(line) ?? -1) || this.spans.some(({ from, to }) => offset > from && offset <= to)
    );
  }
}
