import { Text } from "ink";
import type { ReactElement } from "react";
import { describeEnding, describeExit, describeOutcome, describeProgress, plural } from "../../src/state/describe.ts";
import { hasErrors, hasFailed } from "../../src/state/health.ts";
import type { MonitorView } from "../../src/state/views.ts";
import { oneLine } from "../../src/text/text.ts";
import { MINUTE, roughDuration } from "../../src/time/duration.ts";
import type { Toned } from "../theme.ts";
import { Paint } from "./paint.tsx";
import { ProgressBar } from "./progress-bar.tsx";

interface MonitorDetailProps {
  monitor: MonitorView;
  now: number;
  width: number;
}

/** The one thing that says most about how a monitor is doing. */
export function MonitorDetail({ monitor, now, width }: MonitorDetailProps): ReactElement {
  const { phase, progress, isMuted } = monitor;
  const trouble = troubleOf(monitor, now);
  const total = !trouble && phase.status === "running" ? progress?.total : undefined;
  const { text, tone } = trouble ?? (total ? messageOf(monitor) : newsOf(monitor, now));
  return (
    <Text wrap="truncate-end">
      {isMuted && <Paint tone="warning">{text || total ? "muted · " : "muted"}</Paint>}
      {total ? <ProgressBar current={progress?.current ?? 0} total={total} cells={width >= 40 ? 16 : 8} /> : null}
      <Paint tone={tone}>{text}</Paint>
    </Text>
  );
}

function troubleOf(monitor: MonitorView, now: number): Toned | undefined {
  const { phase, headline, log, isWaitingForInput, needsYou } = monitor;
  if (isWaitingForInput) return { text: headline?.text ?? "It waits for input.", tone: "bold" };
  if (hasFailed(monitor) && phase.status !== "running")
    return { text: headline?.text ?? describeExit(phase.exit), tone: "error" };
  if (headline && hasErrors(monitor, now)) return { text: headline.text, tone: "error" };
  if (needsYou) return { text: oneLine(needsYou.replace(/^has ended, and | \(.*/g, "")), tone: "bold" };
  return log.error ? { text: "some output was not saved", tone: "error" } : undefined;
}

function messageOf({ progress }: MonitorView): Toned {
  return { text: progress?.message ? ` ${oneLine(progress.message)}` : "", tone: "plain" };
}

function newsOf({ phase, progress, outcome, headline, restarts, name, command }: MonitorView, now: number): Toned {
  const isRunning = phase.status === "running";
  if (phase.status === "stopped") return { text: describeEnding(phase).replace(/^stopped /, ""), tone: "muted" };
  if (outcome) return { text: describeOutcome(outcome), tone: isRunning ? "warning" : "muted" };
  if (headline) {
    const age = isRunning && now - headline.at >= MINUTE ? `${roughDuration(now - headline.at)} ago: ` : "";
    return { text: age + headline.text, tone: isRunning && !age ? "plain" : "muted" };
  }
  if (isRunning && progress) return { text: describeProgress(progress), tone: "plain" };
  if (restarts > 0) return { text: plural(restarts, "restart"), tone: "muted" };
  return { text: oneLine(command) === name ? "" : oneLine(command), tone: "muted" };
}
