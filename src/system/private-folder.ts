// A session's private folder, which holds its sockets and logs.
import { lstatSync, lutimesSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { namesIn } from "./files.ts";

const PREFIX = "pi-monitors-";
/** A socket's path holds 104 bytes on macOS, and ours add 26 to the temporary folder's. */
const LONGEST_TEMP_PATH = 76;

/** No one can know its name beforehand, so no one can plant it. */
export function newFolder(): string {
  const temp = resolve(tmpdir());
  return mkdtempSync(join(Buffer.byteLength(temp) <= LONGEST_TEMP_PATH ? temp : "/tmp", PREFIX));
}

export function isPrivate(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  return stats?.isDirectory() === true && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
}

/** Makes it again if a cleaner of temporary files has removed it, unless someone else was quicker. */
export function restoreFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!isPrivate(folder)) throw new Error(`${folder} is no longer this session's private folder. Restart Pi.`);
}

/** Cleaners remove what has not been used for some days, and a session can be quiet for seven. */
export function touchFolder(folder: string): void {
  const now = new Date();
  for (const name of [".", ...readdirSync(folder)]) lutimesSync(join(folder, name), now, now);
}

export function removeFolder(folder: string): void {
  if (basename(folder).startsWith(PREFIX) && isPrivate(folder)) rmSync(folder, { recursive: true, force: true });
}

/** This user's other such folders in the same temporary one. */
export function foldersBeside(folder: string): string[] {
  const paths = namesIn(dirname(folder))
    .filter((name) => name.startsWith(PREFIX))
    .map((name) => join(dirname(folder), name));
  return paths.filter((path) => path !== folder && isPrivate(path));
}
