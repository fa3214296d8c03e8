import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { EngineGone } from "../../src/protocol/wire.ts";
import { FakeClock } from "../support/fake-clock.js";
import { EngineProcess } from "./engine-process.js";
import { Judge } from "./judge.js";
import { livingDoors } from "./living.js";

const PATIENCE_MS = 30_000;
const nextTurn = () => new Promise(setImmediate);

/** One project: its sessions, its Pi processes, their engines, and the wires between them. */
export class World {
  clock = new FakeClock();
  judge = new Judge(this.clock);
  wires = [];
  monitors = [];
  loops = [];
  allPis = [];
  #allEngines = [];
  #count = 0;

  constructor(project) {
    this.project = project;
    this.sessions = ["a", "b", "c"].map((id) => ({
      id,
      file: join(project, `${id}.jsonl`),
      recorded: new Set(),
      lastFires: [],
      lastIds: { monitor: 0, loop: 0 },
    }));
  }

  get pis() {
    return this.allPis.filter(({ isAlive }) => isAlive);
  }

  get engines() {
    return this.#allEngines.filter(({ isAlive }) => isAlive);
  }

  get closedSessions() {
    return this.sessions.filter((each) => !this.pis.some((pi) => pi.session === each || pi.nextSession === each));
  }

  /** The directions in which a message is waiting. */
  get queues() {
    return this.wires.flatMap(({ toEngine, toPi }) => [toEngine, toPi]).filter((queue) => queue.length > 0);
  }

  newName(prefix) {
    return `${prefix}${++this.#count}`;
  }

  newFolder() {
    const folder = join(this.project, this.newName("pi-monitors-"));
    mkdirSync(folder, { mode: 0o700 });
    return folder;
  }

  newPresence(folder) {
    const door = join(folder, this.newName("door"));
    livingDoors.add(door);
    return { door, pid: 1, place: "here" };
  }

  engineAt(folder) {
    return this.engines.find((process) => process.folder === folder);
  }

  async reachEngine(folder) {
    if (!this.engineAt(folder)) this.#allEngines.push(new EngineProcess(folder, this));
    const process = this.engineAt(folder);
    await process.ready;
    return process;
  }

  inBackground(work) {
    work?.catch((error) => error instanceof EngineGone || this.judge.fault(error.stack));
  }

  /** Lets every process finish the work in hand. */
  async settle() {
    const began = performance.now();
    do {
      if (performance.now() - began > PATIENCE_MS) throw new Error("An engine never finishes its work.");
      await nextTurn();
    } while (this.engines.some(({ isBusy }) => isBusy));
    await nextTurn();
  }

  /** Moves messages, for as long as `next` names a queue that has one. */
  async drain(next = () => this.queues[0]) {
    for (let moved = 0; next()?.length > 0; moved++) {
      if (moved > 5000) throw new Error("The messages never stop.");
      next().shift()();
      await this.settle();
    }
  }
}
