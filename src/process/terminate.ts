import { setTimeout as sleep } from "node:timers/promises";
import type { Exit } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { Latecomers } from "./latecomers.ts";
import { ParentsFirst } from "./parents-first.ts";
import type { ProcessRow } from "./row.ts";
import { send } from "./send.ts";
import { system } from "./system.ts";
import { membersOf, processTable, processTableWithRetries, whyNotListed } from "./table.ts";

const GRACE_MS = 5000;
/** SIGKILL is put off by this much for a process whose SIGTERM was delayed, and for the parent that waits for it. */
const EXTRA_GRACE_MS = 2000;
/** This long before SIGKILL nothing is spared any more, so that every process has had its SIGTERM. */
const LAST_CALL_MS = 500;
/** A process that is stuck in the kernel, or is another user's, outlasts even SIGKILL, and must not hang a stop. */
const GIVE_UP_MS = 2000;
const SHORTEST_PAUSE_MS = 2;
const LONGEST_PAUSE_MS = 100;

export interface Termination {
  /** How many processes there were at first. */
  found: number;
  neededSigkill: boolean;
  /** How many could not be ended. */
  survivors: number;
  /** Why it is not known that all have ended. */
  unconfirmed?: string;
}

/** Ends the command whose shell was `leader`: SIGTERM, then SIGKILL. Resolves once all its processes are gone. */
export async function terminate(leader: number, { hasTerminal = false } = {}): Promise<Termination> {
  let members: ProcessRow[];
  try {
    members = membersOf(await processTableWithRetries(), leader);
  } catch (error) {
    return terminateGroups([leader], error);
  }
  const shell = hasTerminal ? members.find(({ pid }) => pid === leader) : undefined;
  if (!shell || system.sigtermState(leader)?.action === "handle") return terminateMembers(leader, members);
  // When a terminal's shell ends, the kernel sends SIGHUP, which kills a server that is still saving. So the shell ends
  // last, and is suspended until then, lest it run its next command.
  send(leader, "SIGSTOP");
  return terminateMembers(leader, members, shell);
}

/** What a command's `Exit` says about how it was ended. */
export function exitFactsOf(termination: Termination | undefined): Exit {
  const { neededSigkill, survivors, unconfirmed } = termination ?? {};
  return {
    ...(neededSigkill && { neededSigkill }),
    ...(survivors && { survivors }),
    ...(unconfirmed && { unconfirmed }),
  };
}

/** Without a process table only whole groups can be reached, and a process that has left them cannot be found. */
export async function terminateGroups(groups: number[], listingError: unknown): Promise<Termination> {
  debug("processes could not be listed, so only the groups that are known are reached", listingError);
  let left = groups.filter((group) => group > 1 && send(-group, 0));
  const found = left.length;
  const waitUntilGone = async (limitMs: number): Promise<void> => {
    const deadline = performance.now() + limitMs;
    for (let pause = SHORTEST_PAUSE_MS; left.length > 0 && performance.now() < deadline; pause = longer(pause)) {
      await sleep(pause);
      left = left.filter((group) => send(-group, 0));
    }
  };
  for (const group of left) askToEnd(-group);
  await waitUntilGone(GRACE_MS);
  const neededSigkill = left.length > 0;
  for (const group of left) send(-group, "SIGKILL");
  await waitUntilGone(GIVE_UP_MS);
  return { found, neededSigkill, survivors: 0, unconfirmed: whyNotListed(listingError) };
}

async function terminateMembers(
  leader: number,
  first: ProcessRow[],
  suspendedShell?: ProcessRow,
): Promise<Termination> {
  const began = performance.now();
  const found = first.length;
  const parentsFirst = new ParentsFirst(first.filter((row) => row !== suspendedShell));
  const latecomers = new Latecomers(first);
  let members = first;
  let isShellSuspended = suspendedShell !== undefined;
  let killAt = GRACE_MS;
  let killedAt: number | undefined;
  let pause = SHORTEST_PAUSE_MS;
  while (members.length > 0) {
    const now = performance.now() - began;
    if (killedAt !== undefined && now >= killedAt + GIVE_UP_MS) break;
    const isLastCall = now >= killAt - LAST_CALL_MS;
    const due = [...parentsFirst.takeDue(members, now, isLastCall), ...latecomers.takeDue(members, now, isLastCall)];
    askAllToEnd(due, members);
    if (isShellSuspended && (isLastCall || !members.some((row) => row.pid !== leader && maySave(row)))) {
      isShellSuspended = false;
      askToEnd(leader);
    }
    if (parentsFirst.hasDelayed(members, now)) killAt = GRACE_MS + EXTRA_GRACE_MS;
    if (now >= killAt) {
      for (const group of groupsOf(members)) send(-group, "SIGKILL");
      killedAt ??= now;
    }
    // The children of a process that has just been signalled may be due as soon as it has ended.
    pause = due.length > 0 ? SHORTEST_PAUSE_MS : longer(pause);
    await sleep(pause);
    try {
      members = await listAgain(leader, members);
    } catch (error) {
      const rest = await terminateGroups([...groupsOf([...first, ...members])], error);
      return { ...rest, found, neededSigkill: rest.neededSigkill || killedAt !== undefined };
    }
  }
  return { found, neededSigkill: killedAt !== undefined, survivors: members.length };
}

/** A listing that fails does not hold up the stop of the `known` processes. It is an error only once those are gone. */
async function listAgain(leader: number, known: ProcessRow[]): Promise<ProcessRow[]> {
  try {
    return membersOf(await processTable(), leader, known);
  } catch (error) {
    debug("processes could not be listed during a stop", error);
    const living = known.filter(({ pid }) => send(pid, 0));
    return living.length > 0 ? living : membersOf(await processTableWithRetries(), leader, known);
  }
}

function maySave({ pid }: ProcessRow): boolean {
  const state = system.sigtermState(pid);
  return state === undefined || state.action === "handle";
}

/** A group that is due as a whole is signalled as one, which also reaches a child that was forked after the listing. */
function askAllToEnd(due: ProcessRow[], members: ProcessRow[]): void {
  const duePids = new Set(due.map(({ pid }) => pid));
  const wholeGroups = groupsOf(due);
  for (const { pid, group } of members) if (!duePids.has(pid)) wholeGroups.delete(group);
  for (const group of wholeGroups) askToEnd(-group);
  for (const { pid, group } of due) if (!wholeGroups.has(group)) askToEnd(pid);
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

function longer(pause: number): number {
  return Math.min(pause * 2, LONGEST_PAUSE_MS);
}
