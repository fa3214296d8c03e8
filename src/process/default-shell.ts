import { existsSync } from "node:fs";
import type { Shell } from "./invocation.ts";

/** The shell for a command that no Pi is there to choose one for, with this process's environment. */
export function defaultShell(): Shell {
  const env = { ...process.env, PI_SESSION_ID: undefined };
  // With a socket for its input, bash believes that sshd has started it, and reads ~/.bashrc.
  if (existsSync("/bin/bash")) return { path: "/bin/bash", args: ["--norc", "-c"], env };
  return { path: "/bin/sh", args: ["-c"], env };
}
