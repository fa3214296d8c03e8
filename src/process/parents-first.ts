// Decides when each process that was running at the start of a stop gets SIGTERM. A parent such as npm passes the signal
// on, and many servers take a second one for "quit without saving". No system tells whether a process has had a signal,
// so a child is left alone for a while if it may have had one.
import { identityOf, type ProcessRow } from "./row.ts";
import { system } from "./system.ts";
import type { SigtermState } from "./system-interface.ts";

/** How long a process that may have had SIGTERM from its parent has to act on that, before it gets ours. */
const ACTING_MS = 4500;
/** How long a parent has to pass the signal on. A child that has slept through this time gets ours. */
const FORWARDING_MS = 3000;
/** A process with no handler would be dead if it had had the signal, and a shell runs no trap until such a child ends. */
const NO_HANDLER_MS = 250;

interface Member {
  row: ProcessRow;
  /** As it was before any signal was sent. Absent where the system does not tell. */
  state: SigtermState | undefined;
  parent?: Member;
  signalledAt?: number;
}

/** Times are milliseconds since the stop began. */
export class ParentsFirst {
  private readonly members = new Map<string, Member>();

  constructor(rows: ProcessRow[]) {
    const byPid = new Map<number, Member>(rows.map((row) => [row.pid, { row, state: system.sigtermState(row.pid) }]));
    for (const member of byPid.values()) {
      member.parent = byPid.get(member.row.parent);
      this.members.set(identityOf(member.row), member);
    }
  }

  /** Returns those of the `living` that are to get SIGTERM now. Each is returned only once. */
  takeDue(living: ProcessRow[], now: number, isLastCall: boolean): ProcessRow[] {
    const alive = this.among(living);
    const waiting = [...alive].filter(({ signalledAt }) => signalledAt === undefined);
    const due = waiting.filter((member) => isLastCall || now >= dueAt(member, alive));
    for (const member of due) member.signalledAt = now;
    return due.map(({ row }) => row);
  }

  /** Whether any of the `living` has had to wait seconds for its SIGTERM, or has been waiting that long by `now`. */
  hasDelayed(living: ProcessRow[], now: number): boolean {
    return [...this.among(living)].some(({ signalledAt = now }) => signalledAt >= FORWARDING_MS);
  }

  private among(rows: ProcessRow[]): Set<Member> {
    return new Set(rows.flatMap((row) => this.members.get(identityOf(row)) ?? []));
  }
}

function dueAt(member: Member, alive: Set<Member>): number {
  const ancestors = ancestorsOf(member).filter(({ state }) => state?.action !== "ignore");
  const living = ancestors.filter((ancestor) => alive.has(ancestor));
  if (living.some(({ signalledAt }) => signalledAt === undefined)) return Number.POSITIVE_INFINITY;
  const since = Math.max(0, ...ancestors.map(({ signalledAt }) => signalledAt ?? 0));
  if (living.length === 0) return mayHaveHadSigterm(member, ancestors) ? since + ACTING_MS : 0;
  const mayHaveHandler = member.state === undefined || member.state.action === "handle";
  if (!mayHaveHandler) return since + NO_HANDLER_MS;
  return since + (hasSleptThroughout(member) ? FORWARDING_MS : ACTING_MS);
}

/** Whether an ancestor may have passed the signal on before it ended, as `trap 'kill $child' TERM` does. */
function mayHaveHadSigterm(member: Member, ancestors: Member[]): boolean {
  const { row, state, parent } = member;
  if (state?.action !== "handle") return false;
  // A program signals its own child, or a group that it has made. A shell also signals its own group, with `kill 0`.
  const couldReach = (ancestor: Member): boolean =>
    ancestor === parent || ancestor.row.group !== row.group || ancestor.state?.isShell === true;
  if (!ancestors.some((ancestor) => ancestor.state?.action === "handle" && couldReach(ancestor))) return false;
  return !hasSleptThroughout(member);
}

/** A signal wakes a process, so one that has slept through the whole stop has had none. */
function hasSleptThroughout({ row, state }: Member): boolean {
  return state?.sleeps !== undefined && state.sleeps === system.sigtermState(row.pid)?.sleeps;
}

function ancestorsOf(member: Member): Member[] {
  const ancestors = new Set<Member>();
  // The table is not read in one instant, so a reused pid could make a circle.
  for (let next = member.parent; next && next !== member && !ancestors.has(next); next = next.parent)
    ancestors.add(next);
  return [...ancestors];
}
