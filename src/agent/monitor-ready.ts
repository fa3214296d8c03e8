// What the model is told of a command that was given `ready`.
import type { Notice } from "../monitors/news.ts";
import type { MonitorSpec } from "../monitors/spec.ts";
import { describePorts, describeReady } from "../state/describe.ts";
import type { MonitorView } from "../state/views.ts";
import { oneLine } from "../text/text.ts";
import { roughDuration, runTime } from "../time/duration.ts";
import { excerptOf } from "../wakes/excerpt.ts";
import { type Paragraph, textOf } from "./message.ts";

export const SHOWN_FIRST_LINES = 40;

export function readyResult(monitor: MonitorView, firstLines: string[], now: number): string {
  const status = `It is ${describeReady(monitor)}, after ${runTime(now - monitor.startedAt)}.`;
  return textOf([status, ...linesUnder("First lines:", firstLines)]);
}

export function notReadyResult(
  monitor: MonitorView,
  { ready }: MonitorSpec,
  lastLines: string[],
  failure: Notice | undefined,
  now: number,
): string {
  const ports = describePorts(monitor.ports);
  const lack =
    ready?.pattern === undefined
      ? `nothing listens on ${ready?.port === "any" ? "a port" : `port ${ready?.port}`}`
      : `no line has fitted /${oneLine(ready.pattern)}/`;
  const status =
    failure?.kind === "ready-failed"
      ? `It runs, but there is no telling when it is ready. ${failure.reason}`
      : `It is not ready yet after ${roughDuration(now - monitor.startedAt)}: ${lack}.\nYou will be woken when it is.`;
  return textOf([status, ...(ports ? [`It listens on ${ports}.`] : []), ...linesUnder("Last lines:", lastLines)]);
}

function linesUnder(heading: string, lines: string[]): Paragraph[] {
  if (lines.length === 0) return ["It has printed nothing."];
  return [heading, { output: excerptOf(lines.join("\n")) }];
}
