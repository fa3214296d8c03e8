import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

const UNUSED_BUNDLE_LIFE_MS = 24 * 60 * 60 * 1000;

/**
 * Bundles the sources into the first of `places` that can be written, and returns it.
 * @param {string[]} places
 * @param {string} root
 */
export async function bundleInto(places, root) {
  const failures = [];
  for (const place of places) {
    const draft = `${place}.${process.pid}`;
    try {
      mkdirSync(draft, { recursive: true });
    } catch (error) {
      failures.push(String(error));
      continue;
    }
    try {
      await build(root, draft);
      renameSync(draft, place);
    } catch (error) {
      rmSync(draft, { recursive: true, force: true });
      // Another process may have finished the same bundle first.
      if (!existsSync(place)) throw error;
    }
    try {
      pruneBeside(place);
    } catch (error) {
      // A session closed meanwhile. The next build prunes instead.
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ENOENT") throw error;
    }
    return place;
  }
  throw new Error(
    `There is nowhere to put the bundle. Set XDG_CACHE_HOME to a writable folder. ${failures.join("; ")}`,
  );
}

/**
 * @param {string} root
 * @param {string} outdir
 */
async function build(root, outdir) {
  const manifest = join(root, "package.json");
  const require = createRequire(manifest);
  // Pi installs nothing for a package that is given as a local path.
  if (!require.resolve.paths("esbuild")?.some((folder) => existsSync(join(folder, "esbuild")))) {
    execFileSync("npm", ["install", "--omit=dev", "--ignore-scripts", "--no-audit"], { cwd: root, stdio: "pipe" });
  }
  /** @type {typeof import("esbuild")} */
  const esbuild = require("esbuild");
  try {
    await withoutGoCollector(() =>
      esbuild.build({
        absWorkingDir: root,
        entryPoints: { cli: "ui/command.ts", engine: "src/engine/main.ts", extension: "extension/main.ts" },
        outdir,
        outExtension: { ".js": ".mjs" },
        bundle: true,
        splitting: true,
        minifyWhitespace: true,
        format: "esm",
        platform: "node",
        target: "node22",
        jsx: "automatic",
        mainFields: ["module", "main"],
        external: ["node-pty", "react-devtools-core"],
        // Given `fetch`, Ink's layout engine would load Node's whole HTTP client to read a data URL.
        define: { "process.env.NODE_ENV": '"production"', "process.env.DEV": '"false"', fetch: "undefined" },
        // The bundle may lie far from the package, whose node_modules holds node-pty's binary.
        banner: {
          js: `import { createRequire as requireFrom } from "node:module"; const require = requireFrom(${JSON.stringify(manifest)});`,
        },
        logLevel: "silent",
      }),
    );
  } finally {
    await esbuild.stop();
  }
}

/**
 * esbuild's process lives for one build, and would spend a third of that collecting garbage.
 * @template T
 * @param {() => T} spawnEsbuild
 */
function withoutGoCollector(spawnEsbuild) {
  const { GOGC } = process.env;
  process.env.GOGC = "off";
  try {
    return spawnEsbuild();
  } finally {
    if (GOGC === undefined) delete process.env.GOGC;
    else process.env.GOGC = GOGC;
  }
}

/**
 * Removes old bundles, but none from under an open session, which loads parts of its own as it needs them.
 * @param {string} place
 */
function pruneBeside(place) {
  // As in src/sessions/registry.ts, which cannot be imported before it is bundled.
  const registry = join(homedir(), ".pi", "monitors", "sessions");
  const records = existsSync(registry) ? readdirSync(registry).filter((name) => name.endsWith(".json")) : [];
  const inUse = records.map((name) => readFileSync(join(registry, name), "utf8")).join();
  for (const name of readdirSync(dirname(place))) {
    const path = join(dirname(place), name);
    const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (age > UNUSED_BUNDLE_LIFE_MS && !inUse.includes(name)) rmSync(path, { recursive: true, force: true });
  }
}
