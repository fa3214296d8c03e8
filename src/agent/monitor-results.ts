// What the tools that start and change monitors answer.
import { describeEnvironment, type RestartEnvironment } from "../monitors/environment.ts";
import type { ReadyAnswer, StillRunning } from "../monitors/ready-answer.ts";
import type { MonitorRequest } from "../monitors/spec.ts";
import type { Started, Updated } from "../monitors/supervisor.ts";
import { describeLackOfPty, describeLog, describePhase, monitorLabel } from "../state/describe.ts";
import type { MonitorView } from "../state/views.ts";
import { type OptionalParagraphs, paragraphsOf } from "./message.ts";
import { GAVE_WAY, notYours } from "./monitor-facts.ts";
import { readinessResult } from "./monitor-ready.ts";
import { type Result, resultOf } from "./result.ts";

const IS_KEPT = "It is kept: it runs on when this Pi ends.";

/** How a call's wait for `ready` has ended. `gaveWay`: the user has sent a message. */
export type ReadyWait = ReadyAnswer & { gaveWay?: boolean };

interface Caller {
  holder: string;
  isAttended: boolean;
}

export function startedResult(started: Started, request: MonitorRequest, caller: Caller, wait?: ReadyWait): Result {
  const { monitor, twinId, wasRunning } = started;
  if (wait?.hasEnded) {
    return endedResult(wait, [twinId && `Monitor #${twinId} is identical and still running, so it may have the port.`]);
  }
  if (monitor.phase.status === "error") return resultOf(`${monitorLabel(monitor)}: ${describePhase(monitor, 0)}`);
  if (wasRunning) {
    return withReadiness(`${monitorLabel(monitor)} is identical, kept and running, so nothing new was started.`, wait, [
      "It has its own prompts, and not these.",
      monitor.owner?.holder === caller.holder ? promiseToWake(monitor, wait) : notYours(monitor),
      describeLog(monitor.log),
    ]);
  }
  const twin = twinId && `Monitor #${twinId} is identical and still running.`;
  const result = withReadiness(`Monitor #${monitor.id} started: ${monitor.name}`, wait, [
    describeLackOfPty(monitor),
    monitor.kind === "herdr" && `The pane's status is ${monitor.outcome?.status} now.`,
    monitor.keep && IS_KEPT,
    promiseToWake(monitor, wait),
    !request.urgent && "Wakes wait until you have ended your turn.",
    !monitor.keep &&
      (monitor.kind === "watcher" || monitor.ready) &&
      "It runs until MonitorStop, or until this Pi closes.",
    !caller.isAttended && !request.onDone && "This is a print run, which waits only for monitors with onDone.",
    wait &&
      !request.match &&
      "Once it serves, an error that it only prints wakes no one. For that, set match with MonitorUpdate.",
    twin && `${twin} Stop one, unless you need both.`,
    describeLog(monitor.log),
  ]);
  return twin ? { ...result, summary: [...result.summary, twin] } : result;
}

interface Change {
  restart?: boolean;
  match?: string;
  /** The call had `keep: false` beside something else, which does not count. */
  ignoresKeep?: boolean;
}

export function updatedResult({ before, after, environment }: Updated, change: Change, wait?: ReadyWait): Result {
  const { restart, match } = change;
  if (wait?.hasEnded) return endedResult(wait, [environmentNotice(environment)]);
  if (restart && after.restarts <= before.restarts) {
    const state = `${monitorLabel(after)} was stopped or restarted by someone else meanwhile.`;
    return resultOf(state, ["MonitorList shows its state."]);
  }
  const state = restart ? `Monitor #${after.id} restarted: ${after.name}` : `Monitor #${after.id} is updated.`;
  return withReadiness(state, wait, [
    environmentNotice(environment),
    (restart || match !== undefined) && describeLackOfPty(after),
    (restart || match !== undefined) && promiseToWake(after, wait),
    match !== undefined && !restart && "The pattern applies to the lines that come from now on.",
    after.keep && !before.keep && IS_KEPT,
    before.keep && !after.keep && "It is no longer kept: it ends with this Pi.",
    after.keep && change.ignoresKeep && "It is still kept. Only a call that has nothing but keep: false changes that.",
  ]);
}

export function stoppedResult(id: string, monitor: MonitorView | undefined, now: number): Result {
  const state = monitor ? describePhase(monitor, now) : "it is not among this session's monitors any more";
  return resultOf(`Monitor #${id}: ${state}.`, ["No wake will come from it."]);
}

function withReadiness(
  state: string,
  wait: (ReadyWait & { hasEnded: false }) | undefined,
  rest: OptionalParagraphs,
): Result {
  if (!wait) return resultOf(state, rest);
  const { paragraphs, summary } = readinessResult(wait);
  return {
    paragraphs: paragraphsOf([state, wait.gaveWay && GAVE_WAY, ...paragraphs, ...rest]),
    summary: [state, ...summary],
  };
}

/** The answer is what would have woken the agent for that end. */
function endedResult({ wake }: ReadyWait & { hasEnded: true }, rest: OptionalParagraphs): Result {
  return resultOf(wake.title, [...wake.paragraphs, ...rest]);
}

function environmentNotice(environment: RestartEnvironment | undefined): string | undefined {
  return environment && !environment.isSessionsOwn ? describeEnvironment(environment, "this session") : undefined;
}

function promiseToWake({ wakesOn, isMuted }: MonitorView, wait: StillRunning | undefined): string {
  if (isMuted) return "The user has muted it, so its wakes wait. Use MonitorOutput if you need to know of it.";
  const isStarting = wait?.monitor.ready?.isReached === false && wait.problem?.kind !== "ready-failed";
  const causes = isStarting ? ["it is ready", ...wakesOn] : wakesOn;
  return `You will be woken when ${causes.join(", or when ")}. Do not poll: carry on, or end your turn.`;
}
