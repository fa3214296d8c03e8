import { type MonitorRequest, specOf } from "../monitors/spec.ts";
import type { Origin, Started } from "../monitors/supervisor.ts";
import type { Shell } from "../process/invocation.ts";
import type { Engine } from "./engine.ts";
import { startUnlessRunning } from "./kept-job.ts";
import { requireRoomInSession } from "./session-limits.ts";

/** Starts a monitor for the session that the engine belongs to or, if it is kept, for no one. */
export async function startMonitor(
  engine: Engine,
  request: MonitorRequest,
  spareShell: Shell,
  signal: AbortSignal,
): Promise<Started> {
  const { home } = engine.leases;
  if (!home && !request.keep) throw new Error("With no Pi open, only a kept monitor can be started. Add --keep.");
  const origin = { owner: home, cwd: home?.listing.cwd ?? engine.boot.project, shell: home?.shell ?? spareShell };
  const vouch = (): void => {
    signal.throwIfAborted();
    if (home?.leaving) throw new Error("The session is closing, so nothing was started.");
    requireRoomInSession(engine, home);
  };
  const started = request.keep
    ? await startKept(engine, request, origin, vouch)
    : await engine.monitors.start(request, origin, vouch);
  if (!signal.aborted || started.wasRunning) return started;
  const monitor = engine.monitor(started.monitor.id);
  await engine.monitors.stop(monitor, "agent");
  return { monitor: monitor.view() };
}

async function startKept(engine: Engine, request: MonitorRequest, origin: Origin, vouch: () => void): Promise<Started> {
  const spec = specOf(request, origin.cwd);
  engine.keeper.prepare();
  const outcome = await startUnlessRunning(engine, spec, () => engine.monitors.start(request, origin, vouch));
  return "twin" in outcome ? { monitor: outcome.twin, wasRunning: true } : outcome.started;
}
