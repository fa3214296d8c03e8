// What a wake says of an error that the agent has seen before.
import { Errors } from "../diagnostics/errors.ts";
import { isGapLine } from "../diagnostics/long-stacks.ts";
import type { MonitorWake } from "../monitors/news.ts";
import { roughDuration } from "../time/duration.ts";
import type { Output } from "../wakes/section.ts";

const MOST_NAMED_LINES = 5;
/** An error's long lines are cut, so only their starts can be compared with the output's. */
const COMPARED_LENGTH = 200;

/** Says when the agent last saw the errors in this output, if it has, and how they stand to its last edit. */
export function repeatNotice(wake: MonitorWake, outputs: Output[]): string | undefined {
  const output = outputs.find(
    ({ kind, hasFailed }) => kind === "errors" || kind === "matches" || (kind === "lines" && hasFailed),
  );
  if (!output) return undefined;
  const errors = errorsIn(output, wake.spec.match !== undefined);
  const known = errors.filter((lines) => whenAllWereSeen(lines, wake) !== undefined);
  if (known.length === 0) return undefined;
  const seenAt = Math.max(...known.flatMap((lines) => whenAllWereSeen(lines, wake) ?? []));
  const ago = roughDuration(wake.now - seenAt);
  // One failed test can print several things that look like errors, so they are pointed at and not counted.
  const sighting =
    known.length === errors.length
      ? `You last saw the same ${ago} ago.`
      : `You last saw part of this ${ago} ago: ${describePlaces(known, output)} of the output below.`;
  return [sighting, describeEdit(wake, output, seenAt)].filter(Boolean).join(" ");
}

/** Where these errors begin. The lines are not quoted, since output must stay where hooks can mask it. */
function describePlaces(errors: string[][], { text }: Output): string {
  const lines = text.split("\n");
  const numbers = errors.map(([first = ""]) => {
    const start = first.slice(0, COMPARED_LENGTH);
    return lines.findIndex((line) => line.startsWith(start)) + 1;
  });
  const distinct = [...new Set(numbers)];
  const named = `${distinct.slice(0, MOST_NAMED_LINES).join(", ")}${distinct.length > MOST_NAMED_LINES ? " and more" : ""}`;
  return distinct.length === 1 ? `what begins in line ${named}` : `what begins in lines ${named}`;
}

/** The lines that identify each error. A line that fits the agent's pattern counts as one, however it looks. */
function errorsIn({ text, kind }: Output, hasPattern: boolean): string[][] {
  const errors = new Errors();
  errors.read(`${text}\n`);
  if (errors.found.length > 0 || kind !== "matches" || !hasPattern) {
    return errors.found.map(({ lines }) => lines.filter(({ order }) => order === 0).map((line) => line.text));
  }
  const lines = text.split("\n").filter((line) => line.trim() !== "" && !isGapLine(line));
  return lines.map((line) => [line]);
}

function whenAllWereSeen(lines: string[], { lastSeenAt }: MonitorWake): number | undefined {
  const times = lines.map(lastSeenAt);
  return times.every((time) => time !== undefined) ? Math.min(...times) : undefined;
}

function describeEdit(
  { batch, monitor, lastEditAt, now }: MonitorWake,
  { kind }: Output,
  seenAt: number,
): string | undefined {
  if (lastEditAt === undefined) return undefined;
  const printedAt = (kind === "matches" ? batch.heard?.lastAt : monitor.lastOutputAt) ?? now;
  if (printedAt < lastEditAt) return "This time it was printed before your last edit, which may have mended it.";
  // An edit from before the agent last saw the error was no attempt to mend it.
  if (lastEditAt < seenAt) return undefined;
  if (batch.ending && monitor.startedAt < lastEditAt) {
    return "This time it was printed after your last edit, but by a run that began before it.";
  }
  return "This time it was printed after your last edit.";
}
