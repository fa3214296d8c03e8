// What the tools that start and change monitors answer.
import type { MonitorRequest } from "../monitors/spec.ts";
import type { Started } from "../monitors/supervisor.ts";
import { describeLog, describePhase, describeProgress, monitorLabel } from "../state/describe.ts";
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
): Lines {
  if (monitor.phase.status === "error") return [`${monitorLabel(monitor)}: ${describePhase(monitor, 0)}`];
  const wakes = `You will be woken when ${monitor.wakesOn.join(", or when ")}. Do not poll: carry on, or end your turn.`;
  if (wasRunning) {
    return [
      `${monitorLabel(monitor)} is identical, kept and running, so nothing new was started. It has its own prompts, and not these.`,
      monitor.owner?.holder === caller.holder ? wakes : notYours(monitor),
      describeLog(monitor.log),
    ];
  }
  return [
    `Monitor #${monitor.id} started: ${monitor.name}`,
    monitor.kind === "herdr" && `The pane's status is ${monitor.outcome?.status} now.`,
    monitor.keep && "It is kept: it runs on when this Pi ends.",
    wakes,
    !caller.isAttended && !request.onDone && "This is a print run, which waits only for monitors with onDone.",
    twinId && `Monitor #${twinId} is identical and still running. Stop one, unless you need both.`,
    describeLog(monitor.log),
  ];
}

export function updatedResult(before: MonitorView, after: MonitorView): Lines {
  return [
    `Monitor #${after.id} is updated: ${describeProgress(after.progress ?? {}) || "it counts as active"}.`,
    after.keep && !before.keep && "It is kept: it runs on when this Pi ends.",
    before.keep && !after.keep && "It is no longer kept: it ends with this Pi.",
  ];
}

export function stoppedResult(id: string, monitor: MonitorView | undefined, now: number): Lines {
  const state = monitor ? describePhase(monitor, now) : "it is not among this session's monitors any more";
  return [`Monitor #${id}: ${state}. No wake will come from it.`];
}

export function typedResult(id: string): Lines {
  return [
    `Sent to monitor #${id}. To read the answer, use MonitorOutput with wait, and a match that earlier output does not fit.`,
  ];
}
