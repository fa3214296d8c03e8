import { lineEnd } from "../text/lines.ts";
import { HEADS, type Kind, LONGEST_JUDGED_LINE, ORDINARY, SOURCE_PREFIX, TIME_PREFIX } from "./rules.ts";

const MOST_PREFIXES = 3;

/** Whole lines of a text, with the last one's newline. */
export interface Span {
  start: number;
  end: number;
}

/** A line of cleaned output, taken apart. */
export interface Line extends Span {
  /** The service or the task that its prefix names. */
  source: string;
  /** What follows the prefix, as far as rules look. */
  body: string;
  indent: number;
}

export function lineAt(text: string, start: number): Line {
  const end = lineEnd(text, start);
  let body = text.slice(start, Math.min(end, start + LONGEST_JUDGED_LINE));
  let source = "";
  for (let count = 0; count < MOST_PREFIXES; count++) {
    const time = TIME_PREFIX.exec(body)?.[0];
    const prefix = time ?? SOURCE_PREFIX.exec(body)?.[0];
    if (prefix === undefined) break;
    if (time === undefined && source === "") source = prefix.trim();
    body = body.slice(prefix.length);
  }
  body = body.trimEnd();
  return { start, end: Math.min(end + 1, text.length), source, body, indent: body.length - body.trimStart().length };
}

/** The line that ends where another starts, unless it begins before `limit`. */
export function lineBefore(text: string, start: number, limit: number): Line | undefined {
  if (start <= limit) return undefined;
  const previous = start < 2 ? 0 : text.lastIndexOf("\n", start - 2) + 1;
  return previous < limit ? undefined : lineAt(text, previous);
}

export function fitsAny(rules: RegExp[], body: string): boolean {
  return rules.some((rule) => rule.test(body));
}

/** What kind of error a line begins, if any. */
export function kindOf({ body }: Pick<Line, "body">): Kind | undefined {
  const kind = HEADS.find(([, rule]) => rule.test(body))?.[0];
  return kind && !fitsAny(ORDINARY, body) ? kind : undefined;
}
