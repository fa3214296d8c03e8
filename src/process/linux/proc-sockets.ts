// The listening sockets on Linux, read from /proc.
import { readdirSync, readlinkSync } from "node:fs";
import { open } from "node:fs/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { hasCode } from "../../system/errors.ts";
import type { PortListener } from "../row.ts";

const LISTEN = "0A";
const LINKS_PER_TURN = 256;

export async function listenersInProc(pids: number[] | "anyone"): Promise<PortListener[]> {
  if (pids === "anyone") return [...(await portsByInode()).values()].map((port) => ({ port }));
  const sockets = await socketsOf(pids);
  // The kernel walks its whole table of connections for each reading, and most commands have no socket at all.
  if (sockets.length === 0) return [];
  const ports = await portsByInode();
  return sockets.flatMap(({ pid, inode }) => {
    const port = ports.get(inode);
    return port === undefined ? [] : { pid, port };
  });
}

async function socketsOf(pids: number[]): Promise<{ pid: number; inode: string }[]> {
  const sockets: { pid: number; inode: string }[] = [];
  let links = 0;
  for (const pid of pids) {
    // The first three are its input and output, which are often sockets of ours.
    const descriptors = unlessGone(() => readdirSync(`/proc/${pid}/fd`))?.filter((name) => Number(name) > 2) ?? [];
    for (const descriptor of descriptors) {
      const target = unlessGone(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`));
      const inode = /^socket:\[(\d+)\]$/.exec(target ?? "")?.[1];
      if (inode !== undefined) sockets.push({ pid, inode });
      if (++links % LINKS_PER_TURN === 0) await nextTurn();
    }
  }
  return sockets;
}

async function portsByInode(): Promise<Map<string, number>> {
  const tables = await Promise.all(["/proc/net/tcp", "/proc/net/tcp6"].map(readListening));
  return new Map(tables.flat());
}

async function readListening(path: string): Promise<[inode: string, port: number][]> {
  // A kernel without IPv6 has no table for it.
  const file = await open(path).catch((error) => (hasCode(error, "ENOENT") ? undefined : Promise.reject(error)));
  const rows: [string, number][] = [];
  for await (const line of file?.readLines() ?? []) {
    const [, address = "", , state, , , , , , inode = ""] = line.trim().split(/\s+/);
    if (state === LISTEN) rows.push([inode, Number.parseInt(address.slice(address.indexOf(":") + 1), 16)]);
  }
  return rows;
}

/** Nothing, for a process or a descriptor that is gone, or hidden from this user. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH", "EACCES", "EPERM")) return undefined;
    throw error;
  }
}
