// Plain JavaScript, because Node strips no types under node_modules. The sources are bundled on first use,
// because a package with a build script cannot be installed from a git URL.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, statSync } from "node:fs";
import modules from "node:module";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = dirname(dirname(fileURLToPath(import.meta.url)));

/**
 * Imports one entry of the bundle that fits today's sources, and builds that bundle if there is none.
 * @param {"cli" | "extension"} entry
 */
export async function load(entry) {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pi-monitors", hash(root));
  const version = hash(`${root}\n${sourceStamps()}`);
  const places = [join(root, "dist", version), join(cache, version)];
  const bundle = places.find(existsSync) ?? (await (await import("./bundle.js")).bundleInto(places, root));
  // Beside the code, and not in Node's default place in the temporary folder, where another user could plant it.
  if (entry === "cli") modules.enableCompileCache(join(bundle, "compiled"));
  return { module: await import(pathToFileURL(join(bundle, `${entry}.mjs`)).href), install: { root, bundle } };
}

/**
 * Change times, not modification times: npm gives every file that it unpacks the same one of those.
 * Hidden files are editors' and file managers'.
 */
function sourceStamps() {
  const sources = ["loader", "src", "ui", "extension"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true })
      .map((name) => `${folder}/${name}`)
      .filter((name) => !name.includes("/.")),
  );
  return ["package.json", ...sources].map((name) => statSync(`${root}/${name}`).ctimeMs).join();
}

/** @param {string} text */
function hash(text) {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}
