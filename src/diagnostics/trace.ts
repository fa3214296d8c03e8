import { fitsAny, kindOf, type Line, lineAt } from "./lines.ts";
import {
  CHANGE,
  COMPARISON,
  DETAILS,
  EXCEPTION,
  EXCERPT,
  FRAME,
  GOROUTINE,
  ORDINARY,
  PLACE,
  PYTHON_TRACE,
  REPORT_END,
  UNDERLINE,
} from "./rules.ts";

const MOST_BLANK_LINES = 2;
/** A line of source shows as such only by the marks under it, and the rest of a long message by the stack after it. */
const MOST_UNDECIDED_LINES = 3;
const MOST_FOREIGN_LINES = 30;
const MOST_FREE_LINES_IN_REPORT = 8;

/**
 * - `trace`: only what surely belongs to the first line.
 * - `error`: also whatever is indented under it, past empty lines.
 * - `report`: also some lines of any shape, and the errors in it.
 */
export type Reach = "trace" | "error" | "report";

/** Follows the lines that belong to one first line, through text that may arrive in pieces. */
export class Trace {
  isOver = false;
  private readonly indent: number;
  private last: Line;
  private count = 0;
  private freeLines = 0;
  private within: "python" | "goroutine" | "comparison" | undefined;
  private hasOpenBrace = false;

  constructor(
    private readonly head: Line,
    private readonly reach: Reach,
  ) {
    this.indent = FRAME.test(head.body) ? 0 : head.indent;
    this.last = head;
    this.note(head);
  }

  /** Its further lines between `from`, which is the end of its last one, and `to`. */
  read(text: string, from: number, to: number): Line[] {
    const found: Line[] = [];
    let undecided: Line[] = [];
    let foreignLines = 0;
    for (let at = from; at < to && !this.isOver; ) {
      const line = lineAt(text, at);
      at = line.end;
      if (this.isForeign(line)) {
        this.isOver = ++foreignLines > MOST_FOREIGN_LINES;
      } else if (line.body !== "" && this.endsAt(line)) {
        this.isOver = true;
      } else if (line.body !== "" && this.takes(line, undecided)) {
        found.push(...undecided, line);
        undecided = [];
        foreignLines = 0;
        this.count++;
        this.note(line);
      } else {
        undecided.push(line);
        const blanks = undecided.filter(({ body }) => body === "").length;
        const isNextError = line.body !== "" && kindOf(line) !== undefined;
        this.isOver = isNextError || blanks > MOST_BLANK_LINES || undecided.length - blanks > MOST_UNDECIDED_LINES;
      }
    }
    return found;
  }

  /** Another service's line may stand in the middle of a trace. */
  private isForeign({ source }: Line): boolean {
    return source !== "" && this.head.source !== "" && source !== this.head.source;
  }

  private endsAt(line: Line): boolean {
    const isSource = this.within === "python" && line.indent > this.indent;
    if (!isSource && fitsAny(ORDINARY, line.body)) return true;
    if (this.reach !== "report") return false;
    return REPORT_END.test(line.body) || (line.indent <= this.indent && kindOf(line) === "report");
  }

  private takes(line: Line, undecided: Line[]): boolean {
    const { body, indent } = line;
    const isIndented = indent > this.indent;
    if (this.reach === "report") {
      const isKnown = isIndented || fitsAny(DETAILS, body) || PLACE.test(body) || /^(?:[-+>#]|E )/.test(body);
      return isKnown || ++this.freeLines <= MOST_FREE_LINES_IN_REPORT;
    }
    const unknown = undecided.filter((each) => each.body !== "");
    if (unknown.length > 0) {
      const isRestOfMessage = EXCEPTION.test(this.last.body) && /^\s+at /.test(body);
      const isAboveExcerpt = unknown.length === undecided.length && EXCERPT.test(body);
      return (
        isRestOfMessage ||
        isAboveExcerpt ||
        (unknown.length === 1 && undecided.at(-1) === unknown[0] && UNDERLINE.test(body))
      );
    }
    if (fitsAny(DETAILS, body)) return true;
    if (this.within === "comparison" && CHANGE.test(body)) return true;
    if (this.announcesMessage(undecided.length)) return true;
    if (undecided.length > 0) return isIndented && this.reach === "error";
    return isIndented || this.takesUnindented(body);
  }

  private takesUnindented(body: string): boolean {
    if (this.within === "python") return /^\s*[\w.]+(?::|$)/.test(body);
    if (this.within === "goroutine") return FRAME.test(body);
    if (this.hasOpenBrace && /^\s*[}\]]/.test(body)) return true;
    if (this.count > 0) return false;
    // A logger's own line is followed by the exception.
    return EXCEPTION.test(body) && !EXCEPTION.test(this.head.body);
  }

  /** A first line or an exception that ends in a colon is followed by its message. */
  private announcesMessage(blankLines: number): boolean {
    const { last, head } = this;
    if (!last.body.endsWith(":") || this.within === "python") return false;
    return (last === head && blankLines === 0) || /error:$/i.test(last.body) || EXCEPTION.test(last.body);
  }

  /** It has more than its first line, or that line promises more. */
  get isGrowing(): boolean {
    return !this.isOver && (this.count > 0 || this.head.body.endsWith(":"));
  }

  private note(line: Line): void {
    const { body, indent } = line;
    this.last = line;
    this.hasOpenBrace ||= /[{[]$/.test(body);
    if (PYTHON_TRACE.test(body)) this.within = "python";
    else if (GOROUTINE.test(body)) this.within = "goroutine";
    else if (COMPARISON.test(body)) this.within = "comparison";
    else if (this.within === "python" && indent <= this.indent) this.within = undefined;
  }
}
