import { PROTOCOL } from "../../src/protocol/calls.ts";
import { loopsPath } from "../../src/system/paths.ts";
import { Agent } from "./agent.js";
import { Host } from "./host.js";
import { livingDoors } from "./living.js";

export const SHELL = { path: "/bin/sh", args: ["-c"], env: {} };

/** A model of a Pi process, which opens sessions, passes their leases on, and ends. */
export class Pi {
  isAlive = true;
  /** It is between two sessions, or on its way out. */
  isChanging = false;

  constructor(world, session) {
    this.world = world;
    this.folder = world.newFolder();
    this.presence = world.newPresence(this.folder);
    world.inBackground(this.#open(session, []));
  }

  get canChange() {
    return !this.isChanging && this.agent.isAtRest;
  }

  async reload() {
    this.takesAlong = false;
    const held = await this.#close();
    // A reload takes far longer than the calls that are on their way.
    await Promise.allSettled(held.map(({ client }) => client.call.hello()));
    await this.#open(this.session, held);
  }

  async switchTo(session, how) {
    this.nextSession = session;
    this.takesAlong = how === "take-along";
    const held = await this.#close();
    await Promise.allSettled(held.map(({ client }) => client.call.leave(how)));
    await this.#open(
      session,
      held.map(({ folder, client }) => ({ folder, client })),
    );
  }

  async quit() {
    const held = await this.#close();
    await Promise.allSettled(held.map(({ client }) => client.call.leave("quit")));
    this.die();
  }

  die() {
    this.isAlive = false;
    this.host.isClosed = true;
    livingDoors.delete(this.presence.door);
    for (const wire of this.world.wires) {
      if (wire.holder === this.folder) wire.closeAtPi();
    }
  }

  #close() {
    this.isChanging = true;
    this.agent.courier.close();
    return this.host.letGo();
  }

  async #open(session, held) {
    const { world, folder } = this;
    const listing = {
      ...this.presence,
      id: session.id,
      cwd: world.project,
      project: world.project,
      openedAt: world.clock.now(),
      isAttended: true,
      isThrowaway: false,
      folder,
      protocol: PROTOCOL,
    };
    const describe = () => ({
      shell: SHELL,
      sessionFile: session.file,
      loopsPath: loopsPath(session.id),
      lastIds: session.lastIds,
      lastFires: session.lastFires,
      takesAlong: this.takesAlong,
      run: this.agent.courier.run,
    });
    const statusChanged = (status) => {
      this.agent.courier.statusChanged(status);
      if (status && status.lastIds.loop > session.lastIds.loop) session.lastIds = status.lastIds;
    };
    const after = (ms, action) => world.clock.after(ms, () => this.isAlive && action());
    this.session = session;
    this.nextSession = undefined;
    this.host = new Host(world, listing, { describe, statusChanged });
    this.agent = new Agent(world, session, this.host, { ...world.clock, after });
    await Promise.all(held.map((tie) => this.host.lease(tie.folder, tie.status)));
    for (const { client } of held) client?.closeAtPi();
    this.isChanging = false;
    this.host.adopt();
    await this.host.lease(folder);
  }
}
