// A process needs its bundle long after it has started: for lazy chunks, and to start an engine. By then the folder
// may be deleted, and the sources may be another release's. So it holds a copy in memory, and puts back what is missing.
// This module is itself bundled, so each bundle that a process loads has its own copy.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** @type {{ root: string, bundle: string, files: Map<string, Buffer> } | undefined} */
let held;

/** @param {{ root: string, bundle: string }} install */
export function holdBundle({ root, bundle }) {
  if (held) return;
  const names = readdirSync(bundle).filter((name) => /\.(mjs|json)$/.test(name));
  const files = new Map(names.map((name) => [name, readFileSync(`${bundle}/${name}`)]));
  held = { root, bundle, files };
}

/** Makes the bundle that this process runs whole again. */
export function restoreBundle() {
  if (!held) return;
  const { root, bundle, files } = held;
  try {
    const lost = [...files].filter(
      ([name, bytes]) => statSync(join(bundle, name), { throwIfNoEntry: false })?.size !== bytes.length,
    );
    if (lost.length === 0) return;
    // Writing would bring back the folder of a package that was uninstalled.
    if (!existsSync(root)) throw new Error(`${root} has been moved or removed`);
    writeFiles(bundle, lost);
  } catch (error) {
    const cause = /** @type {Error} */ (error).message;
    throw new Error(`Part of pi-monitors is gone, and cannot be put back: ${cause}. Type /reload in Pi.`);
  }
}

/**
 * The build wraps every lazy import in this.
 * @param {() => Promise<unknown>} importIt
 */
export async function importChunk(importIt) {
  restoreBundle();
  return importIt();
}

/**
 * Each file appears whole, so other processes can read the folder, or write the same files, meanwhile.
 * @param {string} folder
 * @param {Iterable<[name: string, content: string | Buffer]>} files
 */
export function writeFiles(folder, files) {
  mkdirSync(folder, { recursive: true });
  const draft = join(folder, `draft-${Math.random().toString(36).slice(2)}`);
  for (const [name, content] of files) {
    writeFileSync(draft, content);
    renameSync(draft, join(folder, name));
  }
}
