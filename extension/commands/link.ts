import { chmodSync, lstatSync, mkdirSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

/** Puts the command on the usual personal PATH, which `pi install` does not. */
export function link(root: string): string {
  const folder = join(homedir(), ".local", "bin");
  const path = join(folder, "pi-monitors");
  const target = join(root, "bin", "pi-monitors.js");
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing && !(existing.isSymbolicLink() && readlinkSync(path).endsWith("/bin/pi-monitors.js"))) {
    throw new Error(`${path} exists, and is not a link to pi-monitors. Move it away, then try again.`);
  }
  if ((statSync(target).mode & 0o111) === 0) chmodSync(target, 0o755);
  mkdirSync(folder, { recursive: true });
  rmSync(path, { force: true });
  symlinkSync(target, path);
  const isOnPath = process.env.PATH?.split(delimiter).includes(folder);
  return `Linked ${path}.${isOnPath ? "" : ` Add ${folder} to your PATH to use it.`}`;
}
