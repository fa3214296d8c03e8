// The processes on Linux, read from /proc.
import { closeSync, openSync, readdirSync, readlinkSync, readSync } from "node:fs";
import { uptime } from "node:os";
import { setImmediate as nextTurn } from "node:timers/promises";
import { hasCode } from "../../system/errors.ts";
import type { ProcessRow } from "../row.ts";

/** USER_HZ, which is the same on every architecture that Node runs on. */
const TICKS_PER_SECOND = 100;
const FILES_PER_TURN = 64;
const MOST_LISTINGS = 5;

const buffer = Buffer.allocUnsafeSlow(4096);

/** Holds one descriptor at a time, and lets the event loop run between small batches. */
export async function readProc(): Promise<ProcessRow[]> {
  if (readlinkSync("/proc/self") !== String(process.pid)) {
    throw new Error("/proc belongs to another pid namespace, so its numbers are not ours.");
  }
  const pageBytes = pageSize();
  const now = uptime();
  const rows: ProcessRow[] = [];
  const seen = new Set<string>();
  // A process that is gone when its turn comes may have forked after the listing, so that calls for another.
  let hasAnyEnded = true;
  for (let listings = 0; hasAnyEnded && listings < MOST_LISTINGS; listings++) {
    hasAnyEnded = false;
    for (const name of readdirSync("/proc")) {
      if (!/^\d+$/.test(name) || seen.has(name)) continue;
      seen.add(name);
      const stat = readStat(Number(name));
      if (stat && !stat.isDead) {
        const { pid, parent, group, session, start, cpuSeconds } = stat;
        const ageSeconds = now - start / TICKS_PER_SECOND;
        rows.push({ pid, parent, group, session, start, ageSeconds, cpuSeconds, memoryBytes: stat.pages * pageBytes });
      } else {
        hasAnyEnded = true;
      }
      if (seen.size % FILES_PER_TURN === 0) await nextTurn();
    }
  }
  return rows;
}

interface Stat extends Omit<ProcessRow, "ageSeconds" | "memoryBytes"> {
  isDead: boolean;
  pages: number;
  /** The number of its controlling terminal's device, or 0 if it has none. */
  terminalDevice: number;
  cpuSecondsOfEndedChildren: number;
}

/** Returns nothing for a process that is gone, or hidden from this user. */
export function readStat(pid: number): Stat | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(`/proc/${pid}/stat`, "r");
    const size = readSync(descriptor, buffer);
    return size === 0 ? undefined : parseStat(pid, buffer.toString("latin1", 0, size));
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH", "EACCES", "EPERM")) return undefined;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function parseStat(pid: number, text: string): Stat {
  // The second field is the program's name, which can hold spaces and brackets. proc(5) numbers the fields from 1.
  const afterName = text.slice(text.lastIndexOf(")") + 2).split(" ");
  const field = (number: number): number => Number(afterName[number - 3]);
  const threads = field(20);
  return {
    pid,
    // A process whose first thread has ended shows as a zombie while its other threads run on.
    isDead: (afterName[0] === "Z" || afterName[0] === "X") && threads <= 1,
    parent: field(4),
    group: field(5),
    session: field(6),
    cpuSeconds: (field(14) + field(15)) / TICKS_PER_SECOND,
    terminalDevice: field(7),
    cpuSecondsOfEndedChildren: (field(16) + field(17)) / TICKS_PER_SECOND,
    start: field(22),
    pages: field(24),
  };
}

/** Node does not tell the size of a page, but this process's memory is known both in bytes and in pages. */
function pageSize(): number {
  const pages = readStat(process.pid)?.pages;
  return pages ? 2 ** Math.round(Math.log2(process.memoryUsage.rss() / pages)) : 0;
}
