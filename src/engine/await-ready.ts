import { notReadyResult, readyResult, SHOWN_FIRST_LINES } from "../agent/monitor-ready.ts";
import { monitorWake } from "../agent/monitor-wake.ts";
import type { Monitor } from "../monitors/monitor.ts";
import { tryToLookUpPorts } from "../monitors/serving.ts";
import { headOfRun } from "../output/tail.ts";
import type { ReadyAnswer } from "../protocol/calls.ts";
import type { Clock } from "../time/clock.ts";
import { Vigil } from "../time/vigil.ts";

const FIRST_LINES_BYTES = 32 * 1024;

/** Waits until a monitor is ready or has ended, and tells the agent so in place of a wake. */
export async function awaitReady(
  monitor: Monitor,
  limitMs: number,
  clock: Clock,
  signal: AbortSignal,
): Promise<ReadyAnswer> {
  await whileStarting(monitor, limitMs, clock, signal);
  await tryToLookUpPorts([monitor]);
  signal.throwIfAborted();
  const { outbox, phase } = monitor;
  if (phase.status !== "running") {
    const wake = outbox.takeWake();
    wake.batch.ending = phase;
    const { text } = monitorWake(wake);
    outbox.reading.met(text.split("\n"), wake.monitor.log.end);
    return { hasEnded: true, text };
  }
  const failure = outbox.notices.find((notice) => notice.kind === "ready-failed");
  outbox.withdrawNotice("ready");
  outbox.withdrawNotice("ready-failed");
  const view = monitor.view();
  const lines = view.ready?.isReached
    ? headOfRun(view.log, SHOWN_FIRST_LINES, FIRST_LINES_BYTES)
    : monitor.lastLines(SHOWN_FIRST_LINES);
  const result = view.ready?.isReached
    ? readyResult(view, lines, clock.now())
    : notReadyResult(view, monitor.spec, lines, failure, clock.now());
  // The answer promises a wake, whoever has begun this run.
  if (monitor.serving.isStarting) monitor.serving.isAwaited = true;
  const shown = new Set(result.split("\n"));
  outbox.reading.met([...shown], view.log.end);
  monitor.markRead((line) => shown.has(line));
  return { hasEnded: false, text: result };
}

export async function whileStarting(
  monitor: Monitor,
  limitMs: number,
  clock: Clock,
  signal: AbortSignal,
): Promise<void> {
  // Between a run's end and the monitor's, there is no run.
  const isSettled = (): boolean => monitor.run !== undefined && !monitor.serving.isStarting;
  const hasEnded = (): boolean => !monitor.isRunning && !monitor.isBetweenRuns;
  const vigil = new Vigil((listener) => monitor.onMove(listener), limitMs, clock, signal);
  while (!isSettled() && !hasEnded() && !signal.aborted && !vigil.isLate) await vigil.sleep();
  vigil.end();
}
