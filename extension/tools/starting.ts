// The tool calls that can start a command, and then wait for it to be ready.
import { GAVE_WAY } from "../../src/agent/monitor-facts.ts";
import { endedEarlyResult, startedResult, updatedResult } from "../../src/agent/monitor-results.ts";
import type { ArgumentsOf, MONITOR_UPDATE } from "../../src/agent/tools.ts";
import { isKeptTwin, refuseTakenPort } from "../../src/client/taken-port.ts";
import type { MonitorRequest } from "../../src/monitors/spec.ts";
import type { ReadyAnswer } from "../../src/protocol/calls.ts";
import type { MonitorView } from "../../src/state/views.ts";
import { MINUTE } from "../../src/time/duration.ts";
import type { Session } from "../session.ts";
import type { Answer, Call } from "./define.ts";

const READY_WAIT_MS = MINUTE;

export async function startMonitor(session: Session, request: MonitorRequest, call: Call): Promise<Answer> {
  const { project, host } = session;
  const engine = (await session.engineForCommands()).call;
  // First, so that the user is not asked about a command that would be refused anyway.
  const spec = await engine.checkMonitor(request);
  if (request.command !== undefined) await session.permissions.allowCommand(request.command, call, spec.cwd);
  if (typeof spec.ready?.port === "number")
    await refuseTakenPort(project, spec.ready.port, (holder) => isKeptTwin(holder, request, spec));
  const started = await project.start(request, session.shell, call.signal);
  const { monitor } = started;
  if (call.signal?.aborted && !started.wasRunning) {
    await engine.stopMonitor(monitor.id);
    throw new Error("The call was aborted, so its command has been stopped.");
  }
  const ready = monitor.owner?.holder === host.holder ? await awaitReady(session, monitor, call) : undefined;
  const caller = { holder: host.holder, isAttended: session.isAttended };
  const text = ready?.hasEnded
    ? endedEarlyResult(started, ready.text)
    : startedResult(started, request, caller, ready?.text);
  return { text, details: { monitorId: monitor.id } };
}

export async function updateMonitor(
  session: Session,
  { monitorId, restart, ...change }: ArgumentsOf<typeof MONITOR_UPDATE>,
  call: Call,
): Promise<Answer> {
  const engine = await session.project.engineOf(monitorId);
  if (restart) {
    const { id, kind, command, cwd, ready } = await engine.awaitMonitor(monitorId, -1);
    if (kind !== "herdr") await session.permissions.allowCommand(command, call, cwd);
    if (ready?.port) await refuseTakenPort(session.project, ready.port, (holder) => holder.id === id);
    call.signal?.throwIfAborted();
  }
  const { before, after } = await engine.updateMonitor(monitorId, {
    ...change,
    restartWith: restart ? session.shell : undefined,
  });
  const ready = restart ? await awaitReady(session, after, call) : undefined;
  return { text: ready?.hasEnded ? [ready.text] : updatedResult(before, after, { ...change, restart }, ready?.text) };
}

async function awaitReady(
  { project, waits }: Session,
  { id, ready }: MonitorView,
  call: Call,
): Promise<ReadyAnswer | undefined> {
  if (!ready) return undefined;
  return waits.during(call, {
    project,
    monitorId: id,
    wait: (signal) => project.awaitReady(id, READY_WAIT_MS, signal),
    async giveWay() {
      const { hasEnded, text } = await project.awaitReady(id, 0, call.signal);
      return { hasEnded, text: `${GAVE_WAY}\n${text}` };
    },
  });
}
