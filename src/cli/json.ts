// What `--json` prints. Scripts rely on these names.
import type { LoopView, MonitorView, Snapshot } from "../state/views.ts";

export function sessionJson({ session, monitors, loops, wakes }: Snapshot): object {
  return {
    session: { id: session.id, name: session.name, cwd: session.cwd, enginePid: session.enginePid },
    monitors: monitors.map(monitorJson),
    loops: loops.map(loopJson),
    wakes: { held: wakes.hold?.cause, pending: wakes.pending.length },
  };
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
    muted: monitor.isMuted === true,
    needsYou: monitor.needsYou,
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
    needsYou: loop.needsYou,
    createdAt: iso(loop.createdAt),
    nextFireAt: iso(loop.nextFireAt),
    expiresAt: iso(loop.expiresAt),
    wakes: loop.cost.wakes,
    tokens: loop.cost.tokens,
  };
}

export function iso(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}

/** JSON leaves DEL and the C1 controls as they are, and a terminal acts on some of them. */
export function printJson(value: unknown): void {
  const text = JSON.stringify(value, (_, field) => field ?? null, 2);
  console.log(text.replace(/[\u007f-\u009f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`));
}
