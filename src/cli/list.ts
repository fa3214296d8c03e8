import type { Client } from "../engine/client.ts";
import { oneLine } from "../output/text.ts";
import { liveSessions } from "../sessions/registry.ts";
import {
  describeHold,
  describeLoop,
  describeOutcome,
  describePhase,
  describeProgress,
  logCaveats,
} from "../store/describe.ts";
import type { LoopView, MonitorView } from "../store/state.ts";

export async function printList(client: Client, asJson: boolean): Promise<void> {
  const { session, monitors, loops, wakes, loopsProblem, takenAt } = await client.call.snapshot();
  if (loopsProblem) console.error(`pi-monitors: ${oneLine(loopsProblem, 1000)}`);
  if (asJson) {
    const held = wakes.hold?.cause;
    return printJson({
      session,
      monitors: monitors.map(monitorJson),
      loops: loops.map(loopJson),
      wakes: { held, pending: wakes.pending.length },
    });
  }
  const rows = [
    ...monitors.map((monitor) => {
      const { id, name, progress, outcome, log } = monitor;
      const facts = [
        describePhase(monitor, takenAt),
        progress && describeProgress(progress),
        outcome && `reports ${describeOutcome(outcome)}`,
      ];
      return `monitor ${id}  ${name}  (${[...facts, ...logCaveats(log)].filter(Boolean).join("; ")})`;
    }),
    ...loops.map((loop) => `loop ${loop.id}  ${loop.name}  (${describeLoop(loop, takenAt)})`),
  ];
  if (rows.length > 0) console.log(rows.join("\n"));
  else console.error('There are no monitors or loops. "pi-monitors run -- COMMAND" starts one.');
  if (wakes.hold) console.error(`Wakes are held: ${describeHold(wakes.hold, takenAt)}.`);
}

export async function printSessions(asJson: boolean): Promise<void> {
  const sessions = (await liveSessions()).filter(({ isListed }) => isListed);
  if (asJson)
    return printJson(sessions.map(({ id, cwd, pid, openedAt }) => ({ id, cwd, pid, openedAt: iso(openedAt) })));
  for (const { id, pid, cwd } of sessions) console.log(`${oneLine(id)}  ${pid}  ${oneLine(cwd, 1000)}`);
  if (sessions.length === 0) console.error("No Pi session is open.");
}

function monitorJson({
  id,
  name,
  kind,
  command,
  cwd,
  phase,
  startedAt,
  lastOutputAt,
  restarts,
  progress,
  outcome,
  log,
  cost,
}: MonitorView): object {
  const ending = phase.status === "running" ? undefined : phase;
  return {
    ...{ id, status: phase.status, name, kind, command, cwd },
    pid: "pid" in phase ? phase.pid : undefined,
    exitCode: ending?.exit.code,
    signal: ending?.exit.signal,
    failure: ending?.exit.failure,
    stoppedBy: ending?.status === "stopped" ? ending.by : undefined,
    ...{
      restarts,
      progress,
      outcome,
      startedAt: iso(startedAt),
      endedAt: iso(ending?.endedAt),
      lastOutputAt: iso(lastOutputAt),
    },
    ...{ logPath: log.path, logBytes: log.end - log.start, droppedBytes: log.start, logError: log.error, ...cost },
  };
}

function loopJson(loop: LoopView): object {
  const { id, status, prompt, trigger, schedule, fireCount, maxFires, readOnly, check, state, pauseReason, cost } =
    loop;
  const times = { createdAt: iso(loop.createdAt), nextFireAt: iso(loop.nextFireAt), expiresAt: iso(loop.expiresAt) };
  return {
    id,
    status,
    prompt,
    trigger,
    schedule,
    fireCount,
    maxFires,
    readOnly,
    check,
    state,
    pauseReason,
    ...times,
    ...cost,
  };
}

function iso(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}

/** JSON leaves DEL and the C1 controls as they are, and a terminal acts on some of them. */
function printJson(value: unknown): void {
  const text = JSON.stringify(value, (_, field) => field ?? null, 2);
  console.log(text.replace(/[\u007f-\u009f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`));
}
