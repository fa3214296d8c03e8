import { createHash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";

/** Where the package and its bundle are. */
export interface Install {
  root: string;
  bundle: string;
}

/** A path among the user's own files of pi-monitors, which no project can write to by being cloned. */
export function ownPath(...names: string[]): string {
  return join(homedir(), ".pi", "monitors", ...names);
}

/** A path among what is stored about one project, which is the real path of a folder that Pi runs in. */
export function projectPath(project: string, ...names: string[]): string {
  return ownPath("projects", createHash("sha256").update(project).digest("hex").slice(0, 24), ...names);
}

export function loopsPath(sessionId: string): string {
  return join(homedir(), ".pi", "loops", `loops-${encodeURIComponent(sessionId)}.json`);
}

export function loopsLockPath(sessionId: string): string {
  return ownPath("locks", `loops-${encodeURIComponent(sessionId)}`);
}

export function settingsPath(folder: string): string {
  return join(folder, ".pi", "monitors.json");
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

/** An absolute path without links, as far as it exists. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));
}
