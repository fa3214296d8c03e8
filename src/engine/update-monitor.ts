import type { Monitor } from "../monitors/monitor.ts";
import { asProgress } from "../monitors/records.ts";
import { tryToLookUpPorts } from "../monitors/serving.ts";
import { Pattern } from "../output/pattern.ts";
import type { MonitorChange } from "../protocol/calls.ts";
import { checkSizes } from "../state/limits.ts";
import type { Progress } from "../state/views.ts";
import type { Engine } from "./engine.ts";

/** Everything is checked before anything is changed, so that a refusal leaves the monitor as it was. */
export async function updateMonitor(
  engine: Engine,
  monitor: Monitor,
  change: MonitorChange,
  by: "agent" | "user",
): Promise<void> {
  const { keep, match, restartWith, ...given } = change;
  checkSizes(change);
  const onlyKeeps = keep !== undefined && Object.keys(change).length === 1;
  if (!onlyKeeps && !restartWith) monitor.requireRunning();
  const progress = checkProgress(given);
  const pattern = match === undefined ? undefined : checkMatch(monitor, match);
  const changesKeep = keep !== undefined && keep !== monitor.keep;
  if (changesKeep) checkKeep(engine, monitor, keep, restartWith !== undefined);

  if (restartWith) {
    await expectPortAgain(monitor);
    await engine.monitors.restart(monitor, restartWith, by, pattern);
  } else if (pattern) {
    monitor.setMatch(pattern);
  }
  if (!onlyKeeps && monitor.isRunning) monitor.observations.progressed(progress);
  if (!changesKeep) return;
  monitor.setKeep(keep);
  if (by === "user" && monitor.isRunning) monitor.outbox.remark(keep ? "kept" : "no-longer-kept");
}

/** A bash call could not be given `ready`. If it has turned out to be a server, a restart waits as if it had been. */
async function expectPortAgain(monitor: Monitor): Promise<void> {
  if (!monitor.spec.wasBashCall || monitor.spec.ready) return;
  await tryToLookUpPorts([monitor]);
  if (monitor.serving.ports.length > 0) monitor.spec = { ...monitor.spec, ready: { port: "any" } };
}

function checkProgress(given: Progress): Progress {
  // A model that must fill every field says "no total" with a zero.
  const current = given.current === 0 && given.total === 0 ? undefined : given.current;
  const progress = asProgress({ ...given, current, total: given.total || undefined });
  if (progress) return progress;
  throw new Error(`current ${given.current} and total ${given.total} must be numbers of 0 or more.`);
}

function checkMatch({ id, spec }: Monitor, match: string): Pattern {
  if (spec.kind === "herdr") throw new Error(`Monitor #${id} watches a Herdr pane, which has no lines to match.`);
  return new Pattern(match);
}

function checkKeep(engine: Engine, { id, owner, run }: Monitor, keep: boolean, isRestarted: boolean): void {
  if (!keep && !owner) throw new Error(`No Pi has monitor #${id}, so it stays kept. Stop or dismiss it instead.`);
  if (keep && run?.isChildOfPi && !isRestarted) {
    throw new Error(
      `Monitor #${id} began as a bash call, so it cannot outlive Pi until it is restarted. Restart it and then keep it, or give MonitorUpdate both restart and keep.`,
    );
  }
  if (keep) engine.keeper.prepare();
}
