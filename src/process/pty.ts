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

const TRIAL = `try {
  require(process.argv[1]).native.open(80, 24);
} catch (error) {
  console.log(error.message.split("\\nRequire stack:")[0]);
}`;
const TRIAL_LIMIT_MS = 5000;
const CRASH =
  "Its binary is damaged or does not fit this system, as on Alpine. npm rebuild --build-from-source node-pty makes a new one";

let trial: Promise<string | undefined> | undefined;

export function nativePty(): NativePty {
  return require("node-pty").native;
}

/**
 * Why there can be no pseudo-terminals, if there cannot. With another C library, node-pty's binary loads and then
 * crashes, so it is first tried in a process of its own. A failure is tried again each time, as it can be mended.
 */
export async function whyNoPty(): Promise<string | undefined> {
  trial ??= tryPty();
  const failure = await trial;
  if (failure !== undefined) trial = undefined;
  return failure && `node-pty does not work here: ${oneLine(failure, 400)}`;
}

async function tryPty(): Promise<string | undefined> {
  try {
    // An upgrade of Node may have removed the one that we run on.
    const node = existsSync(process.execPath) ? process.execPath : "node";
    // Its core dump would otherwise be written for each monitor.
    const args = ["-c", 'ulimit -c 0; exec "$@"', "sh", node, "-e", TRIAL, require.resolve("node-pty")];
    const { stdout } = await promisify(execFile)("/bin/sh", args, { timeout: TRIAL_LIMIT_MS });
    return stdout.trim() || undefined;
  } catch (error) {
    const { signal, killed, stderr } = error as { signal?: string; killed?: boolean; stderr?: string };
    if (killed) return `it did not answer within ${TRIAL_LIMIT_MS / 1000} s`;
    return signal ? `it crashes with ${signal}. ${CRASH}` : stderr?.trim() || messageOf(error);
  }
}
