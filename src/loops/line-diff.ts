// Where two lists of lines differ, and how that is shown.
import { diffArrays } from "diff";
import { plural } from "../state/describe.ts";
import { cutBytes } from "../text/text.ts";
import { excerptOf, SOURCE_BYTES } from "../wakes/excerpt.ts";

/** The search is given up at either limit, since the engine does nothing else meanwhile. */
const SEARCH_LIMITS = { maxEditLength: 600, timeout: 200 };
const CONTEXT_LINES = 2;
const LINE_BYTES = 400;
const LEAD_IN_CHARACTERS = 60;
const REMOVED_LINES_WHEN_TIGHT = 3;

/** Neighbouring lines that gave way to others. The places are indexes into the two lists. */
export interface Edit {
  oldAt: number;
  newAt: number;
  removed: string[];
  added: string[];
}

/** The edits that turn `before` into `after`, unless they take too long to find. */
export function findEdits(before: string[], after: string[]): Edit[] | undefined {
  // A line that only one side has is surely a change, and leaving those out keeps the search short.
  const oldShared = sharedLines(before, after);
  const newShared = sharedLines(after, before);
  const parts = diffArrays(oldShared.lines, newShared.lines, SEARCH_LIMITS);
  if (!parts) return undefined;
  const edits: Edit[] = [];
  let oldAt = 0;
  let newAt = 0;
  const meetAt = (oldEnd = before.length, newEnd = after.length): void => {
    if (oldEnd > oldAt || newEnd > newAt)
      edits.push({ oldAt, newAt, removed: before.slice(oldAt, oldEnd), added: after.slice(newAt, newEnd) });
    oldAt = oldEnd + 1;
    newAt = newEnd + 1;
  };
  let oldIndex = 0;
  let newIndex = 0;
  for (const { added, removed, count } of parts) {
    if (added) newIndex += count;
    else if (removed) oldIndex += count;
    else for (let n = 0; n < count; n++) meetAt(oldShared.places[oldIndex++], newShared.places[newIndex++]);
  }
  meetAt();
  return edits;
}

/** A diff that fits a wake. Context gives way first, then long runs of removed lines, then the middle. */
export function renderEdits(edits: Edit[], after: string[]): string {
  const fits = (text: string): boolean => Buffer.byteLength(text) <= SOURCE_BYTES;
  for (const context of edits.length < SOURCE_BYTES ? [CONTEXT_LINES, 1, 0] : []) {
    const text = diffText(edits, after, context, Number.POSITIVE_INFINITY);
    if (fits(text)) return text;
  }
  return excerptOf(diffText(edits, after, 0, REMOVED_LINES_WHEN_TIGHT));
}

function sharedLines(own: string[], other: string[]): { lines: string[]; places: number[] } {
  const known = new Set(other);
  const lines: string[] = [];
  const places: number[] = [];
  own.forEach((line, place) => {
    if (!known.has(line)) return;
    lines.push(line);
    places.push(place);
  });
  return { lines, places };
}

function diffText(edits: Edit[], after: string[], context: number, mostRemoved: number): string {
  const rows: string[] = [];
  const addContext = (from: number, to: number): void => {
    for (const line of after.slice(from, to)) rows.push(` ${shorten(line)}`);
  };
  let shownUpTo = 0;
  for (const [index, { newAt, removed, added }] of edits.entries()) {
    const from = Math.max(newAt - context, shownUpTo);
    if (index === 0 || from > shownUpTo) rows.push(`@@ line ${from + 1} @@`);
    addContext(from, newAt);
    for (const [n, line] of removed.slice(0, mostRemoved).entries()) rows.push(`-${shorten(line, added[n])}`);
    if (removed.length > mostRemoved)
      rows.push(`[… ${plural(removed.length - mostRemoved, "removed line")} left out …]`);
    for (const [n, line] of added.entries()) rows.push(`+${shorten(line, removed[n])}`);
    const end = newAt + added.length;
    shownUpTo = Math.min(end + context, edits[index + 1]?.newAt ?? after.length);
    addContext(end, shownUpTo);
  }
  return rows.join("\n");
}

/** A long line is shown from shortly before the place where it parts from its counterpart. */
function shorten(line: string, counterpart = ""): string {
  if (Buffer.byteLength(line) <= LINE_BYTES) return line;
  let same = 0;
  while (same < line.length && line[same] === counterpart[same]) same++;
  if (same <= LEAD_IN_CHARACTERS) return cutBytes(line, LINE_BYTES);
  const rest = line.slice(same - LEAD_IN_CHARACTERS).replace(/^\p{Surrogate}/u, "");
  return cutBytes(`…${rest}`, LINE_BYTES);
}
