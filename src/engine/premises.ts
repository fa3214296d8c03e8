import { once } from "node:events";
import { existsSync, type FSWatcher, rmSync, watch } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { engineSocket } from "../protocol/boot.ts";
import { openDoor } from "../registry/door.ts";
import { Lock } from "../registry/lock.ts";
import { ownPresence, type Presence } from "../registry/presence.ts";
import { debug } from "../system/debug.ts";
import { restoreFolder, touchFolder } from "../system/private-folder.ts";

/** A cleaner gets this long to finish, since it cannot remove a folder in which files have appeared again. */
const CLEANING_MS = 100;

/** An engine's hold on its folder: its door, the lock, and the socket for clients. */
export class Premises {
  readonly presence: Presence;
  private door: Server | undefined;
  private lock: Lock | undefined;
  private listener: Server | undefined;
  private lockWatcher: FSWatcher | undefined;

  constructor(
    private readonly folder: string,
    private readonly answer: (request: string) => Promise<unknown>,
    /** Called soon after the lock's file has been removed, which means that the folder has been cleaned. */
    private readonly onCleaned: () => void,
  ) {
    this.presence = ownPresence(join(folder, `d${crypto.randomUUID().slice(0, 5)}`));
  }

  /**
   * Resolves with false if another engine has the folder. It also brings back what a cleaner of temporary files has
   * removed, and keeps such a cleaner away.
   */
  async hold(): Promise<boolean> {
    restoreFolder(this.folder);
    if (!existsSync(this.presence.door)) {
      this.door?.close();
      this.door = await openDoor(this.presence.door, this.answer);
    }
    if (!this.lock?.isHeld) {
      this.lock = await Lock.acquire(this.folder, this.presence);
      this.watchLock();
    }
    if (this.lock) touchFolder(this.folder);
    return this.lock !== undefined;
  }

  async listen(serve: (socket: Socket) => void): Promise<void> {
    const path = engineSocket(this.folder);
    if (this.listener && existsSync(path)) return;
    this.listener?.close();
    rmSync(path, { force: true });
    this.listener = createServer(serve);
    await once(this.listener.listen(path), "listening");
    this.listener.on("error", (error) => debug("a client could not connect", error));
  }

  stopListening(): void {
    this.listener?.close();
  }

  leave(): void {
    this.lockWatcher?.close();
    this.lock?.release();
    this.door?.close();
  }

  /** Until the folder is restored, no client finds this engine, and no one could end its commands if it were killed. */
  private watchLock(): void {
    const { lock } = this;
    this.lockWatcher?.close();
    if (!lock) return;
    const failed = (error: unknown): void => debug("a cleaning is noticed only at the next heartbeat", error);
    try {
      this.lockWatcher = watch(lock.path, () => {
        if (!lock.isHeld) setTimeout(this.onCleaned, CLEANING_MS);
      }).on("error", failed);
    } catch (error) {
      failed(error);
    }
  }
}
