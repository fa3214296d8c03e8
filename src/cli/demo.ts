import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { wakeMessage } from "../agent/message.ts";
import type { Target } from "../client/find.ts";
import { Host } from "../client/host.ts";
import type { Shell } from "../process/invocation.ts";
import { DEFAULT_LOG_CAP } from "../settings/log-cap.ts";
import { debug } from "../system/debug.ts";
import type { Install } from "../system/paths.ts";
import { newFolder, removeFolder } from "../system/private-folder.ts";
import type { Digest } from "../wakes/source.ts";
import { SAMPLE_PROJECTS, type SampleProject } from "./demo-samples.ts";

const THINKING_MS = 1500;
const BYTES_PER_TOKEN = 4;

/** Runs real engines over sample commands for as long as `use` does. */
export async function withDemoSessions(install: Install, use: (targets: Target[]) => Promise<void>): Promise<void> {
  const root = newFolder();
  const sessions = SAMPLE_PROJECTS.map((sample) => new DemoSession(sample, join(root, sample.folder), install));
  try {
    await Promise.all(sessions.map((session) => session.start()));
    await use(sessions.map(({ host }) => ({ project: host.project, listing: host.listing, shownAs: "a sample" })));
  } finally {
    await Promise.all(sessions.map(({ host }) => host.close()));
    removeFolder(root);
  }
}

/** One sample project, with a stand-in for its agent. */
class DemoSession {
  readonly host: Host;
  private readonly shell: Shell;
  /** Why the stand-in gives up on a goal, by the loop's id. */
  private readonly blockers = new Map<string, string | undefined>();
  private isThinking = false;

  constructor(
    private readonly sample: SampleProject,
    private readonly cwd: string,
    { bundle }: Install,
  ) {
    mkdirSync(cwd);
    // A sample must not reach the user's phone.
    const env = { ...process.env, PATH: `${cwd}:${process.env.PATH}`, PI_MONITORS_NOTIFY: undefined };
    this.shell = { path: "/bin/sh", args: ["-c"], env };
    this.host = new Host({
      session: {
        id: `demo-${process.pid}-${sample.folder}`,
        name: sample.session,
        cwd,
        isAttended: false,
        isThrowaway: false,
      },
      bundle,
      maxLogBytes: DEFAULT_LOG_CAP,
      isSolitary: true,
      hasLoops: () => true,
      describe: () => ({ shell: this.shell, lastIds: { monitor: 0, loop: 0 }, lastFires: [], run: "none" }),
    });
    this.host.on("status", () => this.answerWakes().catch((error) => debug("the demo's stand-in agent", error)));
  }

  async start(): Promise<void> {
    await this.host.open();
    const { call } = await this.host.own();
    for (const [index, { blockedBy, ...loop }] of this.sample.loops.entries()) {
      this.blockers.set(String(index + 1), blockedBy);
      await call.createLoop(loop);
    }
    for (const { script, isMuted, ...request } of this.sample.monitors) {
      writeFileSync(join(this.cwd, request.command.replace(/ .*/, "")), `#!/bin/sh\n${script}\n`, { mode: 0o700 });
      try {
        const { monitor } = await call.startMonitor(request, this.shell);
        if (isMuted) await call.muteMonitor(monitor.id, true);
      } catch (error) {
        if (!request.terminal) throw error;
        debug("this system has no terminals, so that sample is left out", error);
      }
    }
  }

  private async answerWakes(): Promise<void> {
    if (this.isThinking) return;
    this.isThinking = true;
    try {
      while (this.host.status?.due.idle) {
        const digest = await this.host.inboxes.take("idle");
        if (digest) await this.answer(digest);
      }
    } finally {
      this.isThinking = false;
    }
  }

  private async answer(digest: Digest): Promise<void> {
    const { inboxes } = this.host;
    await inboxes.confirm({ id: digest.id });
    for (const { loopId } of digest.parts.flatMap(({ fire }) => fire ?? [])) {
      const state = this.blockers.get(loopId);
      if (state) await this.host.ownClient?.call.updateLoop(loopId, { status: "paused", state });
    }
    await sleep(THINKING_MS, undefined, { ref: false });
    await inboxes.runEnded("completed", Math.round(wakeMessage(digest).text.length / BYTES_PER_TOKEN));
  }
}
