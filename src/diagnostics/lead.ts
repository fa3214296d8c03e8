// What belongs to a line and stands above it.
import { fitsAny, type Line, lineBefore } from "./lines.ts";
import { LEADS, ORDINARY, PLACE, PYTHON_TRACE, UNDERLINE } from "./rules.ts";

const MOST_TRACEBACK_LINES = 400;
const MOST_EXCERPT_LINES = 8;
const MOST_LEADS = 6;
const MOST_LINES_UNDER_HEADING = 200;

/** The lines from `limit` on that lead up to `head`, in their order. */
export function leadOf(text: string, head: Line, limit: number): Line[] {
  const above = (): Generator<Line> => linesAbove(text, head, limit);
  return tracebackIn(above(), head) ?? excerptIn(above(), head) ?? leadsIn(above());
}

/** A linter names a file once, and lists its findings under that by line and column. */
export function headingOf(text: string, head: Line): Line | undefined {
  if (!/^\s+\d+:\d+\s/.test(head.body)) return undefined;
  return linesAbove(text, head, 0)
    .take(MOST_LINES_UNDER_HEADING)
    .find(({ body, indent }) => body !== "" && indent === 0);
}

function* linesAbove(text: string, head: Line, limit: number): Generator<Line> {
  for (let line = lineBefore(text, head.start, limit); line; line = lineBefore(text, line.start, limit)) {
    if (line.source === head.source || line.source === "" || head.source === "") yield line;
  }
}

/** Python names the exception last. */
function tracebackIn(above: Generator<Line>, head: Line): Line[] | undefined {
  const lines: Line[] = [];
  for (const line of above.take(MOST_TRACEBACK_LINES)) {
    lines.push(line);
    if (line.indent > 0) continue;
    return PYTHON_TRACE.test(line.body) && !fitsAny(ORDINARY, head.body) ? lines.reverse() : undefined;
  }
  return undefined;
}

/** A place on a line of its own, the source, and marks under it. A warning's or another error's has its text there too. */
function excerptIn(above: Generator<Line>, head: Line): Line[] | undefined {
  const lines: Line[] = [];
  let isUnderlined = UNDERLINE.test(head.body);
  for (const line of above.take(MOST_EXCERPT_LINES)) {
    lines.push(line);
    if (line.body === "") continue;
    if (isUnderlined && isBarePlace(line.body)) return lines.reverse();
    isUnderlined ||= UNDERLINE.test(line.body);
    if (!isUnderlined) return undefined;
  }
  return undefined;
}

function isBarePlace(body: string): boolean {
  return /^\S+:\d+(?::\d+)?:?$/.test(body) || (/^\s*(?:File|In) /.test(body) && PLACE.test(body));
}

function leadsIn(above: Generator<Line>): Line[] {
  const lines: Line[] = [];
  for (const line of above.take(MOST_LEADS)) {
    if (!fitsAny(LEADS, line.body)) break;
    lines.push(line);
  }
  return lines.reverse();
}
