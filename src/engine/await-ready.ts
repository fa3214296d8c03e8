import { monitorWake } from "../agent/monitor-wake.ts";
import { isGapLine } from "../diagnostics/long-stacks.ts";
import { LAST_LINES } from "../monitors/failure.ts";
import type { Monitor } from "../monitors/monitor.ts";
import type { ReadyAnswer } from "../monitors/ready-answer.ts";
import { LONGEST_TRACE_MS } from "../monitors/settling.ts";
import { SILENCE_AFTER_ERROR_MS } from "../monitors/start-errors.ts";
import { headOfRun } from "../output/tail.ts";
import type { Start } from "../protocol/calls.ts";
import type { Clock } from "../time/clock.ts";
import { Vigil } from "../time/vigil.ts";
import { excerptOf, SOURCE_BYTES, withoutRepeats } from "../wakes/excerpt.ts";
import { outputLinesIn } from "../wakes/section.ts";

const FIRST_LINES = 40;
const FIRST_LINES_BYTES = 32 * 1024;
/** How a summary of errors marks a gap, and an error that came more than once. */
const SUMMARY_MARK = /^ {2}(?:…$|\[the same )/;

/** Waits until a monitor is ready, has ended or is in trouble, and tells the agent so in place of a wake. */
export async function awaitReady(
  monitor: Monitor,
  limitMs: number,
  clock: Clock,
  signal: AbortSignal,
): Promise<ReadyAnswer> {
  const hasMatch = (): boolean => monitor.observations.hasHeard && monitor.outbox.hasLines;
  await waitUntil(monitor, hasMatch, limitMs, clock, signal);
  // The rest of the match's trace may be on its way, and so may the command's end or its readiness.
  if (hasMatch()) await waitUntil(monitor, () => false, Math.min(limitMs, LONGEST_TRACE_MS), clock, signal);
  await monitor.serving.tryToLookUpServerPorts();
  signal.throwIfAborted();
  const { outbox, phase, serving } = monitor;
  const view = monitor.view();
  if (phase.status !== "running") {
    const news = outbox.takeWake();
    news.batch.ending = phase;
    const wake = monitorWake(news);
    outbox.linesShown(outputLinesIn(wake.paragraphs), view.log.end);
    return { hasEnded: true, monitor: view, wake };
  }
  for (const kind of ["ready", "ready-failed", "start-error"] as const) outbox.withdrawNotice(kind);
  // The answer promises a wake, whoever has begun this run.
  if (serving.isStarting) serving.isAwaited = true;

  const problem = serving.startProblem;
  const errors = problem?.kind === "start-error" ? problem.cause.text : "";
  const errorLines = new Set(errors.split("\n"));
  const pending = outbox.pendingLines.without((line) => errorLines.has(line));
  const matches = serving.wasReady ? "" : pending.render(SOURCE_BYTES / 2);
  const picked = linesIn(errors, matches);
  const candidates = serving.wasReady
    ? headOfRun(view.log, FIRST_LINES, FIRST_LINES_BYTES)
    : monitor.lastLines(LAST_LINES);
  const allLines = excerptOf(candidates.join("\n"));
  // A trace is easier to read in one piece, so picked lines stand apart only if the last lines lack some of them.
  const inAllLines = new Set([...linesIn(allLines)].map((line) => line.trimEnd()));
  const linesHoldAll = [...picked].every((line) => !isPrinted(line) || inAllLines.has(line.trimEnd()));
  const lines = linesHoldAll ? allLines : excerptOf(candidates.filter((line) => !picked.has(line)).join("\n"));
  const shown = linesIn(errors, matches, lines);
  outbox.linesShown([...shown], view.log.end);
  monitor.markRead((line) => shown.has(line));
  const { lastStatus } = serving;
  const wanted = monitor.spec.ready;
  return {
    hasEnded: false,
    monitor: view,
    answeredAt: clock.now(),
    wanted,
    problem,
    lastStatus,
    matches,
    lines,
    linesHoldAll,
    hasPrinted: candidates.length > 0,
  };
}

/**
 * A script's wait for `ready`. No later wake could put it right, so a line that fits `match` ends it only when the
 * command has then fallen silent.
 */
export async function awaitStart(monitor: Monitor, limitMs: number, clock: Clock, signal: AbortSignal): Promise<Start> {
  const deadline = clock.awake() + limitMs;
  await waitUntil(monitor, () => monitor.observations.hasHeard, limitMs, clock, signal);
  while (!isSettled(monitor) && !signal.aborted && clock.awake() < deadline) {
    const logEnd = monitor.log.view().end;
    const hasPrinted = (): boolean => monitor.log.view().end > logEnd;
    await waitUntil(monitor, hasPrinted, Math.min(SILENCE_AFTER_ERROR_MS, deadline - clock.awake()), clock, signal);
    if (!hasPrinted()) break;
  }
  await monitor.serving.tryToLookUpServerPorts();
  return { monitor: monitor.view(), problem: monitor.serving.startProblem };
}

function isPrinted(line: string): boolean {
  return line !== "" && !isGapLine(line) && !SUMMARY_MARK.test(line);
}

/** Each line both with and without its count of repeats. */
function linesIn(...texts: string[]): Set<string> {
  return new Set(texts.flatMap((text) => text.split("\n")).flatMap((line) => [line, withoutRepeats(line)]));
}

/** It is ready, has ended, or has a problem that waiting will not solve. */
function isSettled({ run, serving, isRunning, isBetweenRuns }: Monitor): boolean {
  if (!isRunning) return !isBetweenRuns;
  // Between a run's end and the monitor's, there is no run.
  return run !== undefined && (!serving.isStarting || serving.startProblem !== undefined);
}

/** Any wait also ends once the monitor is settled. */
async function waitUntil(
  monitor: Monitor,
  isDone: () => boolean,
  limitMs: number,
  clock: Clock,
  signal: AbortSignal,
): Promise<void> {
  const vigil = new Vigil((listener) => monitor.onMove(listener), limitMs, clock, signal);
  while (!isSettled(monitor) && !isDone() && !signal.aborted && !vigil.isLate) await vigil.sleep();
  vigil.end();
}
