// What a wake says of an error that the agent has seen before.
import { Errors } from "../diagnostics/errors.ts";
import { isGapLine } from "../diagnostics/long-stacks.ts";
import type { MonitorWake } from "../monitors/news.ts";
import { roughDuration } from "../time/duration.ts";
import type { Output } from "../wakes/section.ts";

/** Says when the agent last saw the errors in this output, if it has, and how they stand to its last edit. */
export function repeatNotice(wake: MonitorWake, outputs: Output[]): string | undefined {
  const output = outputs.find(
    ({ kind, hasFailed }) => kind === "errors" || kind === "matches" || (kind === "lines" && hasFailed),
  );
  if (!output) return undefined;
  const errors = errorsIn(output, wake.spec.match !== undefined);
  const times = errors.flatMap((lines) => whenAllWereSeen(lines, wake) ?? []);
  if (times.length === 0) return undefined;
  const what = times.length === errors.length ? "the same" : `${times.length} of these ${errors.length} errors`;
  const ago = roughDuration(wake.now - Math.max(...times));
  return [`You last saw ${what} ${ago} ago.`, describeEdit(wake, output)].filter(Boolean).join(" ");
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

function describeEdit({ batch, monitor, lastEditAt, now }: MonitorWake, { kind }: Output): string | undefined {
  if (lastEditAt === undefined) return undefined;
  const printedAt = (kind === "matches" ? batch.heard?.lastAt : monitor.lastOutputAt) ?? now;
  if (printedAt < lastEditAt) return "This time it was printed before your last edit, which may have mended it.";
  if (batch.ending && monitor.startedAt < lastEditAt) {
    return "This time it was printed after your last edit, but by a run that began before it.";
  }
  return "This time it was printed after your last edit.";
}
