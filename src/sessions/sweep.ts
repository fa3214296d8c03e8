import { reapGroups } from "../process/groups.ts";
import { processTable } from "../process/table.ts";
import { send } from "../process/terminate.ts";
import { isPrivate } from "./folder.ts";
import { allSessions, liveSessions, predatesBoot, removeSession, type SessionRecord } from "./registry.ts";

/** Clears what is left of sessions in which Pi and the engine were both killed: commands, logs and records. */
export async function sweepDeadSessions(): Promise<void> {
  const others = allSessions().filter(({ pid }) => pid !== process.pid);
  const live = await liveSessions(others);
  for (const record of others) {
    if (live.includes(record) || (await mayBeReloading(record))) continue;
    if (!predatesBoot(record) && isPrivate(record.folder)) await reapGroups(record.folder);
    removeSession(record);
  }
}

/** A Pi that is reloading has no socket for a moment. But a process that is younger than the record is not that Pi. */
async function mayBeReloading({ pid, openedAt }: SessionRecord): Promise<boolean> {
  if (!send(pid, 0)) return false;
  const age = (await processTable()).find((row) => row.pid === pid)?.ageSeconds;
  return age !== undefined && (age + 10) * 1000 >= Date.now() - openedAt;
}
