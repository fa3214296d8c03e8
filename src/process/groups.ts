// The commands that are running, kept on disk for whoever has to clean up after a killed engine.
import { existsSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { uptime } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Exit } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { hasCode } from "../system/errors.ts";
import { namesIn } from "../system/files.ts";
import type { ProcessRow } from "./row.ts";
import { send } from "./send.ts";
import { system } from "./system.ts";
import { membersOf, processTableWithRetries, whyNotListed } from "./table.ts";
import { exitFactsOf, type Termination, terminate, terminateGroups } from "./terminate.ts";

const MARK = /^group-(?<leader>\d+)-in-(?<namespace>\d+)-at-(?<start>\d+)(-by-(?<reaper>\d+))?$/;
/** A running engine touches its folder's files four times in this long. */
const TOUCH_TOLERANCE_MS = 60_000;
/** A reaper that seems to take longer has died, and its pid is another process's. */
const LONGEST_REAPING_MS = 9000;
const CLAIM_POLL_MS = 50;

interface Mark {
  path: string;
  leader: number;
  start: number;
  touchedAt: number;
  /** The pid of the process that is ending this group. */
  reaper?: number;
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
  const exits = new Map<number, Exit>();
  await Promise.all(
    marksIn(folder).map(async (listed) => {
      const mark = await claimMark(folder, listed);
      if (mark) exits.set(mark.leader, await reap(mark));
    }),
  );
  return exits;
}

/**
 * A new Pi and a new engine may reap one folder at the same time, and a command must get only one SIGTERM. So a reaper
 * adds its pid to the mark's name. Resolves with nothing once another has done the work.
 */
async function claimMark(folder: string, listed: Mark): Promise<Mark | undefined> {
  const deadline = performance.now() + LONGEST_REAPING_MS;
  for (;;) {
    const mark = marksIn(folder).find((each) => unclaimedPath(each) === unclaimedPath(listed));
    if (!mark) return undefined;
    if (mark.reaper !== undefined && system.isAlive(mark.reaper) && performance.now() < deadline) {
      await sleep(CLAIM_POLL_MS);
      continue;
    }
    const path = `${unclaimedPath(mark)}-by-${process.pid}`;
    try {
      renameSync(mark.path, path);
      return { ...mark, path };
    } catch (error) {
      if (!hasCode(error, "ENOENT")) throw error;
    }
  }
}

async function reap(mark: Mark): Promise<Exit> {
  const isFromThisBoot = mark.touchedAt > Date.now() - uptime() * 1000 - TOUCH_TOLERANCE_MS;
  let termination: Termination | undefined;
  if (mark.leader > 1 && isFromThisBoot) {
    const [listing] = await Promise.allSettled([processTableWithRetries()]);
    if (listing.status === "fulfilled") {
      if (isStillMarkedGroup(mark, listing.value)) termination = await terminate(mark.leader);
    } else if (Date.now() - mark.touchedAt < TOUCH_TOLERANCE_MS) {
      // The engine has only just died, which is too short a time for the number to have gone to another group.
      termination = await terminateGroups([mark.leader], listing.reason);
    } else if (send(-mark.leader, 0)) {
      // The group may be a stranger's by now, so the mark stays for a process that can list it.
      if (existsSync(mark.path)) renameSync(mark.path, unclaimedPath(mark));
      return { unconfirmed: whyNotListed(listing.reason) };
    }
  }
  rmSync(mark.path, { force: true });
  return exitFactsOf(termination);
}

function writeMark(path: string): void {
  writeFileSync(path, "", { mode: 0o600 });
}

/** Leaves out the marks from another pid namespace, whose numbers mean nothing here. */
function marksIn(folder: string): Mark[] {
  return namesIn(folder).flatMap((name) => {
    const { leader, namespace, start, reaper } = MARK.exec(name)?.groups ?? {};
    if (namespace === undefined || Number(namespace) !== system.pidNamespace()) return [];
    const path = join(folder, name);
    // A mark that another reaper has renamed just now is still there, and is listed under its new name next time.
    const touchedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return {
      path,
      leader: Number(leader),
      start: Number(start),
      touchedAt,
      reaper: reaper ? Number(reaper) : undefined,
    };
  });
}

function unclaimedPath({ path }: Mark): string {
  return path.replace(/-by-\d+$/, "");
}

function isStillMarkedGroup(mark: Mark, table: ProcessRow[]): boolean {
  const holder = table.find(({ pid }) => pid === mark.leader);
  if (holder) return holder.start <= mark.start && holder.start >= mark.start - system.startTolerance;
  // A number is not reused while its group has a member. So one that dates from the engine's lifetime proves it ours.
  const leastAgeMs = Date.now() - mark.touchedAt - TOUCH_TOLERANCE_MS;
  return membersOf(table, mark.leader).some(({ ageSeconds }) => ageSeconds * 1000 >= leastAgeMs);
}
