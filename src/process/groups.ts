// The commands that are running, kept on disk for whoever has to clean up after a killed engine.
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { debug } from "../system/debug.ts";
import type { ProcessRow } from "./row.ts";
import { system } from "./system.ts";
import { membersOf, processTable } from "./table.ts";
import { terminate } from "./terminate.ts";

const MARK = /^group-(?<leader>\d+)-in-(?<namespace>\d+)-at-(?<start>\d+)$/;
/** A running engine touches its folder's files four times in this long. */
const TOUCH_TOLERANCE_MS = 60_000;

/**
 * Notes a new group in the name of an empty file, which needs no disk block. Returns how to take the note back.
 * Call it in the same turn as the spawn, while the number cannot yet be another process's.
 */
export function markGroup(folder: string, leader: number): () => void {
  try {
    const start = system.startOfNewChild(leader);
    if (start === undefined) throw new Error(`There is no process ${leader}.`);
    const path = join(folder, `group-${leader}-in-${system.pidNamespace()}-at-${start}`);
    writeFileSync(path, "", { mode: 0o600 });
    return () => rmSync(path, { force: true });
  } catch (error) {
    debug("a command runs unmarked", error);
    return () => {};
  }
}

/** Ends the groups that were marked in `folder` since this machine started, and nothing that only has their number. */
export async function reapGroups(folder: string): Promise<void> {
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => MARK.test(name)) : [];
  if (names.length === 0) return;
  const table = await processTable().catch((error) => debug("processes could not be listed, so none is reaped", error));
  if (!table) return;
  await Promise.all(
    names.map(async (name) => {
      const { leader, namespace, start } = MARK.exec(name)?.groups ?? {};
      if (Number(namespace) !== system.pidNamespace()) return;
      const path = join(folder, name);
      const touchedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
      if (touchedAt === undefined) return;
      const mark = { leader: Number(leader), start: Number(start), touchedAt };
      const isFromThisBoot = touchedAt > Date.now() - uptime() * 1000 - TOUCH_TOLERANCE_MS;
      if (mark.leader > 1 && isFromThisBoot && isStillMarkedGroup(mark, table)) await terminate(mark.leader);
      rmSync(path, { force: true });
    }),
  );
}

function isStillMarkedGroup(mark: { leader: number; start: number; touchedAt: number }, table: ProcessRow[]): boolean {
  const holder = table.find(({ pid }) => pid === mark.leader);
  if (holder) return holder.start <= mark.start && holder.start >= mark.start - system.startTolerance;
  // A number is not reused while its group has a member. So one that dates from the engine's lifetime proves it ours.
  const leastAgeMs = Date.now() - mark.touchedAt - TOUCH_TOLERANCE_MS;
  return membersOf(table, mark.leader).some(({ ageSeconds }) => ageSeconds * 1000 >= leastAgeMs);
}
