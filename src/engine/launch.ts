import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { join } from "node:path";
import { debug } from "../debug.ts";
import { hasCode } from "../errors.ts";
import type { Boot } from "./protocol.ts";

/** A flood makes garbage fast, and V8 would answer with tens of megabytes of room for it. */
const NODE_FLAGS = ["--max-semi-space-size=4"];

/** Starts an engine, and resolves once it listens. It lives until this process ends, or tells it to. */
export function launchEngine(boot: Boot): Promise<void> {
  // A compiled Pi is not Node, and node-pty does not work in it.
  const node = process.versions.bun ? "node" : process.execPath;
  const bundle = boot.record.bundles.at(-1) ?? "";
  const env = { ...process.env, NODE_COMPILE_CACHE: join(bundle, "compiled") };
  // In a session of its own, so that it outlives a closed terminal for long enough to clean up.
  const child = spawn(node, [...NODE_FLAGS, join(bundle, "engine.mjs")], { env, cwd: "/", detached: true });
  return new Promise((resolve, reject) => {
    let complaint = "";
    child.on("error", (error) =>
      reject(
        hasCode(error, "ENOENT") ? new Error("pi-monitors needs Node 22.19 or later on PATH. Install it.") : error,
      ),
    );
    child.once("close", (code, signal) =>
      reject(
        new Error(
          `The pi-monitors engine ended as it started (${signal ?? code}). It needs Node 22.19 or later. ${complaint}`,
        ),
      ),
    );
    child.stderr.on("data", (text) => {
      complaint = `${complaint}${text}`.slice(-1000);
      debug("engine:", String(text));
    });
    child.stdout.once("data", () => {
      child.unref();
      for (const pipe of child.stdio) (pipe as Socket | null)?.unref?.();
      resolve();
    });
    child.stdin.on("error", (error) => debug("the engine's input", error)).write(`${JSON.stringify(boot)}\n`);
  });
}
