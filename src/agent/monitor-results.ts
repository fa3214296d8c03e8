// What the tools that start and change monitors answer.
import type { MonitorRequest } from "../monitors/spec.ts";
import type { Started } from "../monitors/supervisor.ts";
import { describeLackOfPty, describeLog, describePhase, describeProgress, monitorLabel } from "../state/describe.ts";
import type { MonitorView } from "../state/views.ts";
import { notYours } from "./monitor-facts.ts";

/** Lines, of which those that do not apply are false or undefined. */
export type Lines = (string | false | undefined)[];

interface Caller {
  holder: string;
  isAttended: boolean;
}

export function startedResult(
  { monitor, twinId, wasRunning }: Started,
  request: MonitorRequest,
  caller: Caller,
  readiness?: string,
): Lines {
  if (monitor.phase.status === "error") return [`${monitorLabel(monitor)}: ${describePhase(monitor, 0)}`];
  const wakes = promiseToWake(monitor);
  if (wasRunning) {
    return [
      `${monitorLabel(monitor)} is identical, kept and running, so nothing new was started.`,
      "It has its own prompts, and not these.",
      readiness,
      monitor.owner?.holder === caller.holder ? wakes : notYours(monitor),
      describeLog(monitor.log),
    ];
  }
  return [
    `Monitor #${monitor.id} started: ${monitor.name}`,
    readiness,
    describeLackOfPty(monitor),
    monitor.kind === "herdr" && `The pane's status is ${monitor.outcome?.status} now.`,
    monitor.keep && "It is kept: it runs on when this Pi ends.",
    wakes,
    !caller.isAttended && !request.onDone && "This is a print run, which waits only for monitors with onDone.",
    readiness && !request.match && "An error that it only prints wakes no one. For that, set match with MonitorUpdate.",
    twinId && `Monitor #${twinId} is identical and still running.\nStop one, unless you need both.`,
    describeLog(monitor.log),
  ];
}

/** `wake` is what would have woken the agent for its end. */
export function endedEarlyResult({ twinId }: Started, wake: string): Lines {
  return [wake, twinId && `Monitor #${twinId} is identical and still running, so it may have the port.`];
}

export function updatedResult(
  before: MonitorView,
  after: MonitorView,
  { restart, match }: { restart?: boolean; match?: string },
  readiness?: string,
): Lines {
  const isRestarted = after.restarts > before.restarts;
  if (restart && !isRestarted)
    return [
      `${monitorLabel(after)} was stopped or restarted by someone else meanwhile.`,
      "MonitorList shows its state.",
    ];
  const progress = describeProgress(after.progress ?? {});
  return [
    restart
      ? `Monitor #${after.id} restarted: ${after.name}`
      : `Monitor #${after.id} is updated${progress ? `: ${progress}` : ""}.`,
    readiness,
    (restart || match !== undefined) && describeLackOfPty(after),
    (restart || match !== undefined) && promiseToWake(after),
    match !== undefined && !restart && "The pattern applies to the lines that come from now on.",
    after.keep && !before.keep && "It is kept: it runs on when this Pi ends.",
    before.keep && !after.keep && "It is no longer kept: it ends with this Pi.",
  ];
}

export function stoppedResult(id: string, monitor: MonitorView | undefined, now: number): Lines {
  const state = monitor ? describePhase(monitor, now) : "it is not among this session's monitors any more";
  return [`Monitor #${id}: ${state}.`, "No wake will come from it."];
}

function promiseToWake({ wakesOn, isMuted }: MonitorView): string {
  if (isMuted) return "The user has muted it, so its wakes wait. Use MonitorOutput if you need to know of it.";
  return `You will be woken when ${wakesOn.join(", or when ")}. Do not poll: carry on, or end your turn.`;
}
