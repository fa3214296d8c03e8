import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { textOf, textOfSection, wakeMessage } from "../../src/agent/message.ts";
import { listEntries, listResult } from "../../src/agent/monitor-list.ts";
import { outputResult } from "../../src/agent/monitor-output.ts";
import { readinessResult } from "../../src/agent/monitor-ready.ts";
import { connect } from "../../src/engine/connection.ts";
import { Engine } from "../../src/engine/engine.ts";
import { LeaseFeeds } from "../../src/engine/lease-feeds.ts";
import { Viewers } from "../../src/engine/viewers.ts";
import { LogFile } from "../../src/output/log-file.ts";
import { Launcher } from "../../src/process/command.ts";
import { PROTOCOL } from "../../src/protocol/calls.ts";
import { openDoor } from "../../src/registry/door.ts";
import { doorbellIn } from "../../src/registry/listings.ts";
import { ownPresence } from "../../src/registry/presence.ts";
import { announcementOf } from "../../src/state/describe.ts";
import { FakeClock } from "./fake-clock.js";
import { scratchFolder } from "./scratch-folder.js";
import { Watched } from "./signals.js";

// Each of these lasts until the end of the test that asks for it.

export function logWith(content) {
  const log = new LogFile(join(scratchFolder(), "1.log"));
  log.append(Buffer.from(content));
  onTestFinished(() => log.remove());
  return log;
}

let testHome;

/** Gives this process a home folder of the test's own. Asked again in the same test, it gives the same one. */
export function scratchHome() {
  if (testHome) return testHome;
  testHome = scratchFolder();
  vi.stubEnv("HOME", testHome);
  onTestFinished(() => {
    testHome = undefined;
    vi.unstubAllEnvs();
  });
  return testHome;
}

/** This process, as those see it who try its door. */
export async function livePresence(path = join(scratchFolder(), "door")) {
  const door = await openDoor(path, async () => {});
  onTestFinished(() => void door.close());
  return ownPresence(path);
}

/** A client of an engine in this process. Once it has a lease it is a session, and the test plays its Pi. */
class Guest extends Watched {
  warnings = [];
  events = [];
  /** The needs for which the person was called, each as a whole sentence. */
  announcements = [];

  constructor(server) {
    super();
    this.server = server;
    this.engine = server.engine;
    this.clock = server.engine.clock;
    const messages = {
      changed() {},
      status() {},
      warning: (message) => this.warnings.push(message),
      event: (name, payload) => this.events.push({ name, payload }),
      announced: (needs) =>
        this.announcements.push(...needs.map((need) => announcementOf(this.engine.boot.project, need))),
    };
    const connection = connect(
      server,
      () => messages,
      () => false,
    );
    this.call = connection.calls;
    this.disconnect = connection.close;
    for (const event of ["changed", "moved"]) this.engine.on(event, () => queueMicrotask(() => this.emit("change")));
  }

  async takeLease({ id = crypto.randomUUID(), folder = scratchFolder(), isAttended = true, env, ...request } = {}) {
    const { project } = this.engine.boot;
    const presence = await livePresence(doorbellIn(folder));
    const about = { id, cwd: project, project, openedAt: 0, isAttended, isThrowaway: false, folder };
    this.listing = { ...presence, ...about, protocol: PROTOCOL };
    this.shell = { path: "/bin/bash", args: ["-c"], env: { PATH: process.env.PATH, ...env } };
    await this.call.lease({
      listing: this.listing,
      shell: this.shell,
      lastIds: { monitor: 0, loop: 0 },
      lastFires: [],
      run: "none",
      expected: [],
      ...request,
    });
    this.lease = this.engine.leases.find(folder);
    this.inbox = this.lease.inbox;
    return this;
  }

  snapshot() {
    return this.engine.snapshot(this.listing?.folder);
  }

  /** The texts of the notes that wait for this session. */
  get notes() {
    return this.inbox.notes.pending.map(textOfSection);
  }

  /** The text of `MonitorOutput`. */
  async read(monitor, request = {}, ticket = undefined) {
    return textOf(outputResult(await this.call.readOutput(monitor.id, request, ticket), request).paragraphs);
  }

  /** The text of `MonitorInput`. */
  async converse(monitor, input) {
    return textOf(outputResult(await this.call.converse(monitor.id, input)).paragraphs);
  }

  /** The text of `MonitorList`. */
  async list() {
    const entries = listEntries(await this.call.listMonitors(), this.listing.folder, this.clock.now());
    return textOf(listResult(entries, this.clock.now()).paragraphs);
  }

  /** How a wait for `ready` ends, with the text that the agent gets for it. */
  async awaitReady(monitor, limitMs = 60_000) {
    const answer = await this.call.awaitReady(monitor.id, limitMs);
    const text = answer.hasEnded ? textOfSection(answer.wake) : textOf(readinessResult(answer).paragraphs);
    return { ...answer, text };
  }

  /** Takes what is due, with its text, and leaves it in flight. */
  take(occasion = "idle") {
    const digest = this.inbox.take(occasion);
    return digest && { ...digest, ...wakeMessage(digest) };
  }

  /** Lets `ms` pass, then takes and confirms what is due, and returns its text. With a null `outcome` the run stays open. */
  wake(ms = 50, outcome = "completed") {
    this.clock.advance(ms);
    const digest = this.take();
    if (!digest) return undefined;
    // With no socket between, the call has had its effect when it returns.
    void this.call.confirm(digest);
    if (outcome) this.inbox.runEnded(outcome, 100);
    this.lastDigest = digest;
    return digest.text;
  }
}

/** An engine in this process, with real commands and a clock that the test moves, and the session that it belongs to. */
export class Rig extends Guest {
  /** With `hasSession: false` no Pi is open. In a `folder` that an engine has had, it takes up what that one left. */
  static async start({
    clock = new FakeClock(),
    cwd = scratchFolder(),
    folder = scratchFolder(),
    maxLogBytes = 1e9,
    hasSession = true,
    ...session
  } = {}) {
    scratchHome();
    const parts = { clock, presence: await livePresence(), launcher: new Launcher(folder) };
    const engine = new Engine({ folder, project: cwd, maxLogBytes }, parts);
    const feeds = new LeaseFeeds(engine, queueMicrotask);
    const rig = new Rig({ engine, feeds, viewers: new Viewers(engine), during: (work) => work() });
    onTestFinished(() => rig.close());
    await engine.recover();
    return hasSession ? rig.takeLease({ folder, ...session }) : rig;
  }

  get cwd() {
    return this.engine.boot.project;
  }

  get folder() {
    return this.engine.boot.folder;
  }

  get monitors() {
    return this.engine.monitors;
  }

  get launcher() {
    return this.engine.parts.launcher;
  }

  get loops() {
    return this.lease.loops.require();
  }

  /** A client with no lease, as the dashboard and the command line are. */
  user() {
    return new Guest(this.server);
  }

  /** Another Pi of the project. */
  otherSession(session) {
    return new Guest(this.server).takeLease(session);
  }

  /** The engine that follows if this one is killed now: it finds the same journal, and the same Pi comes back. */
  async successor(options) {
    this.engine.save();
    const journal = join(this.folder, "journal");
    const left = readFileSync(journal);
    await this.close();
    writeFileSync(journal, left);
    const { cwd, folder, listing } = this;
    return Rig.start({ cwd, folder, id: listing.id, clock: new FakeClock(this.clock.now()), ...options });
  }

  close() {
    this.closing ??= this.engine.close();
    return this.closing;
  }

  write(name, content = "") {
    mkdirSync(dirname(join(this.cwd, name)), { recursive: true });
    writeFileSync(join(this.cwd, name), content);
  }

  start(request, ticket) {
    return this.call.startMonitor(request, this.shell, ticket);
  }

  async run(command, options) {
    return this.engine.monitor((await this.start({ command, ...options })).monitor.id);
  }

  async runToEnd(command, options) {
    const monitor = await this.run(command, options);
    await monitor.ended;
    return monitor;
  }

  /** A watcher of a command that fails, once it has used up its restarts. */
  async runUntilDown(command, options) {
    const monitor = await this.run(command, { watch: true, ...options });
    for (let restarts = 0; monitor.isRunning; restarts++) {
      await this.until(
        () => !monitor.isRunning || (monitor.phase.step === "backoff" && monitor.view().restarts === restarts),
      );
      if (monitor.isRunning) this.clock.advance(monitor.phase.restartAt - this.clock.now());
    }
    return monitor;
  }

  /** Resolves once the monitor's last lines hold this text. */
  printed(monitor, text) {
    return this.until(
      () => monitor.lastLines(50).join("\n").includes(text),
      () => `${text} in ${monitor.lastLines(50)}`,
    );
  }
}
