import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { join } from "node:path";
import { restoreBundle } from "../../loader/held.js";
import { complaintAboutNode, envForOwnNode, NODE, whyNodeDidNotRun } from "../../loader/node.js";
import { send } from "../process/send.ts";
import type { Boot } from "../protocol/boot.ts";
import { debug } from "../system/debug.ts";
import { type Cancel, type Clock, sleepAwareClock } from "../time/clock.ts";
import { engineFingerprint } from "./fingerprint.ts";

/** A flood makes garbage fast, and V8 would answer with tens of megabytes of room for it. */
const NODE_FLAGS = ["--max-semi-space-size=4"];
const READY_LIMIT_MS = 10_000;
const VERSION_LIMIT_MS = 2000;
const KEPT_COMPLAINT_LENGTH = 16_000;
const SHOWN_COMPLAINT_LENGTH = 1000;

let sharedClock: Clock | undefined;

/** Starts an engine, and resolves once it is ready. It stays at least until the function that is returned is called. */
export async function launchEngine(boot: Boot, bundle: string, clock: Clock = launchClock()): Promise<() => void> {
  const fingerprint = boot.isShared ? await engineFingerprint(bundle) : undefined;
  restoreBundle();
  // Commands get none of this environment: theirs comes from their session, or from whoever starts them.
  const env = { ...envForOwnNode(), NODE_COMPILE_CACHE: join(bundle, "compiled") };
  // In a session of its own, so that it outlives a closed terminal for long enough to clean up.
  const child = spawn(NODE, [...NODE_FLAGS, join(bundle, "engine.mjs")], { env, cwd: "/", detached: true });
  await once(child, "spawn").catch((error) => {
    throw new Error(`The pi-monitors engine could not start. ${whyNodeDidNotRun(error)}`);
  });
  child.stdin.on("error", (error) => debug("the engine's input", error));
  child.stdin.write(`${JSON.stringify({ ...boot, fingerprint })}\n`);
  try {
    await untilReady(child, clock);
    return () => child.stdin.end();
  } finally {
    child.unref();
    for (const pipe of child.stdio) (pipe as Socket | null)?.unref?.();
  }
}

/** Such a clock beats for as long as the process lives, so all launches share one. */
function launchClock(): Clock {
  sharedClock ??= sleepAwareClock();
  return sharedClock;
}

async function untilReady(child: ChildProcessWithoutNullStreams, clock: Clock): Promise<void> {
  let complaint = "";
  child.stderr.on("data", (text) => {
    complaint = `${complaint}${text}`.slice(-KEPT_COMPLAINT_LENGTH);
    debug("engine:", String(text));
  });
  const { promise, resolve } = Promise.withResolvers<"ready" | "ended" | "late">();
  child.stdout.on("data", (text) => {
    // A version manager's `node` may print something of its own first.
    if (String(text).includes("ready\n")) resolve("ready");
  });
  child.once("close", () => resolve("ended"));
  const cancel = afterAwake(clock, READY_LIMIT_MS, () => resolve("late"));
  const outcome = await promise;
  cancel();

  if (outcome === "late") {
    if (child.pid) send(-child.pid, "SIGKILL");
    const what = `The pi-monitors engine was not ready within ${READY_LIMIT_MS / 1000} s, and was killed.`;
    throw new Error(`${what} ${causeIn(complaint)}`.trim());
  }
  if (outcome === "ended") {
    const what = `The pi-monitors engine ended as it started (${child.signalCode ?? `exit code ${child.exitCode}`}).`;
    throw new Error(`${what} ${(await complaintAboutVersion()) ?? causeIn(complaint)}`.trim());
  }
}

/** Like `clock.after`, but time in which this process was asleep or suspended does not count. */
function afterAwake(clock: Clock, ms: number, action: () => void): Cancel {
  const deadline = clock.awake() + ms;
  let cancel = clock.after(ms, check);
  function check(): void {
    const left = deadline - clock.awake();
    if (left > 0) cancel = clock.after(left, check);
    else action();
  }
  return () => cancel();
}

/** Node buries an uncaught error's message between a line of source and a stack. */
function causeIn(complaint: string): string {
  const message = /^(?:\w*Error(?: \[\w+\])?|FATAL ERROR): .*/m.exec(complaint)?.[0];
  return message?.slice(0, SHOWN_COMPLAINT_LENGTH) ?? complaint.trim().slice(-SHOWN_COMPLAINT_LENGTH);
}

/** Node is asked, because one that is old enough cannot even parse the engine's own check. */
function complaintAboutVersion(): Promise<string | undefined> {
  const options = { env: envForOwnNode(), cwd: "/", timeout: VERSION_LIMIT_MS, killSignal: "SIGKILL" } as const;
  return new Promise((resolve) => {
    execFile(NODE, ["--version"], options, (error, stdout) => {
      if (error) debug("Node did not tell its version", error);
      const version = /^v(\d+\.\d+\.\d+)/m.exec(stdout)?.[1];
      resolve(version && complaintAboutNode(version));
    });
  });
}
