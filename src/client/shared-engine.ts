// With no Pi open, a project's new kept commands go to one engine, as each engine takes some 60 MB.
import { join } from "node:path";
import { PROTOCOL } from "../protocol/calls.ts";
import { openDoor } from "../registry/door.ts";
import { findOrCreate } from "../registry/find-or-create.ts";
import { keptFilesOf } from "../registry/kept-file.ts";
import { isHere, ownPresence } from "../registry/presence.ts";
import { debug } from "../system/debug.ts";
import { projectPath } from "../system/paths.ts";
import { newFolder, removeFolder } from "../system/private-folder.ts";
import { Client, EngineStuck } from "./client.ts";

/** Finds the project's engine that has a given fingerprint, or has one started. It serves for one new command. */
export class SharedEngine {
  /** The folders of engines that have not answered, so that none is waited for twice. */
  private readonly stuck = new Set<string>();

  constructor(
    private readonly project: string,
    private readonly fingerprint: string,
    /** Connects to the engine of a folder, and starts one there if there is none. */
    private readonly connectOrStart: (folder: string) => Promise<Client>,
  ) {}

  async connect(): Promise<Client> {
    const running = await this.findRunning();
    return running === undefined ? this.startUnlessAnotherDoes() : this.connectOrStart(running);
  }

  /** Callers that come at the same moment take turns, so that the first starts an engine and the others find it. */
  private async startUnlessAnotherDoes(): Promise<Client> {
    const folder = newFolder();
    // A lock counts for as long as its holder answers on a socket.
    const presence = ownPresence(join(folder, "caller"));
    const socket = await openDoor(presence.door, () => Promise.reject(new Error("not a request")));
    let running: string | undefined;
    const joinRunning = async (): Promise<Client | undefined> => {
      running = await this.findRunning();
      return running === undefined ? undefined : this.connectOrStart(running);
    };
    try {
      const lockFolder = projectPath(this.project, "launching");
      return await findOrCreate(lockFolder, presence, joinRunning, () => this.connectOrStart(folder));
    } finally {
      socket.close();
      if (running) removeFolder(folder);
    }
  }

  /** Resolves with the folder of the first fitting engine to answer. One that is dead or leaving takes no connection. */
  private async findRunning(): Promise<string | undefined> {
    const folders = keptFilesOf(this.project)
      .filter(({ fingerprint, protocol }) => fingerprint === this.fingerprint && protocol === PROTOCOL)
      .filter(({ engine, folder }) => engine && isHere(engine) && !this.stuck.has(folder))
      .map(({ folder }) => folder);
    const decided = Promise.withResolvers<void>();
    try {
      return await Promise.any(folders.map((folder) => this.greet(folder, decided.promise)));
    } catch (error) {
      debug("no running engine can be shared", error);
      return undefined;
    } finally {
      decided.resolve();
    }
  }

  /** Resolves with the folder if its engine answers before the search is `decided`. */
  private async greet(folder: string, decided: Promise<void>): Promise<string> {
    const client = await Client.connect(folder);
    void decided.then(() => client.close());
    try {
      const { hasSession } = await client.call.hello();
      if (hasSession) throw new Error(`The engine in ${folder} has become a Pi's own.`);
      return folder;
    } catch (error) {
      if (error instanceof EngineStuck) this.stuck.add(folder);
      throw error;
    }
  }
}
