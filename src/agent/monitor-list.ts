import { describeLog } from "../state/describe.ts";
import { RESULT_BYTES } from "../state/limits.ts";
import type { MonitorView } from "../state/views.ts";
import { cut, oneLine } from "../text/text.ts";
import type { Paragraph } from "../wakes/section.ts";
import { textOf } from "./message.ts";
import { adviceOn, claimsOf, notYours, outputOf, stateOf } from "./monitor-facts.ts";
import { type Result, resultOf } from "./result.ts";

export const LISTED_LINES = 5;
export const LISTED_BYTES = 32 * 1024;
export const LISTED_LINE_LENGTH = 300;
const SHORTER_LINE_LENGTH = 120;
const LISTED_ENDED = 100;

export interface ListedMonitor {
  view: MonitorView;
  lastLines: string[];
}

/** What the list says of one monitor. */
export interface ListEntry {
  view: MonitorView;
  paragraphs: Paragraph[];
}

/** The entries of `MonitorList`, for the session that `holder` names. */
export function listEntries(all: ListedMonitor[], holder: string, now: number): ListEntry[] {
  const monitors = all.filter(({ view }) => !view.isSuperseded && !view.isPrivate);
  // With many monitors their lines get shorter, and then go, so that each is still listed.
  for (const length of [LISTED_LINE_LENGTH, SHORTER_LINE_LENGTH, 0]) {
    const entries = monitors.map((monitor) => ({
      view: monitor.view,
      paragraphs: entryOf(monitor, holder, now, length),
    }));
    if (Buffer.byteLength(textOf(joined(entries))) <= RESULT_BYTES) return entries;
  }
  return monitors.map(({ view }, index) => {
    const isShown = view.phase.status === "running" || index >= monitors.length - LISTED_ENDED;
    return { view, paragraphs: isShown ? [`#${view.id} ${view.phase.status}: ${cut(view.name, 60)}`] : [] };
  });
}

export function listResult(entries: ListEntry[], now: number): Result {
  if (entries.length === 0) return resultOf("There are no monitors.");
  const shown = entries.filter(({ paragraphs }) => paragraphs.length > 0);
  const leftOut = entries.length - shown.length;
  return {
    paragraphs: [
      ...joined(shown),
      ...(leftOut > 0 ? [`Only names fit, and ${leftOut} ended monitors are left out.`] : []),
    ],
    summary: entries.map(({ view }) => stateOf(view, now)),
    hidesOutput: entries.length > 1,
  };
}

/** An empty line stands between two entries. */
function joined(entries: ListEntry[]): Paragraph[] {
  return entries.flatMap(({ paragraphs }, index) => (index > 0 ? ["", ...paragraphs] : paragraphs));
}

function entryOf({ view, lastLines }: ListedMonitor, holder: string, now: number, lineLength: number): Paragraph[] {
  const paragraphs = [stateOf(view, now), ...adviceOn(view.phase), ...claimsOf(view)];
  const command = oneLine(view.command);
  if (view.phase.status === "running" && view.owner?.holder !== holder) paragraphs.push(notYours(view));
  if (command !== view.name) paragraphs.push(`Command: ${command}`);
  if (lineLength > 0 && lastLines.length > 0) {
    paragraphs.push(outputOf(view, "lines", lastLines.map((line) => cut(line, lineLength)).join("\n")));
  }
  if (view.log.start > 0 || view.log.error) paragraphs.push(describeLog(view.log));
  return paragraphs;
}
