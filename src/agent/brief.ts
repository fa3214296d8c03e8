// What a person is shown of a wake, a note or a tool's result, until they expand it.
import { gistOf } from "../diagnostics/gist.ts";
import { cut, oneLine } from "../text/text.ts";
import { outputsIn, type Paragraph } from "../wakes/section.ts";

const MOST_LINES = 3;
const MOST_ITEMS = 5;
const LONGEST_LINE = 200;

/** It is stored with the message in Pi's session files, so its shape is a format. */
export interface Brief {
  /** Our own words, or the user's. */
  items?: string[];
  output?: string[];
}

export function briefOf(summary: string[], paragraphs: Paragraph[]): Brief {
  const items = summary.slice(0, MOST_ITEMS).map((item) => oneLine(item));
  if (summary.length > items.length) items.push(`… and ${summary.length - items.length} more`);
  return { items, output: tellingLines(paragraphs).map((line) => cut(line, LONGEST_LINE)) };
}

/** The errors, the match, what the command has reported, or else how its output ends. */
function tellingLines(paragraphs: Paragraph[]): string[] {
  const outputs = outputsIn(paragraphs);
  const last = outputs.findLast(({ kind }) => kind === "lines");
  const cause = outputs.find(({ kind }) => kind === "errors" || kind === "matches") ?? (last?.hasFailed && last);
  if (cause) return gistOf(cause.text.split("\n"), MOST_LINES);
  const lines = (outputs.find(({ kind }) => kind === "outcome") ?? last)?.text.split("\n") ?? [];
  return lines.filter((line) => line.trim() !== "").slice(-MOST_LINES);
}
