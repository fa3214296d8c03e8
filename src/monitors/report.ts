// Monitors as the model reads about them.
import { cut, oneLine } from "../output/text.ts";
import {
  describeLog,
  describeOutcome,
  describePhase,
  describeProgress,
  monitorLabel,
  plural,
} from "../store/describe.ts";
import type { MonitorView } from "../store/state.ts";
import { roughDuration } from "../time/duration.ts";
import { type Paragraph, textOf } from "../wakes/digest.ts";
import { adviceOn } from "./mailbox.ts";
import type { Monitor } from "./monitor.ts";

/** Under Pi's limit of 50 KB for a tool's output, with room for what surrounds the lines. */
export const RESULT_BYTES = 45 * 1024;
const LISTED_LINES = 5;
const LISTED_LINE_LENGTH = 300;

export function reportList(monitors: Monitor[], now: number): string {
  if (monitors.length === 0) return "There are no monitors.";
  let text = "";
  // With many monitors their lines get shorter, and then go, so that each is still listed.
  for (const length of [LISTED_LINE_LENGTH, 120, 40, 0]) {
    text = monitors.map((monitor) => textOf(entryOf(monitor, now, length))).join("\n\n");
    if (Buffer.byteLength(text) <= RESULT_BYTES) return text;
  }
  const shown = monitors.filter(({ isRunning }, index) => isRunning || index >= monitors.length - 100);
  const brief = shown.map(({ id, spec, phase }) => `#${id} ${phase.status}: ${cut(spec.name, 60)}`);
  return [...brief, `Only names fit, and ${monitors.length - shown.length} ended monitors are left out.`].join("\n");
}

/** The status, and what the command claims about itself. */
export function statusOf(monitor: MonitorView, now: number): Paragraph[] {
  const { phase, progress, outcome, restarts, lastOutputAt } = monitor;
  const facts = [
    describePhase(monitor, now),
    lastOutputAt === undefined ? "no output" : `last output ${roughDuration(now - lastOutputAt)} ago`,
    ...(restarts > 0 ? [plural(restarts, "restart")] : []),
  ];
  const claims = [
    ...(progress ? [`Progress: ${describeProgress(progress)}`] : []),
    ...(outcome ? [`Reported outcome (unverified): ${describeOutcome(outcome)}`] : []),
  ];
  return [
    `${monitorLabel(monitor)}: ${facts.join("; ")}`,
    ...(phase.status === "running" ? [] : adviceOn(phase)),
    ...(claims.length > 0 ? [{ output: claims.join("\n") }] : []),
  ];
}

function entryOf(monitor: Monitor, now: number, lineLength: number): Paragraph[] {
  const view = monitor.view();
  const command = oneLine(view.command);
  const lines = lineLength > 0 ? monitor.lastLines(LISTED_LINES).map((line) => cut(line, lineLength)) : [];
  return [
    ...statusOf(view, now),
    ...(command === view.name ? [] : [`Command: ${command}`]),
    ...(lines.length > 0 ? [{ output: lines.join("\n") }] : []),
    ...(view.log.start > 0 || view.log.error ? [describeLog(view.log)] : []),
  ];
}
