// Whether the process that left a file is still there. A pid alone cannot tell: it is reused, and means nothing in
// another pid namespace or on another machine that shares the home folder.
import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { system } from "../process/system.ts";
import { processTableWithRetries } from "../process/table.ts";
import { debug } from "../system/debug.ts";
import { hasCode } from "../system/errors.ts";
import { identityOfFile } from "../system/file-identity.ts";
import { MINUTE, SECOND } from "../time/duration.ts";

/** How often a process touches the files that speak for it. */
export const HEARTBEAT_MS = 5 * SECOND;
const STALE_MS = MINUTE;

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
  if (hasCode(error, "ECONNREFUSED"))
    return system.refusesWhenBusy && isHere(presence) && hasRunSince(presence.pid, touchedAt);
  // The door lies in a temporary folder that has been cleaned, or that is not ours.
  const isFresh = Date.now() - touchedAt < STALE_MS;
  return isFresh && (!isHere(presence) || system.isAlive(presence.pid));
}

/** Whether its pid means the same process to us. */
export function isHere({ place }: Presence): boolean {
  return place === ownPlace();
}

/** A process that has only got the same number was started after the last touch. */
async function hasRunSince(pid: number, touchedAt: number): Promise<boolean> {
  if (!system.isAlive(pid)) return false;
  const table = await processTableWithRetries().catch((error) =>
    debug("a process counts as there, as none can be listed", error),
  );
  if (!table) return true;
  const row = table.find((each) => each.pid === pid);
  return row !== undefined && Date.now() - row.ageSeconds * SECOND <= touchedAt;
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

/** The host name is no part of this, because a laptop's changes with its network. */
function ownPlace(): string {
  const place = `${system.bootId() ?? temporaryFolderId()} ${system.pidNamespace()}`;
  return createHash("sha256").update(place).digest("hex").slice(0, 12);
}

/** Tells machines apart where a sandbox hides the boot's id: each has made its temporary folder at a time of its own. */
function temporaryFolderId(): string {
  const stats = statSync(tmpdir(), { throwIfNoEntry: false });
  return stats ? identityOfFile(stats) : "";
}
