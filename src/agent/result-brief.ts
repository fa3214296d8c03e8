// What a person is shown of a tool's result. It is read from the text, which is all that an old session holds.
import { gistOf } from "../diagnostics/gist.ts";
import type { Brief } from "../wakes/source.ts";
import { BRIEF_LINES, FENCED, lastFilled } from "./message.ts";

const MOST_ITEMS = 6;
/** How the lines begin that say how a monitor or a loop stands. The others are advice, headings and paths. */
const STATE =
  /^(?:## )?(?=(?:Monitor|Loop) #\d+[ :]|#\d+ \w+: )|^(?=It is (?:ready|not ready)|There are no |No line fits|Its output comes|Next fire)/;
const FAILURE = /^(?:## )?Monitor #\d+ .*: (?:.*; )?(?:error|down), /;

export function briefOfResult(text: string): Brief {
  // A listed loop has its state in the line under its name.
  const ownLines = text
    .replace(FENCED, "")
    .replace(/\n {2}(active|paused)\b.*/g, " ($1)")
    .split("\n");
  const states = ownLines.filter((line) => STATE.test(line)).map((line) => line.replace(STATE, ""));
  if (states.length > MOST_ITEMS)
    return { items: [...states.slice(0, MOST_ITEMS - 1), `… and ${states.length - MOST_ITEMS + 1} more`] };
  const items = states.length > 0 ? states : ownLines.slice(0, 1);
  const isList = ownLines.filter((line) => /^Monitor #\d+ \(/.test(line)).length > 1;
  const outputs = isList ? [] : [...text.matchAll(FENCED)].map(([, output = ""]) => output.split("\n"));
  const hasFailed = ownLines.some((line) => FAILURE.test(line));
  return { items, output: hasFailed ? gistOf(outputs.flat(), BRIEF_LINES) : lastFilled(outputs.at(-1) ?? []) };
}
