import { rmdirSync } from "node:fs";
import type { LoopState } from "../loops/loop.ts";
import { readLoops, writeLoops } from "../loops/loops-file.ts";
import type { SavedLoops } from "../loops/saved-loop.ts";
import { Scheduler } from "../loops/scheduler.ts";
import type { Services } from "../loops/services.ts";
import type { LeaseRequest } from "../protocol/lease.ts";
import { earlierListing } from "../registry/listings.ts";
import { Lock } from "../registry/lock.ts";
import { HEARTBEAT_MS, type Presence } from "../registry/presence.ts";
import { debug } from "../system/debug.ts";
import { messageOf } from "../system/errors.ts";
import { loopsLockPath } from "../system/paths.ts";
import { Alarm } from "../time/alarm.ts";
import { SECOND } from "../time/duration.ts";

const RETRY_MS = 2 * SECOND;

/** A session's loops, which one engine at a time may have: the one that holds the lock on their file. */
export class SessionLoops {
  scheduler: Scheduler | undefined;
  /** Why there is no scheduler. */
  private obstacle = "Loops are still being opened. Try again.";
  private lock: Lock | undefined;
  private lockFailure = "another Pi has taken over this session's loops";
  private isClosed = false;
  private readonly next: Alarm;

  constructor(
    private readonly request: LeaseRequest,
    private readonly presence: Presence,
    private readonly services: Services,
    private readonly changed: () => void,
  ) {
    this.next = new Alarm(services.clock, () => void (this.scheduler ? this.renewLock() : this.open()));
  }

  get problem(): string | undefined {
    return this.scheduler ? this.scheduler.problem : this.obstacle;
  }

  require(): Scheduler {
    if (this.scheduler) return this.scheduler;
    throw new Error(this.obstacle);
  }

  /** Takes over the loops or, while another Pi has them, waits until it lets go. The journal is newer than the file. */
  async open(journaled?: { nextId: number; loops: LoopState[] }): Promise<void> {
    const { loopsPath, lastIds, lastFires, listing } = this.request;
    const warn = (message: string): unknown => this.services.bus.emit("warning", message);
    try {
      const earlier = loopsPath ? await earlierListing(listing) : undefined;
      if (earlier || !(await this.tryLock())) return this.waitFor(earlier);
      const saved = journaled ?? asStates(loopsPath ? await readLoops(loopsPath, warn) : { nextId: 1, loops: [] });
      if (this.isClosed) return this.unlock();
      const nextId = Math.max(saved.nextId, lastIds.loop + 1);
      const scheduler = new Scheduler({ ...saved, nextId }, (loops) => this.write(loops), this.services);
      this.scheduler = scheduler;
      for (const loop of scheduler.all) {
        if (journaled) scheduler.changed(loop);
        else loop.countRecorded(lastFires);
        this.services.bus.emit("edited", loop.saved.id);
      }
      if (loopsPath) this.next.setIn(HEARTBEAT_MS);
    } catch (error) {
      this.obstacle = messageOf(error);
      warn(this.obstacle);
    }
    this.changed();
  }

  close(): void {
    this.isClosed = true;
    this.next.clear();
    this.dropScheduler("This session has closed.");
    this.unlock();
  }

  /** False if another engine holds it. Where no lock can be made the loops still run, but are not saved. */
  private async tryLock(): Promise<boolean> {
    if (!this.request.loopsPath) return true;
    try {
      this.lock = await Lock.acquire(loopsLockPath(this.request.listing.id), this.presence);
      return this.lock !== undefined;
    } catch (error) {
      this.lockFailure = messageOf(error);
      return true;
    }
  }

  private unlock(): void {
    try {
      if (!this.lock) return;
      this.lock.release();
      rmdirSync(loopsLockPath(this.request.listing.id));
    } catch (error) {
      debug("the folder of the loops' lock stays", error);
    }
  }

  private async renewLock(): Promise<void> {
    try {
      if (this.lock?.isHeld) this.lock.touch();
      else if (!(await this.tryLock())) return this.waitFor(undefined);
    } catch (error) {
      debug("the loops' lock could not be touched", error);
    }
    if (this.isClosed) this.unlock();
    else this.next.setIn(HEARTBEAT_MS);
  }

  private waitFor(other: { pid: number } | undefined): void {
    const which = other ? `another Pi (process ${other.pid})` : "another Pi";
    this.dropScheduler(`This session is also open in ${which}, which keeps its loops. Use or close that one.`);
    if (!this.isClosed) this.next.setIn(RETRY_MS);
  }

  private dropScheduler(obstacle: string): void {
    const { scheduler } = this;
    scheduler?.close();
    this.scheduler = undefined;
    this.obstacle = obstacle;
    for (const loop of scheduler?.all ?? []) {
      this.services.inbox.drop(loop);
      this.services.bus.emit("edited", loop.saved.id);
    }
    this.changed();
  }

  private write(loops: SavedLoops): void {
    const { loopsPath } = this.request;
    if (!loopsPath) return;
    if (!this.lock?.isHeld) throw new Error(this.lockFailure);
    writeLoops(loopsPath, loops);
  }
}

function asStates({ nextId, loops }: SavedLoops): { nextId: number; loops: LoopState[] } {
  return { nextId, loops: loops.map((saved) => ({ saved })) };
}
