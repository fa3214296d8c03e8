import { adoptForRestart } from "../monitors/custody.ts";
import type { RestartEnvironment } from "../monitors/environment.ts";
import type { Monitor } from "../monitors/monitor.ts";
import type { Owner } from "../monitors/owner.ts";
import type { Outsider } from "../monitors/spec.ts";
import type { Pattern } from "../output/pattern.ts";
import type { Shell } from "../process/invocation.ts";
import type { Engine } from "./engine.ts";
import { startUnlessRunning } from "./kept-job.ts";
import { requireRoomInSession } from "./session-limits.ts";

interface RestartRequest {
  spareShell: Shell;
  by?: Outsider | "agent";
  /** The session whose agent asks. It gets the monitor, if no session has that. */
  session?: Owner;
  /** The pattern of the new run, and whether that will be kept, if the same call changes them. */
  match?: Pattern;
  keep?: boolean;
}

/**
 * Resolves with the environment of the new run. Resolves with nothing if a kept monitor is doing the job of this
 * finished one already, or if someone else has stopped or restarted it meanwhile.
 */
export async function restartMonitor(
  engine: Engine,
  monitor: Monitor,
  { spareShell, by, session, match, keep = monitor.keep }: RestartRequest,
): Promise<RestartEnvironment | undefined> {
  function restart(): Promise<RestartEnvironment | undefined> {
    // This throws if the monitor has been removed during the wait for the lock.
    engine.monitor(monitor.id);
    if (!monitor.isRunning) requireRoomInSession(engine, monitor.owner ?? session);
    if (session && !monitor.owner) adoptForRestart(monitor, session);
    return engine.monitors.restart(monitor, spareShell, by, match);
  }
  if (monitor.isRunning || monitor.isBetweenRuns || !keep) return restart();
  const spec = { ...monitor.spec, match: match?.source ?? monitor.spec.match };
  const outcome = await startUnlessRunning(engine, spec, restart);
  return "twin" in outcome ? undefined : outcome.started;
}
