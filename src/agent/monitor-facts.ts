// Sentences about a monitor that wakes, notes and results share.

import type { Cause } from "../output/cause.ts";
import {
  describeBytes,
  describeEnding,
  describeOutcome,
  describePhase,
  describePorts,
  describeProgress,
  monitorLabel,
  plural,
} from "../state/describe.ts";
import type { Ending, MonitorView, Phase, ScreenView } from "../state/views.ts";
import { oneLine } from "../text/text.ts";
import { roughDuration } from "../time/duration.ts";
import type { Output, Paragraph } from "../wakes/section.ts";
import { whyOutputMayBeLate } from "./moved-call.ts";

export const STARTED_BY = { user: "The user started it.", script: "A script started it, with pi-monitors run." };
export const GAVE_WAY = "The user has sent a message, so the wait has ended early.";
const LONGEST_COMMAND = 2000;

/** Some of a monitor's output, with what a hook on Pi's bash tool would know of it. */
export function outputOf({ command, phase }: MonitorView, kind: Output["kind"], text: string): Output {
  const hasTimedOut = phase.status === "stopped" && phase.by === "timeout";
  return { text, kind, command, hasFailed: phase.status === "error" || phase.status === "down" || hasTimedOut };
}

export function lateOutputHint({ isMovedCall, command }: MonitorView): string | undefined {
  return isMovedCall ? whyOutputMayBeLate(command) : undefined;
}

export function notYours({ owner }: MonitorView): string {
  return owner
    ? "It belongs to another session of this project, and does not wake you."
    : "No session has adopted it, and it does not wake you.";
}

/** Enough to start it again. */
export function commandAndFolder({ command, cwd }: { command: string; cwd: string }): string {
  return `Command, in ${oneLine(cwd, 500)}: ${oneLine(command, LONGEST_COMMAND)}`;
}

export function headingOfCause({ leftOut, skippedBytes }: Cause): string {
  const omissions = [
    leftOut > 0 && `${plural(leftOut, "more error")} left out`,
    skippedBytes > 0 && `${describeBytes(skippedBytes)} of the output after them not searched`,
  ].filter(Boolean);
  return `Errors, picked from the run's output${omissions.length > 0 ? ` (${omissions.join("; ")}; MonitorOutput with match finds more)` : ""}:`;
}

export function headingOfScreen({ row, column }: ScreenView): string {
  return `Its screen, with the cursor in row ${row}, column ${column}:`;
}

export function stateOf(monitor: MonitorView, now: number): string {
  const { phase, restarts, lastOutputAt, keep, ready } = monitor;
  const facts = [
    describePhase(monitor, now),
    phase.status === "running" && ready?.isReached === false && "not ready yet",
    describePorts(monitor.ports),
    lastOutputAt === undefined ? "no output" : `last output ${roughDuration(now - lastOutputAt)} ago`,
    restarts > 0 && plural(restarts, "restart"),
    keep && "kept",
    monitor.isMuted && "muted by the user, so its wakes wait",
  ];
  return `${monitorLabel(monitor)}: ${facts.filter(Boolean).join("; ")}`;
}

/** What the command claims about itself. */
export function claimsOf(monitor: MonitorView): Paragraph[] {
  const { progress, outcome } = monitor;
  const claims = [
    progress && `Progress: ${describeProgress(progress)}`,
    outcome && `Reported outcome (unverified): ${describeOutcome(outcome)}`,
  ].filter(Boolean);
  return claims.length > 0 ? [outputOf(monitor, "claims", claims.join("\n"))] : [];
}

export function adviceOn(ending: Phase): string[] {
  if (ending.status === "running") return [];
  const { leftovers } = ending.exit;
  const advice = [
    ending.status === "stopped" && adviceOnStop(ending),
    ending.status === "down" && "It crashed five times in a row, and will not restart. Fix it, then start it again.",
    ending.status !== "stopped" &&
      ending.mayHaveLackedInput &&
      "It had no input. That matters only if it was meant to keep running: then create it with terminal: true.",
    leftovers && `It left ${plural(leftovers, "background process")} running, now stopped.`,
  ];
  return advice.filter((each) => typeof each === "string");
}

function adviceOnStop(ending: Extract<Ending, { status: "stopped" }>): string | undefined {
  if (ending.earlierEnding) return "It had ended already when its engine was lost, and its output with it.";
  switch (ending.by) {
    case "user":
    case "other-session":
      return `It was ${describeEnding(ending)}, so do not wait for it.`;
    case "crash":
    case "unattended":
      return "It is gone, and had not finished. Start it again if it is still needed.";
    case "expiry":
      return "onSignal lasts seven days. Create it again if it is still needed.";
    default:
      return undefined;
  }
}
