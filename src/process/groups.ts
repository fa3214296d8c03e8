// The commands that are running, kept on disk for whoever has to clean up after a killed engine.
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { debug } from "../debug.ts";
import { processTable } from "./table.ts";
import { terminate } from "./terminate.ts";

const MARK = /^group-(\d+)-(\d+)$/;
const AGE_TOLERANCE_SECONDS = 10;

/** Notes a new group in the name of an empty file, which needs no disk block. Returns how to take the note back. */
export function markGroup(folder: string, leader: number): () => void {
  const path = join(folder, `group-${leader}-${Math.round(uptime())}`);
  try {
    writeFileSync(path, "", { mode: 0o600 });
  } catch (error) {
    debug("a command runs unmarked", error);
  }
  return () => rmSync(path, { force: true });
}

/** Ends the groups that were marked in `folder` since this machine started. */
export async function reapGroups(folder: string): Promise<void> {
  const marks = existsSync(folder) ? readdirSync(folder).filter((name) => MARK.test(name)) : [];
  if (marks.length === 0) return;
  const table = await processTable().catch((error) => debug("ps failed, so ages go unchecked", error));
  await Promise.all(
    marks.map(async (mark) => {
      const [leader = 0, startedAt = 0] = mark.split("-").slice(1).map(Number);
      const age = table?.find(({ pid }) => pid === leader)?.ageSeconds;
      const isReused = age !== undefined && age < uptime() - startedAt - AGE_TOLERANCE_SECONDS;
      if (leader > 1 && !isReused) await terminate(leader);
      rmSync(join(folder, mark), { force: true });
    }),
  );
}
