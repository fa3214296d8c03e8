// The few lines of some output that a person should see first.
import { kindOf, lineAt } from "./lines.ts";
import { EXCEPTION, type Kind, PYTHON_TRACE } from "./rules.ts";

const SUREST_FIRST: Kind[][] = [["cause", "report"], ["failure"]];

export function looksLikeError(line: string): boolean {
  return kindOf(lineAt(line, 0)) !== undefined;
}

/** At most `count` lines, from the one that says best what went wrong. With no such line, the last ones. */
export function gistOf(output: string[], count: number): string[] {
  const lines = output.filter((line) => line.trim() !== "");
  const bodies = lines.map((line) => lineAt(line, 0).body);
  // A Python trace begins with a line that says nothing, and ends with its exception.
  const kinds = bodies.map((body) => (PYTHON_TRACE.test(body) ? undefined : kindOf({ body })));
  for (const wanted of SUREST_FIRST) {
    const first = kinds.findIndex((kind) => kind !== undefined && wanted.includes(kind));
    if (first >= 0) return lines.slice(first, first + count);
  }
  return lines.slice(-count);
}

/** The first line of `text` or, if that only opens a Python trace, the exception that ends it. */
export function headOfMatch(text: string): string {
  const [first = "", ...rest] = text.split("\n");
  if (!PYTHON_TRACE.test(lineAt(first, 0).body)) return first;
  return rest.find((line) => EXCEPTION.test(lineAt(line, 0).body)) ?? first;
}
