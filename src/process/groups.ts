// The commands that are running, kept on disk for whoever has to clean up after a killed engine.
import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { uptime } from "node:os";
import { basename, dirname, join } from "node:path";
import type { Exit } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { namesIn } from "../system/files.ts";
import type { ProcessRow } from "./row.ts";
import { send } from "./send.ts";
import { system } from "./system.ts";
import { membersOf, processTableWithRetries, whyNotListed } from "./table.ts";
import { exitFactsOf, type Termination, terminate, terminateGroups } from "./terminate.ts";

const MARK = /^group-(?<leader>\d+)-in-(?<namespace>\d+)-at-(?<start>\d+)$/;
/** A running engine touches its folder's files four times in this long. */
const TOUCH_TOLERANCE_MS = 60_000;

interface Mark {
  path: string;
  leader: number;
  start: number;
  touchedAt: number;
}

/** The paths of the marks that this process has made and not yet taken back. */
const ownMarks = new Set<string>();

/**
 * Notes a new group in the name of an empty file, which needs no disk block. Returns how to take the note back.
 * Call it in the same turn as the spawn, while the number cannot yet be another process's.
 */
export function markGroup(folder: string, leader: number): () => void {
  let path: string | undefined;
  try {
    const start = system.startOfNewChild(leader);
    if (start === undefined) throw new Error(`There is no process ${leader}.`);
    path = join(folder, `group-${leader}-in-${system.pidNamespace()}-at-${start}`);
    ownMarks.add(path);
    writeMark(path);
  } catch (error) {
    debug("a command runs unmarked", error);
  }
  return () => {
    if (path === undefined) return;
    ownMarks.delete(path);
    rmSync(path, { force: true });
  };
}

/** Writes the marks of this process's running commands again, if a cleaner of temporary files has removed them. */
export function restoreMarks(folder: string): void {
  for (const path of ownMarks) {
    if (dirname(path) === folder && !existsSync(path)) writeMark(path);
  }
}

/**
 * Ends the groups that were marked in `folder` since this machine started, and nothing that only has their number.
 * Resolves with how that went for each leader.
 */
export async function reapGroups(folder: string): Promise<Map<number, Exit>> {
  const marks = namesIn(folder).flatMap((name) => readMark(join(folder, name)) ?? []);
  const exits = new Map<number, Exit>();
  if (marks.length === 0) return exits;
  const [listing] = await Promise.allSettled([processTableWithRetries()]);
  await Promise.all(marks.map(async (mark) => exits.set(mark.leader, await reap(mark, listing))));
  return exits;
}

async function reap(mark: Mark, listing: PromiseSettledResult<ProcessRow[]>): Promise<Exit> {
  const isFromThisBoot = mark.touchedAt > Date.now() - uptime() * 1000 - TOUCH_TOLERANCE_MS;
  let termination: Termination | undefined;
  if (mark.leader > 1 && isFromThisBoot) {
    if (listing.status === "fulfilled") {
      if (isStillMarkedGroup(mark, listing.value)) termination = await terminate(mark.leader);
    } else if (Date.now() - mark.touchedAt < TOUCH_TOLERANCE_MS) {
      // The engine has only just died, which is too short a time for the number to have gone to another group.
      termination = await terminateGroups([mark.leader], listing.reason);
    } else if (send(-mark.leader, 0)) {
      // The group may be a stranger's by now, so the mark stays for a process that can list it.
      return { unconfirmed: whyNotListed(listing.reason) };
    }
  }
  rmSync(mark.path, { force: true });
  return exitFactsOf(termination);
}

function writeMark(path: string): void {
  writeFileSync(path, "", { mode: 0o600 });
}

/** Returns nothing for any other file, and for a mark from another pid namespace. */
function readMark(path: string): Mark | undefined {
  const { leader, namespace, start } = MARK.exec(basename(path))?.groups ?? {};
  if (Number(namespace) !== system.pidNamespace()) return undefined;
  const touchedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  return touchedAt === undefined ? undefined : { path, leader: Number(leader), start: Number(start), touchedAt };
}

function isStillMarkedGroup(mark: Mark, table: ProcessRow[]): boolean {
  const holder = table.find(({ pid }) => pid === mark.leader);
  if (holder) return holder.start <= mark.start && holder.start >= mark.start - system.startTolerance;
  // A number is not reused while its group has a member. So one that dates from the engine's lifetime proves it ours.
  const leastAgeMs = Date.now() - mark.touchedAt - TOUCH_TOLERANCE_MS;
  return membersOf(table, mark.leader).some(({ ageSeconds }) => ageSeconds * 1000 >= leastAgeMs);
}
