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

export function loopsPath(sessionId: string): string {
  return join(homedir(), ".pi", "loops", `loops-${encodeURIComponent(sessionId)}.json`);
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
