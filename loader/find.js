// Tells which bundle fits. This runs at every start, so it reads only file times and one small file.
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";

// An import would also load each part that these two leave until it is used.
const require = createRequire(import.meta.url);
/** @type {typeof import("node:crypto")} */
const { createHash } = require("node:crypto");
/** @type {typeof import("node:fs")} */
const { readdirSync, readFileSync, statSync } = require("node:fs");

/** A bundle's list of contents. It is written last. */
export const CONTENTS = "contents.json";

/**
 * @typedef {object} Contents
 * @property {Record<string, number>} sizes The size of each file of the bundle.
 * @property {Record<string, number>} dependencies The change time of each file that shows a change of dependencies.
 */

/**
 * The first bundle that is whole, and was built from today's dependencies.
 * @param {string[]} places Each is the start of a bundle's path, which goes on with the hash of its code.
 */
export function findBundle(places) {
  return places.flatMap(bundlesAt).find(isUsable);
}

/**
 * Changes whenever a source does. Hidden files are editors' and file managers'.
 * @param {string} root
 */
export function sourceVersion(root) {
  const sources = ["loader", "src", "ui", "extension"].flatMap((folder) => pathsUnder(`${root}/${folder}`));
  const times = [`${root}/package.json`, ...sources].map(changeTime);
  return hash(`${root}\n${times.join()}`);
}

/**
 * Not the modification time, since npm gives the same one to every file that it unpacks. It is 0 for a missing file.
 * @param {string} path
 */
export function changeTime(path) {
  return statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
}

/** @param {string} text */
export function hash(text) {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

/**
 * Node's own recursive listing takes twice as long, as it asks the disk again about each name.
 * @param {string} folder
 * @returns {string[]}
 */
function pathsUnder(folder) {
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith("."));
  return entries.flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    return entry.isDirectory() ? [path, ...pathsUnder(path)] : path;
  });
}

/** @param {string} place */
function bundlesAt(place) {
  try {
    return readdirSync(dirname(place))
      .filter((name) => name.startsWith(basename(place)))
      .map((name) => join(dirname(place), name));
  } catch {
    // A folder that cannot be read offers no bundle. The build reports it if no other place will do.
    return [];
  }
}

/** @param {string} bundle */
function isUsable(bundle) {
  try {
    /** @type {Contents} */
    const { sizes, dependencies } = JSON.parse(readFileSync(join(bundle, CONTENTS), "utf8"));
    return (
      Object.entries(sizes).every(([name, size]) => statSync(`${bundle}/${name}`).size === size) &&
      Object.entries(dependencies).every(([path, time]) => changeTime(path) === time)
    );
  } catch {
    // A bundle with a missing or damaged part counts as absent, and is built again.
    return false;
  }
}
