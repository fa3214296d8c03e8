// The build's process. Its arguments are the places for the bundle, and it prints an `Outcome` as JSON.
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { dependencyNames, moduleFolders } from "./dependencies.js";
import { CONTENTS, changeTime, hash } from "./find.js";
import { writeFiles } from "./held.js";
import { complaintAboutNode } from "./node.js";

/** @typedef {{ bundle?: string, failure?: string, lacksPackage?: boolean }} Outcome */

const OLD_BUNDLE_LIFE_MS = 24 * 60 * 60 * 1000;
const root = dirname(dirname(fileURLToPath(import.meta.url)));

console.log(JSON.stringify(await build(process.argv.slice(2))));

/**
 * @param {string[]} places
 * @returns {Promise<Outcome>}
 */
async function build(places) {
  const complaint = complaintAboutNode(process.versions.node);
  if (complaint) return { failure: complaint };
  try {
    const { compile } = await import("./compile.js");
    const { files, packages } = await compile(root);
    return { bundle: store(files, packages, places) };
  } catch (error) {
    return { failure: /** @type {Error} */ (error).message, lacksPackage: isMissingPackage(error) };
  }
}

/**
 * An install that was cut short leaves a dependency without its own dependencies, or esbuild without its binary.
 * @param {unknown} error
 */
function isMissingPackage(error) {
  const { message, errors = [] } = /** @type {Error & Partial<import("esbuild").BuildFailure>} */ (error);
  return (
    message.includes('The package "@esbuild/') ||
    errors.some(({ text, location }) => text.startsWith("Could not resolve") && location?.file.includes("node_modules"))
  );
}

/**
 * @param {Map<string, string>} files
 * @param {string[]} packages
 * @param {string[]} places
 */
function store(files, packages, places) {
  /** @type {import("./find.js").Contents} */
  const contents = {
    sizes: Object.fromEntries([...files].map(([name, code]) => [name, Buffer.byteLength(code)])),
    dependencies: Object.fromEntries(dependencyFiles(packages).map((path) => [path, changeTime(path)])),
  };
  // Other code needs another path, because Node never evaluates a path twice.
  const codeHash = hash([...files.values()].join());
  const failures = [];
  for (const place of places) {
    const bundle = `${place}-${codeHash}`;
    try {
      writeFiles(bundle, [...files, [CONTENTS, JSON.stringify(contents)]]);
    } catch (error) {
      failures.push(/** @type {Error} */ (error).message);
      continue;
    }
    pruneBeside(bundle);
    return bundle;
  }
  throw new Error(
    `There is nowhere to put the bundle. Set XDG_CACHE_HOME to a writable folder. ${failures.join("; ")}`,
  );
}

/**
 * The files that change when a package is updated, removed, or hidden by a nearer copy.
 * @param {string[]} packages The folders of the packages that were bundled.
 */
function dependencyFiles(packages) {
  const folders = moduleFolders(root);
  const paths = new Set(packages.map((folder) => join(folder, "package.json")));
  for (const name of dependencyNames(root, "dependencies")) {
    const found = folders.findIndex((folder) => existsSync(join(folder, name)));
    for (const folder of folders.slice(0, found + 1)) {
      paths.add(join(folder, name, "package.json"));
      paths.add(join(folder, ".package-lock.json"));
    }
  }
  return [...paths];
}

/**
 * Removes old bundles. A process that still runs one holds a copy, and puts it back when it needs it.
 * @param {string} bundle
 */
function pruneBeside(bundle) {
  for (const name of readdirSync(dirname(bundle))) {
    const path = join(dirname(bundle), name);
    try {
      const isOld = Date.now() - statSync(path).mtimeMs > OLD_BUNDLE_LIFE_MS;
      if (isOld && path !== bundle) rmSync(path, { recursive: true, force: true });
    } catch {
      // It is another user's, or another build has just removed it. Neither harms the new bundle.
    }
  }
}
