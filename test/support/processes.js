import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

/** A zombie does not count: in a container nothing may ever reap it. */
export function isAlive(pid) {
  return /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim());
}

export function childrenOf(parent) {
  const { stdout } = spawnSync("ps", ["-A", "-o", "pid=", "-o", "ppid="], { encoding: "utf8" });
  const rows = stdout.split("\n").map((row) => row.trim().split(/\s+/).map(Number));
  return rows.filter((row) => row[1] === parent).map(([pid]) => pid);
}

/** Runs a program to its end without blocking this process, which may be serving the model. */
export async function runToEnd(program, args, { input = "", ...options } = {}) {
  const child = spawn(program, args, options);
  child.stdin.on("error", (error) => child.emit(error.code === "EPIPE" ? "unread" : "error", error)).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code, stdout, stderr };
}

export function lacks(...programs) {
  return programs.some((program) => spawnSync("sh", ["-c", `command -v ${program}`]).status !== 0);
}
