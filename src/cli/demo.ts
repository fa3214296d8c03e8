import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Target } from "../client/find.ts";
import { Host } from "../client/host.ts";
import type { LoopRequest } from "../loops/request.ts";
import type { MonitorRequest } from "../monitors/spec.ts";
import type { Shell } from "../process/invocation.ts";
import { DEFAULT_LOG_CAP } from "../settings/log-cap.ts";
import { debug } from "../system/debug.ts";
import type { Install } from "../system/paths.ts";

const THINKING_MS = 1500;
const BYTES_PER_TOKEN = 4;

/** Each sample is a shell script, saved under the name that its command runs. */
const MONITORS: (MonitorRequest & { command: string; script: string })[] = [
  {
    description: "dev server",
    command: "serve --port 3000",
    match: " 500 ",
    script: String.raw`n=0; while :; do
for path in /api/items /api/cart /assets/app.js /api/users/7 /health; do
  n=$((n + 1)); status='\033[32m200'; [ $((n % 47)) = 0 ] && status='\033[31m500'
  printf "%s  GET %-16s $status\033[0m  %3d ms\n" "$(date +%T)" $path $((n * n % 89 + 3))
  sleep 0.$((n / 6 % 3 == 0 ? n % 9 : 1))
done; done`,
  },
  {
    description: "release build",
    command: "build --release",
    onDone: "Publish the release.",
    script: `for n in $(seq 120); do echo "compiled module $n"
echo '{"progress":{"current":'$n',"total":120,"message":"module '$n'"}}'; sleep 0.$((n / 7 % 4 + 1)); done`,
  },
  {
    description: "unit tests",
    command: "run-tests --all",
    onDone: "Fix what failed.",
    script: `for name in cart pricing search; do echo "ok   $name"; sleep 0.5; done
echo "FAIL checkout: expected 42, got 41"; echo "     at checkout.test.js:17"; exit 1`,
  },
  {
    description: "review worker",
    command: "review 412",
    onSignal: "Look at the worker.",
    script: `while :; do echo '{"monitorOutcome":{"status":"working"}}'; sleep 3
echo '{"monitorOutcome":{"status":"blocked","message":"needs approval"}}'; sleep 20; done`,
  },
  { description: "lint", command: "lint src", script: "echo 'Checked 214 files.'; sleep 1; echo 'No problems.'" },
  {
    description: "console",
    command: "console",
    terminal: true,
    script: `echo 'Press Enter, then i, to type here.'; while printf '> '; read -r line; do echo "You typed: $line"; done`,
  },
];

const LOOPS: LoopRequest[] = [
  { trigger: "20s", prompt: "Check the deploy", check: "date +%H:%M" },
  { trigger: "0 9 * * 1-5", prompt: "Review alerts", readOnly: true },
  { trigger: "monitor:error", prompt: "Triage the failure", recurring: true },
];

/** Runs a real engine over sample commands for as long as `use` does. In place of an agent, wakes are only counted. */
export async function withDemoSession(install: Install, use: (target: Target) => Promise<void>): Promise<void> {
  const shell = (): Shell => ({
    path: "/bin/sh",
    args: ["-c"],
    env: { ...process.env, PATH: `${host.holder}:${process.env.PATH}` },
  });
  const host: Host = new Host({
    session: { id: `demo-${process.pid}`, cwd: process.cwd(), isAttended: false, isThrowaway: false },
    bundle: install.bundle,
    maxLogBytes: DEFAULT_LOG_CAP,
    isSolitary: true,
    hasLoops: () => true,
    describe: () => ({ shell: shell(), lastIds: { monitor: 0, loop: 0 }, lastFires: [], run: "none" }),
  });
  let isThinking = false;
  async function answerWakes(): Promise<void> {
    isThinking = true;
    try {
      while (host.status?.due.idle) {
        const digest = await host.inboxes.take("idle");
        if (!digest) continue;
        await host.inboxes.confirm(digest.id);
        await sleep(THINKING_MS, undefined, { ref: false });
        await host.inboxes.runEnded("completed", Math.round(digest.text.length / BYTES_PER_TOKEN));
      }
    } finally {
      isThinking = false;
    }
  }
  host.on("status", () => isThinking || answerWakes().catch((error) => debug("the demo's stand-in agent", error)));
  try {
    await host.open();
    const { call } = await host.own();
    for (const loop of LOOPS) await call.createLoop(loop);
    for (const { script, ...monitor } of MONITORS) {
      writeFileSync(join(host.holder, monitor.command.replace(/ .*/, "")), `#!/bin/sh\n${script}\n`, { mode: 0o700 });
      await call.startMonitor(monitor, shell());
    }
    // Its own folder stands in for a project, so that no real kept monitor shows among the samples.
    await use({ project: host.holder, listing: host.listing });
  } finally {
    await host.close();
  }
}
