import { join } from "node:path";
import { installDependencies, needsInstall } from "./dependencies.js";
import { envForOwnNode, NODE, whyNodeDidNotRun } from "./node.js";
import { runWithLimit } from "./run.js";

const BUILD_LIMIT_MS = 60_000;

/**
 * Bundles the sources into the first of `places` that can be written, and returns the bundle's folder.
 * @param {string[]} places
 * @param {string} root
 */
export async function bundleInto(places, root) {
  let outcome = needsInstall(root) ? undefined : await build(places, root);
  if (!outcome || outcome.lacksPackage) {
    await installDependencies(root);
    outcome = await build(places, root);
  }
  if (outcome.bundle) return outcome.bundle;
  throw new Error(outcome.failure);
}

/**
 * In a process of its own, so that a Pi that has been open through an upgrade uses the new build script and esbuild.
 * @param {string[]} places
 * @param {string} root
 * @returns {Promise<import("./build.js").Outcome>}
 */
async function build(places, root) {
  // esbuild's process lives for one build, and would spend a third of that collecting garbage.
  const env = { ...envForOwnNode(), GOGC: "off" };
  const args = [join(root, "loader", "build.js"), ...places];
  const options = { cwd: root, env, limitMs: BUILD_LIMIT_MS };
  const { status, timedOut, stdout, stderr } = await runWithLimit(NODE, args, options).catch((error) => {
    throw new Error(whyNodeDidNotRun(error));
  });
  if (timedOut) throw new Error(`The build did not finish in ${BUILD_LIMIT_MS / 1000} s, and was stopped.`);
  if (status !== 0) throw new Error(`The build failed (${status}).\n${stderr.trim().slice(-1000)}`);
  return JSON.parse(stdout);
}
