import { allTargets, type Target } from "../client/find.ts";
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
import type { MonitorView, Snapshot } from "../state/views.ts";
import { messageOf } from "../system/errors.ts";
import { oneLine } from "../text/text.ts";
import { iso, printJson, sessionJson } from "./json.ts";

export function printList(snapshot: Snapshot, asJson: boolean): void {
  if (snapshot.loopsProblem) console.error(`pi-monitors: ${oneLine(snapshot.loopsProblem, 1000)}`);
  if (asJson) {
    printJson(sessionJson(snapshot));
    return;
  }
  const rows = rowsOf(snapshot);
  if (rows.length > 0) console.log(rows.join("\n"));
  else console.error('There are no monitors or loops. "pi-monitors run -- COMMAND" starts one.');
  if (snapshot.wakes.hold) console.error(describeHold(snapshot.wakes.hold, snapshot.takenAt));
}

/** A session that cannot be read is reported, and hides none of the others. */
export async function printAll(look: (target: Target) => Promise<Snapshot>, asJson: boolean): Promise<void> {
  const read = (target: Target): Promise<Snapshot | undefined> =>
    look(target).catch((error) => {
      console.error(`pi-monitors: ${oneLine(target.project)}: ${oneLine(messageOf(error), 1000)}`);
      process.exitCode = 1;
      return undefined;
    });
  const targets = (await allTargets()).toSorted((a, b) => a.project.localeCompare(b.project));
  const snapshots = (await Promise.all(targets.map(read))).filter((snapshot) => snapshot !== undefined);
  if (asJson) return printJson({ sessions: snapshots.map(sessionJson) });
  for (const snapshot of snapshots) {
    const { session, wakes, loopsProblem, takenAt } = snapshot;
    const about = session.id === undefined ? "no Pi open" : oneLine(session.name ?? session.id);
    const rows = rowsOf(snapshot);
    if (rows.length === 0) rows.push("no monitors or loops");
    if (wakes.hold) rows.push(describeHold(wakes.hold, takenAt));
    if (loopsProblem) rows.push(oneLine(loopsProblem, 1000));
    console.log([`${oneLine(session.cwd, 1000)}  (${about})`, ...rows].join("\n  "));
  }
  if (targets.length === 0) console.error("No Pi session is open, and no monitor is kept.");
}

export async function printSessions(asJson: boolean): Promise<void> {
  const sessions = (await liveListings()).filter(({ isAttended }) => isAttended);
  if (asJson)
    return printJson(sessions.map(({ id, cwd, pid, openedAt }) => ({ id, cwd, pid, openedAt: iso(openedAt) })));
  for (const { id, pid, cwd } of sessions) console.log(`${oneLine(id)}  ${pid}  ${oneLine(cwd, 1000)}`);
  if (sessions.length === 0) console.error("No Pi session is open.");
}

function rowsOf({ monitors, loops, takenAt }: Snapshot): string[] {
  return [
    ...monitors
      .filter(({ isSuperseded }) => !isSuperseded)
      .map((monitor) => `monitor ${monitor.id}  ${monitor.name}  (${factsOf(monitor, takenAt)})${needOf(monitor)}`),
    ...loops.map((loop) => `loop ${loop.id}  ${loop.name}  (${describeLoop(loop, takenAt)})${needOf(loop)}`),
  ];
}

function needOf({ needsYou }: { needsYou?: string }): string {
  return needsYou ? `  needs you: it ${oneLine(needsYou, 1000)}` : "";
}

function factsOf(monitor: MonitorView, now: number): string {
  const { phase, ready, progress, outcome, log } = monitor;
  const facts = [
    describePhase(monitor, now),
    phase.status === "running" && ready?.isReached === false && "not ready yet",
    describePorts(monitor.ports),
    monitor.keep && "kept",
    monitor.isMuted && "muted",
    progress && describeProgress(progress),
    outcome && `reports ${describeOutcome(outcome)}`,
    ...logCaveats(log),
  ];
  return facts.filter(Boolean).join("; ");
}
