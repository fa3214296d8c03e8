import { existsSync } from "node:fs";
import type { Shell } from "./invocation.ts";

/** The shell for a command that no Pi is there to choose one for, with this process's environment. */
export function defaultShell(): Shell {
  const env = { ...process.env, PI_SESSION_ID: undefined };
  return { path: existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh", args: ["-c"], env };
}
