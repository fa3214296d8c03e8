import { describeLog } from "../state/describe.ts";
import type { MonitorView } from "../state/views.ts";
import { cut, oneLine } from "../text/text.ts";
import { type Paragraph, textOf } from "./message.ts";
import { notYours, RESULT_BYTES, statusOf } from "./monitor-facts.ts";

export const LISTED_LINES = 5;
export const LISTED_BYTES = 32 * 1024;
export const LISTED_LINE_LENGTH = 300;
const LISTED_ENDED = 100;

export interface ListedMonitor {
  view: MonitorView;
  lastLines: string[];
}

/** The text of `MonitorList`, for the session that `holder` names. */
export function monitorList(monitors: ListedMonitor[], holder: string, now: number): string {
  if (monitors.length === 0) return "There are no monitors.";
  // With many monitors their lines get shorter, and then go, so that each is still listed.
  for (const length of [LISTED_LINE_LENGTH, 120, 40, 0]) {
    const text = monitors.map((monitor) => textOf(entryOf(monitor, holder, now, length))).join("\n\n");
    if (Buffer.byteLength(text) <= RESULT_BYTES) return text;
  }
  const shown = monitors.filter(
    ({ view }, index) => view.phase.status === "running" || index >= monitors.length - LISTED_ENDED,
  );
  const brief = shown.map(({ view }) => `#${view.id} ${view.phase.status}: ${cut(view.name, 60)}`);
  return [...brief, `Only names fit, and ${monitors.length - shown.length} ended monitors are left out.`].join("\n");
}

function entryOf({ view, lastLines }: ListedMonitor, holder: string, now: number, lineLength: number): Paragraph[] {
  const paragraphs = statusOf(view, now);
  const command = oneLine(view.command);
  if (view.phase.status === "running" && view.owner?.holder !== holder) paragraphs.push(notYours(view));
  if (command !== view.name) paragraphs.push(`Command: ${command}`);
  if (lineLength > 0 && lastLines.length > 0) {
    paragraphs.push({ output: lastLines.map((line) => cut(line, lineLength)).join("\n") });
  }
  if (view.log.start > 0 || view.log.error) paragraphs.push(describeLog(view.log));
  return paragraphs;
}
