import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import { messageOf } from "../system/errors.ts";
import { oneLine } from "../text/text.ts";

/** node-pty's own `spawn` loses the last output of a command, so only its bare pseudo-terminal is used. */
interface NativePty {
  open(columns: number, rows: number): { master: number; slave: number; pty: string };
  resize(master: number, columns: number, rows: number, pixelWidth: number, pixelHeight: number): void;
}

interface Failure {
  cause: string;
  remedy: string;
}

/** It prints the step that failed, and the error. */
const TRIAL = `let step = "load";
try {
  const { native } = require(process.argv[1]);
  step = "open";
  native.open(80, 24);
} catch (error) {
  console.log(step, error.message.split("\\nRequire stack:")[0]);
}`;
const TRIAL_LIMIT_MS = 5000;
const NO_DEVICE =
  "The system gave it no pseudo-terminal: let this sandbox or container use /dev/ptmx and /dev/pts, or close some terminals";

let trial: Promise<Failure | undefined> | undefined;

export function nativePty(): NativePty {
  return require("node-pty").native;
}

/**
 * Why there can be no pseudo-terminals, if there cannot, and how to mend that. With another C library, node-pty's binary
 * loads and then crashes, so it is first tried in a process of its own. After a failure it is tried again each time.
 */
export async function whyNoPty(): Promise<string | undefined> {
  trial ??= tryPty();
  const failure = await trial;
  if (failure !== undefined) trial = undefined;
  return failure && `node-pty does not work here: ${oneLine(failure.cause, 400).replace(/\.$/, "")}. ${failure.remedy}`;
}

async function tryPty(): Promise<Failure | undefined> {
  let entry: string;
  try {
    entry = require.resolve("node-pty");
  } catch {
    return { cause: "it is not installed", remedy: "To install it, type /reload in Pi, or install pi-monitors again" };
  }
  try {
    // An upgrade of Node may have removed the one that we run on.
    const node = existsSync(process.execPath) ? process.execPath : "node";
    // Its core dump would otherwise be written for each monitor.
    const args = ["-c", 'ulimit -c 0; exec "$@"', "sh", node, "-e", TRIAL, entry];
    const { stdout } = await promisify(execFile)("/bin/sh", args, { timeout: TRIAL_LIMIT_MS });
    const [, step, cause] = /^(load|open) (.*)/s.exec(stdout) ?? [];
    if (cause === undefined) return undefined;
    return { cause, remedy: step === "open" ? NO_DEVICE : howToRebuild(entry) };
  } catch (error) {
    const { signal, killed, stderr } = error as { signal?: string; killed?: boolean; stderr?: string };
    if (killed)
      return {
        cause: `it did not answer within ${TRIAL_LIMIT_MS / 1000} s`,
        remedy: "Try again when the machine is less busy",
      };
    if (signal) {
      const cause = `it crashes with ${signal}, so its binary is damaged or does not fit this system, as on Alpine`;
      return { cause, remedy: howToRebuild(entry) };
    }
    return { cause: stderr?.trim() || messageOf(error), remedy: "Start Pi again, from a shell in which node runs" };
  }
}

/** `entry` is node-pty's main file. npm 12 refuses the flag, and blocks a dependency's build script. */
function howToRebuild(entry: string): string {
  const folder = entry.replace(/\/node_modules\/node-pty\/.*$/, "");
  return `To build it for this system, install Python, make and a C++ compiler, and run "npm rebuild --build-from-source node-pty" in ${folder}. From npm 12 on, run "npx node-gyp rebuild" in its node_modules/node-pty`;
}
