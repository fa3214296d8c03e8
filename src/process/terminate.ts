import { setTimeout as sleep } from "node:timers/promises";
import { debug } from "../system/debug.ts";
import { identityOf, type ProcessRow } from "./row.ts";
import { send } from "./send.ts";
import { membersOf, processTable, withDescendants } from "./table.ts";

const GRACE_MS = 5000;
/** How long a process that began during the stop may work for its parent, as in `trap 'docker compose down' TERM`. */
const CLEANUP_MS = 2500;
/** From here on nothing is spared, so that every process has its SIGTERM before SIGKILL comes. */
const LAST_CALL_MS = GRACE_MS - 500;
/** A process that is stuck in the kernel, or is another user's, outlasts even SIGKILL, and must not hang a stop. */
const GIVE_UP_MS = GRACE_MS + 2000;
const LONGEST_PAUSE_MS = 100;

export interface Termination {
  /** How many processes there were at first. */
  found: number;
  neededSigkill: boolean;
  /** How many could not be ended. */
  survivors: number;
}

/** Ends the command whose shell was `leader`: SIGTERM, then SIGKILL. Resolves once all its processes are gone. */
export async function terminate(leader: number): Promise<Termination> {
  let members = await listMembers(leader, []);
  const began = performance.now();
  const found = members.length;
  const latecomers = new Latecomers(members);
  let neededSigkill = false;
  // A signal to a group also reaches a child that was forked after the listing.
  for (const group of groupsOf(members)) askToEnd(-group);
  for (let pause = 2; members.length > 0; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    await sleep(pause);
    members = await listMembers(leader, members);
    const elapsed = performance.now() - began;
    for (const { pid } of latecomers.takeDue(members, elapsed)) askToEnd(pid);
    if (elapsed < GRACE_MS) continue;
    const hadTriedSigkill = neededSigkill;
    for (const group of groupsOf(members)) send(-group, "SIGKILL");
    neededSigkill ||= members.length > 0;
    if (hadTriedSigkill && elapsed >= GIVE_UP_MS) break;
  }
  return { found, neededSigkill, survivors: members.length };
}

/** Decides when a process that began during the stop gets SIGTERM. Only once, as many take a second for "quit now". */
class Latecomers {
  private readonly signalled: Set<string>;
  private readonly firstSeenAt = new Map<string, number>();

  constructor(first: ProcessRow[]) {
    this.signalled = new Set(first.map(identityOf));
  }

  /** One whose parent lives may be cleaning up for it, and has some time. Nothing waits for one whose parent is gone. */
  takeDue(members: ProcessRow[], elapsed: number): ProcessRow[] {
    const pids = new Set(members.map(({ pid }) => pid));
    const waiting = members.filter((row) => !this.signalled.has(identityOf(row)));
    const overdue: ProcessRow[] = [];
    for (const row of waiting) {
      const seenAt = this.firstSeenAt.get(identityOf(row)) ?? elapsed;
      this.firstSeenAt.set(identityOf(row), seenAt);
      if (!pids.has(row.parent) || elapsed >= Math.min(seenAt + CLEANUP_MS, LAST_CALL_MS)) overdue.push(row);
    }
    const due = withDescendants(waiting, overdue);
    for (const row of due) this.signalled.add(identityOf(row));
    return due;
  }
}

function askToEnd(pid: number): void {
  send(pid, "SIGTERM");
  // A stopped process cannot act on SIGTERM.
  send(pid, "SIGCONT");
}

/** To `kill`, the groups 0 and 1 would mean our own group and every process. */
function groupsOf(members: ProcessRow[]): Set<number> {
  return new Set(members.map(({ group }) => group).filter((group) => group > 1));
}

async function listMembers(leader: number, known: ProcessRow[]): Promise<ProcessRow[]> {
  try {
    return membersOf(await processTable(), leader, known);
  } catch (error) {
    debug("processes could not be listed, so only the groups that are known are reached", error);
    if (known.length > 0) return known.filter(({ group }) => group > 1 && send(-group, 0));
    const unknown = { parent: 0, start: 0, ageSeconds: 0, cpuSeconds: 0, memoryBytes: 0 };
    return send(-leader, 0) ? [{ ...unknown, pid: leader, group: leader, session: leader }] : [];
  }
}
