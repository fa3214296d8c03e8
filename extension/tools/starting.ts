// The tool calls that can start a command, and then wait for it to be ready.
import { type ReadyWait, startedResult, updatedResult } from "../../src/agent/monitor-results.ts";
import type { ArgumentsOf, MONITOR_UPDATE } from "../../src/agent/tools.ts";
import { refuseRestartOnTakenPort, refuseStartOnTakenPort } from "../../src/client/taken-port.ts";
import { describeTwin } from "../../src/client/twins.ts";
import type { MonitorRequest } from "../../src/monitors/spec.ts";
import type { Started } from "../../src/monitors/supervisor.ts";
import type { MonitorChange } from "../../src/protocol/calls.ts";
import { READY_WAIT_MS } from "../../src/state/limits.ts";
import type { MonitorView } from "../../src/state/views.ts";
import type { Session } from "../session.ts";
import { type Answer, type Call, monitorAnswer } from "./define.ts";

type UpdateArguments = Omit<ArgumentsOf<typeof MONITOR_UPDATE>, "monitorId">;

export async function startMonitor(session: Session, request: MonitorRequest, call: Call): Promise<Answer> {
  const { project } = session;
  const engine = (await session.engineForCommands()).call;
  // First, so that the user is not asked about a command that would be refused anyway.
  const spec = await engine.checkMonitor(request);
  if (request.command !== undefined) await session.permissions.allowCommand(request.command, call, spec.cwd);
  await refuseStartOnTakenPort(project, spec, request.keep === true);
  const started = await project.start(request, session.shell, call.signal);
  const { monitor } = started;
  if (call.signal?.aborted && !started.wasRunning) {
    await engine.stopMonitor(monitor.id);
    throw new Error("The call was aborted, so its command has been stopped.");
  }
  return answerStart(session, started, request, call);
}

async function answerStart(session: Session, started: Started, request: MonitorRequest, call: Call): Promise<Answer> {
  const { host } = session;
  const { monitor } = started;
  const wait = monitor.owner?.holder === host.holder ? await awaitReady(session, monitor, call) : undefined;
  const caller = { holder: host.holder, isAttended: session.isAttended };
  const answer = monitorAnswer(wait?.monitor ?? monitor, startedResult(started, request, caller, wait));
  return { ...answer, details: { monitorId: monitor.id } };
}

export function updateMonitor(session: Session, id: string, given: UpdateArguments, call: Call): Promise<Answer> {
  return session.project.holdingEngineOf(id, () => applyUpdate(session, id, given, call));
}

async function applyUpdate(session: Session, id: string, given: UpdateArguments, call: Call): Promise<Answer> {
  const { project } = session;
  const { restart } = given;
  const change = changeOf(given);
  if (restart) {
    const monitor = await (await project.engineOf(id)).awaitMonitor(id, -1);
    if (monitor.kind !== "herdr") await session.permissions.allowCommand(monitor.command, call, monitor.cwd);
    const { match = monitor.match, keep = monitor.keep } = change;
    await refuseRestartOnTakenPort(project, { ...monitor, match, keep });
    call.signal?.throwIfAborted();
  }
  const updated = await project.update(id, { ...change, restartWith: restart ? session.shell : undefined });
  if (updated.keptTwin) return answerStart(session, { monitor: updated.keptTwin, wasRunning: true }, {}, call);
  const wait = restart ? await awaitReady(session, updated.after, call) : undefined;
  const ignoresKeep = given.keep === false && change.keep === undefined;
  const result = updatedResult(updated, { restart, match: change.match, ignoresKeep }, wait);
  if (updated.twinId) result.paragraphs.push(describeTwin(updated.twinId));
  return monitorAnswer(wait?.monitor ?? updated.after, result);
}

/** A model that must fill every field sends zeros for no progress, and `keep: false` beside whatever it does want. */
function changeOf({ restart, match, current, total, message, keep }: UpdateArguments): MonitorChange {
  const progress = { current: current || total ? current : undefined, total: total || undefined, message };
  const asksForMore = restart || [match, ...Object.values(progress)].some((value) => value !== undefined);
  return { ...progress, match, keep: keep === false && asksForMore ? undefined : keep };
}

async function awaitReady(
  { project, waits }: Session,
  { id, ready }: MonitorView,
  call: Call,
): Promise<ReadyWait | undefined> {
  if (!ready) return undefined;
  return waits.during<ReadyWait>(call, {
    project,
    monitorId: id,
    wait: (signal) => project.awaitReady(id, READY_WAIT_MS, signal),
    giveWay: async () => ({ ...(await project.awaitReady(id, 0, call.signal)), gaveWay: true }),
  });
}
