// The Node that runs our own processes: the engine, and the build.

/** A compiled Pi is not Node, and node-pty does not work in it. */
export const NODE = process.versions.bun ? "node" : process.execPath;

/** Variables that change how Node starts. They are meant for a project's programs, and often name its files. */
const NODE_SETTING = /^(NODE_.*|UV_THREADPOOL_SIZE|OPENSSL_CONF)$/;

/**
 * This process's environment, without Node's settings.
 * @returns {NodeJS.ProcessEnv}
 */
export function envForOwnNode() {
  const env = { ...process.env };
  for (const name of Object.keys(env)) {
    // Not deleted, because `spawn` copies NODE_V8_COVERAGE into any environment that lacks the key.
    if (NODE_SETTING.test(name)) env[name] = undefined;
  }
  return env;
}

/**
 * What to tell the user if this version of Node is too old.
 * @param {string} version Such as "22.19.0".
 */
export function complaintAboutNode(version) {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  const isTooOld = major < 22 || (major === 22 && minor < 19);
  return isTooOld ? `This is Node ${version}. Put Node 22.19 or later first on your PATH.` : undefined;
}

/**
 * Why `NODE` could not be started.
 * @param {NodeJS.ErrnoException} error
 */
export function whyNodeDidNotRun(error) {
  if (error.code !== "ENOENT") return `Node could not be run: ${error.message}.`;
  if (NODE === "node") return "There is no node on your PATH. Install Node 22.19 or later.";
  return `${NODE} has been removed since Pi started. Start Pi again.`;
}
