import { spawn } from "node:child_process";

/** npm undoes a half-done install when it gets SIGTERM, which takes a moment. */
const GRACE_MS = 3000;

/**
 * Runs a program to its end, or until its time is up. Rejects only if it cannot be started.
 * @param {string} program
 * @param {string[]} args
 * @param {{ cwd: string, env: NodeJS.ProcessEnv, limitMs: number }} options
 * @returns {Promise<{ status: number | string | null, timedOut: boolean, stdout: string, stderr: string }>}
 */
export function runWithLimit(program, args, { cwd, env, limitMs }) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
    const output = { stdout: "", stderr: "" };
    let timedOut = false;
    let timer = setTimeout(() => {
      timedOut = true;
      child.kill("SIGTERM");
      timer = setTimeout(giveUp, GRACE_MS);
    }, limitMs);

    function giveUp() {
      child.kill("SIGKILL");
      // The program's own children may hold the pipes open.
      child.stdout.destroy();
      child.stderr.destroy();
    }

    child.on("error", (error) => {
      clearTimeout(timer);
      reject(error);
    });
    child.on("spawn", () => {
      child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
      child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
    });
    child.on("close", (code, signal) => {
      clearTimeout(timer);
      resolve({ status: signal ?? code, timedOut, ...output });
    });
  });
}
