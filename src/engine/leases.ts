import { EventEmitter } from "node:events";
import type { LoopState } from "../loops/loop.ts";
import { orphan, place, takeAlong } from "../monitors/custody.ts";
import { tryToLookUpPorts } from "../monitors/serving.ts";
import type { Farewell, LeaseRequest, Leaving } from "../protocol/lease.ts";
import { liveListings, removeListing } from "../registry/listings.ts";
import { debug } from "../system/debug.ts";
import { SECOND } from "../time/duration.ts";
import type { Journal } from "./journal.ts";
import { Lease, type LeaseSurroundings, type SavedLease } from "./lease.ts";

/** How often a session that an earlier engine served, and that has not connected yet, is checked for life. */
const RECONNECT_CHECK_MS = 2 * SECOND;

/** The sessions that an engine serves, and what becomes of their monitors as they come and go. */
export class Leases extends EventEmitter<{ added: [Lease] }> {
  private readonly byHolder = new Map<string, Lease>();
  private readonly world: LeaseSurroundings;

  constructor(
    surroundings: Omit<LeaseSurroundings, "changed">,
    private readonly journal: Journal,
    private readonly changed: () => void,
  ) {
    super();
    this.world = { ...surroundings, changed: (lease) => this.edited(lease.holder) };
  }

  get all(): Lease[] {
    return [...this.byHolder.values()];
  }

  get home(): Lease | undefined {
    return this.find(this.world.folder);
  }

  find(holder: string | undefined): Lease | undefined {
    return this.byHolder.get(holder ?? "");
  }

  restore(saved: SavedLease, loops: LoopState[]): void {
    this.add(Lease.restore(saved, saved.listing.folder === this.world.folder ? loops : [], this.world));
  }

  /** Ends each restored lease whose Pi is gone, and goes on looking at the others until they have connected. */
  async endAbandoned(): Promise<void> {
    const awaited = this.all.filter(({ isConnected }) => !isConnected);
    const live = await liveListings(awaited.map(({ listing }) => listing));
    for (const lease of awaited) {
      if (!lease.isConnected && !live.includes(lease.listing)) await this.end(lease);
    }
    if (live.length > 0) this.world.clock.after(RECONNECT_CHECK_MS, () => void this.endAbandoned());
  }

  async open(request: LeaseRequest): Promise<Lease> {
    const before = this.find(request.listing.folder);
    const goesOn = before && !before.leaving && before.sessionId === request.listing.id;
    if (before && !goesOn) await this.leave(before, request.takesAlong ? "take-along" : (before.leaving ?? "switch"));
    const lease = goesOn ? before : this.add(new Lease(request, this.world));
    // This must not wait, or the journal could hold the new lease with ends that are still for the old session.
    for (const monitor of before && !goesOn ? before.monitors : []) {
      if (before?.leaving === "take-along") {
        takeAlong(monitor, lease);
      } else {
        orphan(monitor, this.world.clock.now());
        place(monitor, [lease]);
      }
    }
    await lease.connect(request);
    this.placeKept();
    return lease;
  }

  /** Closes a lease's session. Its monitors stay with it, if they are kept or taken along, until it ends or is replaced. */
  async leave(lease: Lease, how: Leaving): Promise<Farewell> {
    lease.leaving = how;
    lease.close();
    const ending = lease.monitors.filter(({ keep }) => !keep && how !== "take-along");
    const running = lease.monitors.filter(({ isRunning }) => isRunning);
    const farewell = {
      stopped: running.filter((monitor) => ending.includes(monitor)).map((monitor) => lease.describeOpen(monitor)),
      kept: running.filter(({ keep }) => keep).map((monitor) => lease.describeOpen(monitor)),
    };
    await Promise.all(ending.map((monitor) => this.world.monitors.discard(monitor)));
    return farewell;
  }

  /** Its Pi has quit, or died. */
  async end(lease: Lease): Promise<Farewell> {
    const leaving = this.leave(lease, "quit");
    // The kept ones do not wait for the others to stop, so that the next Pi finds them free.
    for (const monitor of lease.monitors.filter(({ keep }) => keep)) orphan(monitor, this.world.clock.now());
    this.placeKept();
    // For the notes of those that another session has adopted.
    void tryToLookUpPorts(this.world.monitors.all.filter(({ keep, owner, outbox }) => keep && owner && outbox.hasNote));
    const farewell = await leaving;
    if (this.find(lease.holder) === lease) this.byHolder.delete(lease.holder);
    this.edited(lease.holder);
    await this.unlistIfDead(lease);
    return farewell;
  }

  /** Gives each kept monitor to the session that should have it. A print run adopts nothing. */
  placeKept(): void {
    const sessions = this.all.filter(
      ({ isConnected, leaving, listing }) => isConnected && !leaving && listing.isAttended,
    );
    for (const monitor of this.world.monitors.all) {
      if (monitor.keep) place(monitor, sessions);
    }
  }

  private add(lease: Lease): Lease {
    this.byHolder.set(lease.holder, lease);
    lease.bus.on("edited", (id) => {
      this.journal.edit(`loop:${id}`, () => this.home?.loops?.scheduler?.find(id)?.state);
      this.edited(lease.holder);
    });
    this.emit("added", lease);
    return lease;
  }

  private edited(holder: string): void {
    this.journal.edit(`lease:${holder}`, () => this.find(holder)?.save());
    this.changed();
  }

  private async unlistIfDead({ isHome, listing }: Lease): Promise<void> {
    try {
      if (isHome && (await liveListings([listing])).length === 0) removeListing(listing);
    } catch (error) {
      debug("a dead session stays listed", error);
    }
  }
}
