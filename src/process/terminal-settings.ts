import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, openSync } from "node:fs";
import { text } from "node:stream/consumers";
import { openMasters } from "./channels.ts";
import { withMasked } from "./descriptors.ts";

const STTY_LIMIT_MS = 5000;

/** A terminal's settings, in stty's words, such as `icanon` and `-echo`. Node has no call that reads them. */
export async function terminalSettings(path: string): Promise<string[]> {
  const stty = spawnStty(path);
  const [output, [code, signal]] = await Promise.all([stty.stdout ? text(stty.stdout) : "", once(stty, "close")]);
  if (code !== 0) throw new Error(`stty could not read the settings of ${path} (${signal ?? `exit code ${code}`}).`);
  return output.split(/[\s;]+/);
}

/** The terminal is opened anew, since `spawn` would make our own descriptor a blocking one. */
function spawnStty(path: string): ChildProcess {
  const terminal = openSync(path, constants.O_RDONLY | constants.O_NOCTTY | constants.O_NONBLOCK);
  try {
    return withMasked([...openMasters], (rest) =>
      spawn("stty", ["-a"], { stdio: [terminal, "pipe", "ignore", ...rest], timeout: STTY_LIMIT_MS }),
    );
  } finally {
    closeSync(terminal);
  }
}
