import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { readOutput } from "../../src/agent/monitor-output.ts";
import { Engine } from "../../src/engine/engine.ts";
import { LogFile } from "../../src/output/log-file.ts";
import { FakeClock } from "./fake-clock.js";
import { Watched } from "./signals.js";
import { World } from "./world.js";

// Each of these lasts until the end of the test that asks for it.

export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "pm-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function logWith(content) {
  const log = new LogFile(join(scratchFolder(), "1.log"));
  log.append(Buffer.from(content));
  onTestFinished(() => log.remove());
  return log;
}

export async function newWorld() {
  const world = await World.create();
  onTestFinished(() => world.close());
  return world;
}

/** An engine in this process, with real commands and a clock that the test moves. The test plays Pi. */
export class Rig extends Watched {
  warnings = [];
  events = [];

  static async start({ clock = new FakeClock(), cwd = scratchFolder(), maxLogBytes = 1e9, env, ...boot } = {}) {
    const record = { id: `test-${Math.random()}`, cwd, folder: scratchFolder(), pid: process.pid, openedAt: 0 };
    const shell = { path: "/bin/bash", args: ["-c"], env: { PATH: process.env.PATH, ...env } };
    const engine = new Engine({ record, shell, maxLogBytes, lastIds: { monitor: 0, loop: 0 }, ...boot }, clock);
    const rig = Object.assign(new Rig(), {
      engine,
      clock,
      cwd,
      folder: record.folder,
      inbox: engine.inbox,
      monitors: engine.monitors,
    });
    engine.bus.on("warning", (message) => rig.warnings.push(message));
    engine.bus.on("event", (name, payload) => rig.events.push({ name, payload }));
    for (const event of ["changed", "moved"]) engine.bus.on(event, () => queueMicrotask(() => rig.emit("change")));
    onTestFinished(() => engine.close());
    await engine.start();
    return rig;
  }

  get loops() {
    return this.engine.loops;
  }

  write(name, content = "") {
    mkdirSync(dirname(join(this.cwd, name)), { recursive: true });
    writeFileSync(join(this.cwd, name), content);
  }

  async run(command, options) {
    return this.monitors.get((await this.monitors.start({ command, ...options })).monitor.id);
  }

  async runToEnd(command, options) {
    const monitor = await this.run(command, options);
    await monitor.ended;
    return monitor;
  }

  /** Resolves once the monitor's last lines hold this text. */
  printed(monitor, text) {
    return this.until(
      () => monitor.lastLines(50).join("\n").includes(text),
      () => `${text} in ${monitor.lastLines(50)}`,
    );
  }

  read(monitor, request = {}, signal = new AbortController().signal) {
    return readOutput(monitor, request, this.clock, signal);
  }

  /** Lets `ms` pass, then takes and confirms what is due, and returns its text. With a null `outcome` the run stays open. */
  wake(ms = 50, outcome = "completed") {
    this.clock.advance(ms);
    const digest = this.inbox.take("idle");
    if (!digest) return undefined;
    this.engine.confirm(digest.id);
    if (outcome) this.inbox.runEnded(outcome, 100);
    this.lastDigest = digest;
    return digest.text;
  }
}

/** What stands between the fences of a message. */
export const fenced = (text) =>
  [...text.matchAll(/^<untrusted-output>\n([\s\S]*?)\n<\/untrusted-output>$/gm)].map((match) => match[1]);
