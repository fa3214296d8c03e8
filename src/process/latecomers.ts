import { identityOf, type ProcessRow } from "./row.ts";
import { withDescendants } from "./table.ts";

/** How long a process that began during the stop may work for its parent, as in `trap 'docker compose down' TERM`. */
const CLEANUP_MS = 2500;

/** Decides when a process that began during a stop gets SIGTERM. Times are milliseconds since the stop began. */
export class Latecomers {
  /** The processes that were there at first, and those that have had their signal. */
  private readonly settled: Set<string>;
  private readonly firstSeenAt = new Map<string, number>();

  constructor(first: ProcessRow[]) {
    this.settled = new Set(first.map(identityOf));
  }

  /** A process whose parent lives may be cleaning up for it, and has some time. An orphan is due at once. */
  takeDue(living: ProcessRow[], now: number, isLastCall: boolean): ProcessRow[] {
    const pids = new Set(living.map(({ pid }) => pid));
    const waiting = living.filter((row) => !this.settled.has(identityOf(row)));
    const overdue: ProcessRow[] = [];
    for (const row of waiting) {
      const seenAt = this.firstSeenAt.get(identityOf(row)) ?? now;
      this.firstSeenAt.set(identityOf(row), seenAt);
      if (isLastCall || !pids.has(row.parent) || now >= seenAt + CLEANUP_MS) overdue.push(row);
    }
    const due = withDescendants(waiting, overdue);
    for (const row of due) this.settled.add(identityOf(row));
    return due;
  }
}
