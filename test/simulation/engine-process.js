import { statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../../src/engine/connection.ts";
import { Engine } from "../../src/engine/engine.ts";
import { LeaseFeeds } from "../../src/engine/lease-feeds.ts";
import { Viewers } from "../../src/engine/viewers.ts";
import { removeFolder } from "../../src/system/private-folder.ts";
import { livingDoors } from "./living.js";

const STOP_MS = 20;

/** A real engine with its real files, in place of its process. Its commands do what the schedule tells them to. */
export class EngineProcess {
  isAlive = true;
  worksUnderWay = 0;
  stopsUnderWay = 0;
  wires = [];
  /** The running commands, by their text. */
  commands = new Map();

  constructor(folder, world) {
    this.folder = folder;
    this.world = world;
    this.presence = world.newPresence(folder);
    const whileAlive = (action) => () => this.isAlive && action();
    const clock = { ...world.clock, after: (ms, action) => world.clock.after(ms, whileAlive(action)) };
    const launcher = { start: async (launch) => this.#launch(launch), checkRoom() {}, async idle() {} };
    const boot = { folder, project: world.project, maxLogBytes: 1024 * 1024 };
    this.engine = new Engine(boot, { clock, presence: this.presence, launcher });
    this.feeds = new LeaseFeeds(this.engine, (work) => setImmediate(whileAlive(work)));
    this.ready = this.#during(() => this.engine.recover());
  }

  /** It has work that will be done without any time passing. */
  get isBusy() {
    return this.worksUnderWay > 0 && this.stopsUnderWay === 0;
  }

  accept(wire, messages) {
    this.wires.push(wire);
    const { engine, feeds } = this;
    const server = { engine, feeds, viewers: new Viewers(engine), during: (work) => this.#during(work) };
    const client = { status: (status) => wire.sendToPi(messages.status(status)), event() {}, warning() {} };
    const { calls, close } = connect(
      server,
      () => client,
      () => false,
    );
    const take = async (occasion) => {
      const holds = engine.leases.all.map(({ inbox }) => ({ inbox, hold: inbox.hold }));
      const digest = await calls.take(occasion);
      const wasHeld = digest && holds.some(({ inbox, hold }) => hold && inbox.inFlightId === digest.id);
      if (wasHeld) this.world.judge.fault("a wake was composed during a hold");
      return digest;
    };
    return { calls: { ...calls, take }, close };
  }

  async leaveIfIdle() {
    if (!this.engine.isIdle || this.worksUnderWay > 0 || this.wires.some(({ toEngine }) => toEngine.length > 0)) return;
    for (const wire of this.wires) wire.closeAtEngine(0);
    if (await this.engine.close()) removeFolder(this.folder);
    this.die(0);
  }

  die(unwritten) {
    this.isAlive = false;
    livingDoors.delete(this.presence.door);
    for (const wire of this.wires) wire.closeAtEngine(unwritten);
    // This closes the descriptors that the system would.
    for (const { log } of this.engine.monitors.all) log.rest();
  }

  /** It gets only half way through writing what it has not journaled yet. */
  tearJournal() {
    const path = join(this.folder, "journal");
    const before = statSync(path, { throwIfNoEntry: false });
    this.engine.journal.flush();
    const after = statSync(path);
    if (after.ino === before?.ino) truncateSync(path, Math.floor((before.size + after.size) / 2));
  }

  #launch({ command, output }) {
    const { promise, resolve } = Promise.withResolvers();
    const exit = (how) => {
      this.commands.delete(command);
      resolve(how);
    };
    this.commands.set(command, { print: (line) => output("stdout", Buffer.from(`${line}\n`)), exit });
    const stop = () => {
      this.stopsUnderWay++;
      this.engine.clock.after(STOP_MS, () => {
        this.stopsUnderWay--;
        exit({ signal: "SIGTERM" });
      });
    };
    return { pid: 1, ended: promise, stop };
  }

  async #during(work) {
    this.worksUnderWay++;
    try {
      return await work();
    } finally {
      this.worksUnderWay--;
    }
  }
}
