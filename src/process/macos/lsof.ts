import { execFile } from "node:child_process";
import type { PortListener } from "../row.ts";

const TIME_LIMIT_MS = 5000;
/** No names for hosts or ports, no warnings, and only the fields for the process and the address. */
const OPTIONS = ["-nPw", "-iTCP", "-sTCP:LISTEN", "-Fpn"];

export function listenersInLsof(pids: number[] | "anyone"): Promise<PortListener[]> {
  if (pids.length === 0) return Promise.resolve([]);
  const args = pids === "anyone" ? OPTIONS : [...OPTIONS, "-a", "-p", pids.join(",")];
  // macOS has it in /usr/sbin, which not every PATH holds.
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  return new Promise((resolve, reject) => {
    execFile("lsof", args, { env, timeout: TIME_LIMIT_MS, killSignal: "SIGKILL" }, (error, stdout) => {
      // It exits with 1 if any process that was asked about has no such socket.
      if (error && error.code !== 1) reject(error);
      else resolve(parseLsof(stdout));
    });
  });
}

/** Each line is one field, named by its first letter: `p` begins a process, and `n` is one of its addresses. */
export function parseLsof(output: string): PortListener[] {
  const listeners: PortListener[] = [];
  let pid: number | undefined;
  for (const line of output.split("\n")) {
    if (line.startsWith("p")) pid = Number(line.slice(1));
    const port = /^n.*:(\d+)$/.exec(line)?.[1];
    if (port !== undefined) listeners.push({ pid, port: Number(port) });
  }
  return listeners;
}
