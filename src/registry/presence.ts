// Whether the process that left a file is still there. A pid alone cannot tell: it is reused, and means nothing in
// another pid namespace or on another machine that shares the home folder.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { hostname } from "node:os";
import { pidNamespace } from "../process/groups.ts";
import { readStat } from "../process/procfs.ts";
import { send } from "../process/terminate.ts";
import { hasCode } from "../system/errors.ts";
import { MINUTE, SECOND } from "../time/duration.ts";

/** How often a process touches the files that speak for it. */
export const HEARTBEAT_MS = 5 * SECOND;
const STALE_MS = MINUTE;
const BOOT_ID = "/proc/sys/kernel/random/boot_id";
const IS_LINUX = process.platform === "linux";

export interface Presence {
  /** A socket on which it listens for as long as it lives. */
  door: string;
  pid: number;
  /** The machine, boot and pid namespace in which `pid` means something. */
  place: string;
}

export function ownPresence(door: string): Presence {
  return { door, pid: process.pid, place: ownPlace() };
}

/** `touchedAt` is when it last touched its file. That counts only where its door cannot be seen from here. */
export async function isPresent(presence: Presence, touchedAt: number): Promise<boolean> {
  const error = await tryDoor(presence.door);
  if (!error || hasCode(error, "EAGAIN")) return true;
  if (hasCode(error, "ECONNREFUSED")) return false;
  // The door lies in a temporary folder that has been cleaned, or that is not ours.
  const isFresh = Date.now() - touchedAt < STALE_MS;
  return isFresh && (!isHere(presence) || exists(presence.pid));
}

/** Whether its pid means the same process to us. */
export function isHere({ place }: Presence): boolean {
  return place === ownPlace();
}

function tryDoor(path: string): Promise<Error | undefined> {
  return new Promise((settle) => {
    const socket = connect(path, () => {
      socket.destroy();
      settle(undefined);
    });
    socket.on("error", settle);
  });
}

/** A signal reaches a zombie too, and in a container nothing may ever reap one. */
function exists(pid: number): boolean {
  return IS_LINUX ? readStat(pid)?.isDead === false : send(pid, 0);
}

function ownPlace(): string {
  const boot = existsSync(BOOT_ID) ? readFileSync(BOOT_ID, "utf8") : "";
  return createHash("sha256").update(`${hostname()} ${boot} ${pidNamespace()}`).digest("hex").slice(0, 12);
}
