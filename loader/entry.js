// Plain JavaScript, because Node strips no types under node_modules. The sources are bundled on first use,
// because a package with a build script cannot be installed from a git URL.
// Pi keeps this module through a reload, even after an upgrade. If a release cannot be loaded by the
// earlier version of a file in this folder, give that file a new name.
import modules from "node:module";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { findBundle, hash, sourceVersion } from "./find.js";

const root = dirname(dirname(fileURLToPath(import.meta.url)));

/**
 * Imports one entry of the bundle that fits today's sources and dependencies, and builds it if there is none.
 * @param {"cli" | "extension"} entry
 */
export async function load(entry) {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pi-monitors", hash(root));
  const version = sourceVersion(root);
  const places = [join(root, "dist", version), join(cache, version)];
  const bundle = findBundle(places) ?? (await buildBundle(places, version));
  // Beside the code, and not in Node's default place in the temporary folder, where another user could plant it.
  if (entry === "cli") modules.enableCompileCache(join(bundle, "compiled"));
  const install = { root, bundle };
  const [held, module] = await Promise.all(
    ["held", entry].map((name) => import(pathToFileURL(join(bundle, `${name}.mjs`)).href)),
  );
  held.holdBundle(install);
  return { module, install };
}

/**
 * @param {string[]} places
 * @param {string} version
 */
async function buildBundle(places, version) {
  // Without the query, a Pi that has built an earlier release would use that release's module again.
  /** @type {typeof import("./bundle.js")} */
  const { bundleInto } = await import(new URL(`bundle.js?${version}`, import.meta.url).href);
  return bundleInto(places, root);
}
