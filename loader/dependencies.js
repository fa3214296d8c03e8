// Pi installs nothing for a package that is given as a local path, so a clone installs its own dependencies.
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runWithLimit } from "./run.js";

const INSTALL_LIMIT_MS = 120_000;
const LOCK_BEAT_MS = 500;
const ABANDONED_LOCK_MS = 10_000;

/**
 * Whether a dependency is missing, or another process is still installing it.
 * @param {string} root
 */
export function needsInstall(root) {
  return isLocked(lockPath(root)) || lacksDependency(root);
}

/**
 * Runs `npm install` in the package, one process at a time.
 * @param {string} root
 */
export async function installDependencies(root, limitMs = INSTALL_LIMIT_MS) {
  console.error(`pi-monitors: installing its dependencies in ${root} (npm install, ${limitMs / 1000} s at most)...`);
  const deadline = performance.now() + limitMs;
  try {
    await withLock(lockPath(root), deadline, () => runNpm(root, deadline));
  } catch (error) {
    const cause = /** @type {Error} */ (error).message;
    throw new Error(`Its dependencies could not be installed: ${cause}\nRun "npm install" in ${root}.`);
  }
}

/**
 * @param {string} root
 * @param {"dependencies" | "devDependencies"} kind
 */
export function dependencyNames(root, kind) {
  return Object.keys(JSON.parse(readFileSync(join(root, "package.json"), "utf8"))[kind] ?? {});
}

/**
 * Where Node and esbuild look for a package, nearest first.
 * @param {string} folder
 * @returns {string[]}
 */
export function moduleFolders(folder) {
  const above = dirname(folder) === folder ? [] : moduleFolders(dirname(folder));
  return [join(folder, "node_modules"), ...above];
}

/** @param {string} root */
function lacksDependency(root) {
  const folders = moduleFolders(root);
  return dependencyNames(root, "dependencies").some(
    (name) => !folders.some((folder) => existsSync(join(folder, name, "package.json"))),
  );
}

/**
 * @param {string} root
 * @param {number} deadline
 */
async function runNpm(root, deadline) {
  // With --omit=dev, npm would remove the tools from a contributor's checkout.
  const hasTools = dependencyNames(root, "devDependencies").some((name) =>
    existsSync(join(root, "node_modules", name, "package.json")),
  );
  const scope = hasTools ? "--include=dev" : "--omit=dev";
  // The prefix keeps npm out of any workspace that the clone lies in.
  const args = ["install", scope, "--ignore-scripts", "--no-audit", "--no-save", "--prefix", root];
  // npm needs Node's other settings, such as the certificates of a proxy.
  const env = { ...process.env, NODE_OPTIONS: undefined };
  const limitMs = Math.max(deadline - performance.now(), 0);
  const { status, timedOut, stderr } = await runWithLimit("npm", args, { cwd: root, env, limitMs }).catch((error) => {
    throw error.code === "ENOENT" ? new Error("there is no npm on your PATH.") : error;
  });
  if (timedOut) throw new Error("npm did not finish in time, and was stopped.");
  if (status !== 0) throw new Error(`npm failed (${status}).\n${stderr.trim().slice(-1000)}`);
}

/**
 * Two installs in one folder would damage each other. No library can do this for us, as none is installed yet.
 * @param {string} lock
 * @param {number} deadline
 * @param {() => Promise<void>} work
 */
async function withLock(lock, deadline, work) {
  while (!takeLock(lock)) {
    if (performance.now() > deadline) throw new Error("another process is still installing them.");
    await sleep(LOCK_BEAT_MS);
  }
  const beat = setInterval(() => {
    try {
      utimesSync(lock, new Date(), new Date());
    } catch {
      // The lock was deleted along with dist/, which is no reason to give up the install.
    }
  }, LOCK_BEAT_MS);
  try {
    await work();
  } finally {
    clearInterval(beat);
    rmSync(lock, { recursive: true, force: true });
  }
}

/** @param {string} lock */
function takeLock(lock) {
  if (isLocked(lock)) return false;
  if (existsSync(lock)) rmSync(lock, { recursive: true, force: true });
  mkdirSync(dirname(lock), { recursive: true });
  try {
    mkdirSync(lock);
    return true;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code === "EEXIST") return false;
    throw error;
  }
}

/** @param {string} lock */
function isLocked(lock) {
  if (!existsSync(lock)) return false;
  const beatAt = statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Date.now() - beatAt < ABANDONED_LOCK_MS;
}

/** @param {string} root */
function lockPath(root) {
  return join(root, "dist", "installing");
}
