// Small files that other processes read, write and remove at any moment.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { debug } from "./debug.ts";
import { hasCode } from "./errors.ts";

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Readers see the old text or the new. It is not flushed to the disk, which would slow Pi's start and the engine. */
export function replaceFile(path: string, text: string): void {
  const draft = `${path}.${process.pid}.new`;
  try {
    writeFileSync(draft, text, { mode: 0o600 });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

export function namesIn(folder: string): string[] {
  return readIfThere(folder, () => readdirSync(folder)) ?? [];
}

export function touchedAt(path: string): number | undefined {
  return readIfThere(path, () => statSync(path).mtimeMs);
}

export function textIn(path: string): string | undefined {
  return readIfThere(path, () => readFileSync(path, "utf8"));
}

export function jsonIn(path: string): unknown {
  return readIfThere(path, () => JSON.parse(readFileSync(path, "utf8")));
}

/** One file that is gone or damaged must not hide the others. */
function readIfThere<T>(path: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENOTDIR")) debug(`${path} cannot be read`, error);
    return undefined;
  }
}
