// A project's last monitor id is the name of an empty file. Of several who rename it at once, one succeeds.
import { mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasCode } from "../system/errors.ts";
import { makePrivateFolder, namesIn } from "../system/files.ts";
import { projectPath } from "../system/paths.ts";

const TRIES = 100;

export function lastMonitorId(project: string): number {
  return Math.max(0, ...namesIn(projectPath(project, "last-id")).map(Number).filter(Number.isSafeInteger));
}

/** An id that no one else in the project has had or will get, and that lies above `floor`. */
export function takeMonitorId(project: string, floor: number): number {
  const folder = projectPath(project, "last-id");
  for (let tries = 1; ; tries++) {
    const last = lastMonitorId(project);
    const id = Math.max(last, floor) + 1;
    try {
      if (last === 0) startCounting(folder, id);
      else renameSync(join(folder, String(last)), join(folder, String(id)));
      return id;
    } catch (error) {
      if (tries === TRIES || !hasCode(error, "ENOENT", "ENOTEMPTY", "EEXIST")) throw error;
    }
  }
}

/** A folder cannot be renamed over one that holds something, so only the first to start counting succeeds. */
function startCounting(folder: string, id: number): void {
  makePrivateFolder(dirname(folder));
  const draft = mkdtempSync(`${folder}.`);
  try {
    writeFileSync(join(draft, String(id)), "", { mode: 0o600 });
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
