// How a monitor passes from one session to another.
import type { Monitor } from "./monitor.ts";
import type { Owner } from "./owner.ts";

/** It goes with its Pi into that Pi's next session, as it is. */
export function takeAlong(monitor: Monitor, owner: Owner): void {
  monitor.startedIn = owner.sessionId;
  monitor.outbox.takeAlong(owner);
  if (monitor.isRunning) monitor.outbox.remark("taken-along");
}

/** A kept monitor's session has closed. */
export function orphan(monitor: Monitor, now: number): void {
  monitor.unattendedSince = now;
  monitor.outbox.moveTo(undefined);
}

/** A finished monitor that no session has goes to the one whose agent restarts it, as a new monitor would. */
export function adoptForRestart(monitor: Monitor, owner: Owner): void {
  monitor.unattendedSince = undefined;
  monitor.outbox.moveTo(owner);
}

/** Gives a kept monitor to the one of these sessions that should have it, if that is not its owner already. */
export function place(monitor: Monitor, sessions: Owner[]): void {
  const { outbox, owner } = monitor;
  if (owner && outbox.hasEndFor(owner.sessionId)) return;
  const addressee = sessions.find(({ sessionId }) => outbox.hasEndFor(sessionId));
  const { hasLooseLines } = outbox;
  const needsOwner = !owner && (monitor.isRunning || outbox.hasNote || hasLooseLines);
  const starter = sessions.find(({ sessionId }) => sessionId === monitor.startedIn);
  const next = addressee ?? (needsOwner ? (starter ?? sessions[0]) : undefined);
  if (!next) return;
  monitor.unattendedSince = undefined;
  outbox.adoptBy(next);
  if (monitor.isRunning) outbox.remark("adopted");
  // The note of its end may have gone ahead of its lines, which then need another.
  else if (hasLooseLines) outbox.remark("ended");
}
