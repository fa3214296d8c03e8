import type { RestartEnvironment } from "../monitors/environment.ts";
import type { Monitor } from "../monitors/monitor.ts";
import type { Owner } from "../monitors/owner.ts";
import { asProgress } from "../monitors/records.ts";
import { Pattern } from "../output/pattern.ts";
import type { MonitorChange } from "../protocol/calls.ts";
import { checkSizes } from "../state/limits.ts";
import type { Progress } from "../state/views.ts";
import type { Engine } from "./engine.ts";
import { restartMonitor } from "./restart-monitor.ts";

/**
 * Everything is checked before anything is changed, so that a refusal leaves the monitor as it was. `session` is the
 * one whose agent asks, and is absent for the user.
 */
export async function updateMonitor(
  engine: Engine,
  monitor: Monitor,
  change: MonitorChange,
  session: Owner | undefined,
): Promise<RestartEnvironment | undefined> {
  const { keep, match, restartWith, ...given } = change;
  const by = session ? "agent" : "user";
  checkSizes(change);
  const onlyKeeps = keep !== undefined && Object.keys(change).length === 1;
  if (!onlyKeeps && !restartWith) monitor.requireRunning();
  const progress = checkProgress(given);
  const pattern = match === undefined ? undefined : checkMatch(monitor, match);
  const changesKeep = keep !== undefined && keep !== monitor.keep;
  if (changesKeep) checkKeep(engine, monitor, keep, restartWith !== undefined);

  const environment =
    restartWith &&
    (await restartMonitor(engine, monitor, { spareShell: restartWith, by, session, match: pattern, keep }));
  // The other changes were meant for a run that has not come about.
  if (restartWith && !environment && !monitor.isRunning && !monitor.isBetweenRuns) return undefined;
  if (pattern && !restartWith) monitor.setMatch(pattern);
  if (!onlyKeeps && monitor.isRunning) monitor.observations.progressed(progress);
  if (changesKeep) monitor.setKeep(keep);
  if (changesKeep && by === "user" && monitor.isRunning) monitor.outbox.remark(keep ? "kept" : "no-longer-kept");
  return environment;
}

function checkProgress(given: Progress): Progress {
  const progress = asProgress(given);
  if (progress) return progress;
  throw new Error(`current ${given.current} and total ${given.total} must be numbers of 0 or more.`);
}

function checkMatch({ id, spec }: Monitor, match: string): Pattern {
  if (spec.kind === "herdr") throw new Error(`Monitor #${id} watches a Herdr pane, which has no lines to match.`);
  return new Pattern(match);
}

function checkKeep(engine: Engine, monitor: Monitor, keep: boolean, isRestarted: boolean): void {
  const { id, owner, run, spec } = monitor;
  if (keep && spec.isPrivate) {
    throw new Error(`Monitor #${id} was typed after !!, so it cannot be kept. Start it with pi-monitors run --keep.`);
  }
  if (!keep && !owner) throw new Error(`No Pi has monitor #${id}, so it stays kept. Stop or dismiss it instead.`);
  if (keep && run?.isChildOfPi && !isRestarted) {
    throw new Error(
      `Monitor #${id} began as a bash call, so it cannot outlive Pi until it is restarted. Restart it and then keep it, or give MonitorUpdate both restart and keep.`,
    );
  }
  if (keep) engine.keeper.prepare();
}
