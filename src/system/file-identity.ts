// What a watcher needs to tell a file from one that has taken its place.
import type { Stats } from "node:fs";
import { hasCode } from "./errors.ts";

const GONE = ["ENOENT", "ENOTDIR", "EACCES", "EPERM", "ELOOP", "ENAMETOOLONG"];

/** An inode's number alone is reused at once. */
export function identityOfFile({ ino, birthtimeMs }: Stats): string {
  return `${ino} ${birthtimeMs}`;
}

/** Handles an error that only means that the path cannot be reached. */
export function ifGone<T>(value: T): (error: unknown) => T {
  return (error) => {
    if (hasCode(error, ...GONE)) return value;
    throw error;
  };
}
