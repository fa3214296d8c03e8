import type { Project } from "../client/project.ts";
import { liveListings } from "../registry/listings.ts";
import {
  describeHold,
  describeLoop,
  describeOutcome,
  describePhase,
  describePorts,
  describeProgress,
  logCaveats,
} from "../state/describe.ts";
import type { LoopView, MonitorView } from "../state/views.ts";
import { oneLine } from "../text/text.ts";

export async function printList(project: Project, asJson: boolean): Promise<void> {
  const { session, monitors, loops, wakes, loopsProblem, takenAt } = await project.snapshot();
  if (loopsProblem) console.error(`pi-monitors: ${oneLine(loopsProblem, 1000)}`);
  if (asJson) {
    const held = wakes.hold?.cause;
    return printJson({
      session: { id: session.id, cwd: session.cwd, enginePid: session.enginePid },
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
        describePorts(monitor.ports),
        monitor.keep && "kept",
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
  const sessions = (await liveListings()).filter(({ isAttended }) => isAttended);
  if (asJson)
    return printJson(sessions.map(({ id, cwd, pid, openedAt }) => ({ id, cwd, pid, openedAt: iso(openedAt) })));
  for (const { id, pid, cwd } of sessions) console.log(`${oneLine(id)}  ${pid}  ${oneLine(cwd, 1000)}`);
  if (sessions.length === 0) console.error("No Pi session is open.");
}

function monitorJson(monitor: MonitorView): object {
  const { phase, log, cost } = monitor;
  const ending = phase.status === "running" ? undefined : phase;
  return {
    id: monitor.id,
    status: phase.status,
    name: monitor.name,
    kind: monitor.kind,
    command: monitor.command,
    cwd: monitor.cwd,
    keep: monitor.keep,
    waitingForInput: monitor.isWaitingForInput === true,
    ports: monitor.ports ?? [],
    pid: "pid" in phase ? phase.pid : undefined,
    exitCode: ending?.exit.code,
    signal: ending?.exit.signal,
    failure: ending?.exit.failure,
    stoppedBy: ending?.status === "stopped" ? ending.by : undefined,
    restarts: monitor.restarts,
    progress: monitor.progress,
    outcome: monitor.outcome,
    startedAt: iso(monitor.startedAt),
    endedAt: iso(ending?.endedAt),
    lastOutputAt: iso(monitor.lastOutputAt),
    logPath: log.path,
    logBytes: log.end - log.start,
    droppedBytes: log.start,
    logError: log.error,
    wakes: cost.wakes,
    tokens: cost.tokens,
  };
}

function loopJson(loop: LoopView): object {
  return {
    id: loop.id,
    status: loop.status,
    prompt: loop.prompt,
    trigger: loop.trigger,
    schedule: loop.schedule,
    fireCount: loop.fireCount,
    maxFires: loop.maxFires,
    readOnly: loop.readOnly,
    check: loop.check,
    state: loop.state,
    pauseReason: loop.pauseReason,
    createdAt: iso(loop.createdAt),
    nextFireAt: iso(loop.nextFireAt),
    expiresAt: iso(loop.expiresAt),
    wakes: loop.cost.wakes,
    tokens: loop.cost.tokens,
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
