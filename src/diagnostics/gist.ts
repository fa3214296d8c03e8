// The few lines of some output that a person should see first.
import { type ErrorLine, Errors, type FoundError, type Rank } from "./errors.ts";
import { kindOf, lineAt } from "./lines.ts";
import { EXCEPTION, PLACE, PYTHON_TRACE } from "./rules.ts";

const SUREST_FIRST: Rank[] = ["failed test", "sure", "likely", "possible"];

export function looksLikeError(line: string): boolean {
  return kindOf(lineAt(line, 0)) !== undefined;
}

/** At most `count` lines of the errors that say best what went wrong. With no error, the last lines. */
export function gistOf(output: string[], count: number): string[] {
  const errors = new Errors();
  errors.read(`${output.join("\n")}\n`);
  const ranked = SUREST_FIRST.flatMap((wanted) => errors.found.filter(({ rank }) => rank === wanted));
  if (ranked.length === 0) return output.filter((line) => line.trim() !== "").slice(-count);
  return ranked
    .slice(0, count)
    .flatMap((error) => bestLinesOf(error, count))
    .slice(0, count);
}

/** The first line of `text` or, if that only opens a Python trace, the exception that ends it. */
export function headOfMatch(text: string): string {
  const [first = "", ...rest] = text.split("\n");
  if (!PYTHON_TRACE.test(lineAt(first, 0).body)) return first;
  return rest.find((line) => EXCEPTION.test(lineAt(line, 0).body)) ?? first;
}

function bestLinesOf(error: FoundError, count: number): string[] {
  const lines = error.lines.some(saysSomething) ? error.lines.filter(saysSomething) : error.lines;
  // A chain of exceptions ends with the one that began it.
  const telling = lines.findLast(({ text }) => kindOf(lineAt(text, 0)) === "cause");
  const orderOf = (line: ErrorLine): number => (line === telling ? -1 : line.order);
  const best = lines.toSorted((a, b) => orderOf(a) - orderOf(b)).slice(0, count);
  return lines.filter((line) => best.includes(line)).map(({ text }) => text);
}

/** A rule has no words, and a line such as "Traceback (most recent call last):" only announces the next. */
function saysSomething({ text }: ErrorLine): boolean {
  return /[\p{L}\p{N}]/u.test(text) && (!text.endsWith(":") || PLACE.test(text));
}
