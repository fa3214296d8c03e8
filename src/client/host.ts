import { EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import type { Server } from "node:net";
import { hasNewsFor } from "../monitors/saved-monitor.ts";
import { PROTOCOL } from "../protocol/calls.ts";
import type { Farewell, LeaseRequest, LeaseStatus, Leaving } from "../protocol/lease.ts";
import { answerAt, openDoor } from "../registry/door.ts";
import { keptFilesOf, keptStamp, readKeptFile, unexpiredIn } from "../registry/kept-file.ts";
import { doorbellIn, type Listing, publishListing, RING, removeListing, touchListing } from "../registry/listings.ts";
import { HEARTBEAT_MS, ownPresence } from "../registry/presence.ts";
import type { Need } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { messageOf } from "../system/errors.ts";
import { realPath } from "../system/paths.ts";
import { newFolder, removeFolder, restoreFolder } from "../system/private-folder.ts";
import { SECOND } from "../time/duration.ts";
import type { Client } from "./client.ts";
import type { Handover } from "./handover.ts";
import { Inboxes } from "./inboxes.ts";
import { type Engines, isOutOfReach } from "./project.ts";
import { killEngine } from "./reach.ts";
import { reapIfAbandoned } from "./sweep.ts";
import { Tie, type TieHolder } from "./tie.ts";

const LOOK_FOR_KEPT_MS = SECOND;

export interface HostSettings {
  session: Pick<Listing, "id" | "name" | "cwd" | "isAttended" | "hasTerminal" | "isThrowaway">;
  bundle: string;
  maxLogBytes: number;
  isSolitary?: boolean;
  /** Whether the session has loops that need an engine. */
  hasLoops(): boolean;
  describe(): Omit<LeaseRequest, "listing" | "expected">;
}

/** An open session's side of things: its listing and doorbell, its own engine, and its leases on the project's others. */
export class Host
  extends EventEmitter<{
    status: [LeaseStatus | undefined];
    event: [name: string, payload: object, isFromOwnEngine: boolean];
    warning: [message: string];
    announced: [needs: Need[]];
    /** An engine is gone for good, with these monitors. */
    down: [LeaseStatus | undefined];
  }>
  implements Engines, TieHolder
{
  readonly listing: Listing;
  readonly inboxes = new Inboxes(() => [...this.ties.values()]);
  private readonly ties = new Map<string, Tie>();
  private readonly timers: NodeJS.Timeout[] = [];
  private readonly warnedOf = new Set<string>();
  private doorbell: Server | undefined;
  private seenKept = "";
  private isClosed = false;

  /** With a `handover` it goes on in the folder of the same Pi's last session, or of this one before a reload. */
  constructor(
    private readonly settings: HostSettings,
    private readonly handover?: Handover,
  ) {
    super();
    const { session } = settings;
    const folder = handover?.listing.folder ?? newFolder();
    const reloaded = handover?.listing.id === session.id ? handover.listing : undefined;
    this.listing = {
      ...session,
      ...ownPresence(doorbellIn(folder)),
      project: realPath(session.cwd),
      openedAt: reloaded?.openedAt ?? Date.now(),
      isThrowaway: reloaded?.isThrowaway ?? session.isThrowaway,
      folder,
      protocol: PROTOCOL,
    };
  }

  get project(): string {
    return this.listing.project;
  }

  get holder(): string {
    return this.listing.folder;
  }

  get bundle(): string {
    return this.settings.bundle;
  }

  get status(): LeaseStatus | undefined {
    return this.inboxes.status;
  }

  /** Its own engine, if that is running. Nothing is started. */
  get ownClient(): Client | undefined {
    return this.ties.get(this.holder)?.client;
  }

  /** Makes the session reachable, and takes up the leases that were handed over. */
  async open(): Promise<void> {
    const { handover } = this;
    this.doorbell = handover?.doorbell;
    if (this.doorbell) answerAt(this.doorbell, (request) => this.answerRing(request));
    try {
      await this.beReachable(publishListing);
    } catch (error) {
      this.warning(`The pi-monitors command will not find this session: ${messageOf(error)}`);
    }
    const leases = (handover?.leases ?? []).map(({ folder, status }) => this.reconnect(this.tieTo(folder), status));
    await Promise.all(leases);
    handover?.close();
    this.every(HEARTBEAT_MS, () => this.heartbeat());
    if (this.listing.isAttended) this.every(LOOK_FOR_KEPT_MS, () => this.adopt());
  }

  /** Takes a lease on each engine of the project that has, or may come to have, something for this session. */
  async adopt(): Promise<void> {
    const stamp = keptStamp(this.project);
    if (stamp === this.seenKept) return;
    this.seenKept = stamp;
    const adopting = keptFilesOf(this.project).map(async (file) => {
      const hasNews = unexpiredIn(file, Date.now()).some((monitor) => hasNewsFor(monitor, this.listing.id));
      if ((!file.engine && !hasNews) || (await isOutOfReach(file)) || this.isClosed) return;
      const tie = this.tieTo(file.folder);
      if (!tie.isOwn && !tie.isExhausted) await this.reconnect(tie);
    });
    await Promise.all(adopting);
  }

  rename(name: string | undefined): void {
    this.listing.name = name;
    this.beReachable(publishListing).catch((error) => debug("the session stays listed under its old name", error));
  }

  own(): Promise<Client> {
    return this.at(this.holder);
  }

  async ownIfNeeded(): Promise<Client | undefined> {
    return this.ties.has(this.holder) || this.settings.hasLoops() ? this.own() : undefined;
  }

  async at(folder: string): Promise<Client> {
    if (this.isClosed) throw new Error("This Pi session is closing.");
    return this.tieTo(folder).connect();
  }

  /** For a reload, or with `leaving` for the same Pi's next session. The leases last until the handover is closed. */
  async handOver(leaving?: Exclude<Leaving, "quit">): Promise<Handover> {
    const held = await this.letGo();
    if (leaving) {
      await Promise.all(held.map(({ tie, client }) => this.leave(tie, client, leaving)));
      removeListing(this.listing);
    }
    return {
      listing: this.listing,
      doorbell: this.doorbell,
      leases: held.map(({ tie }) => ({ folder: tie.boot.folder, status: leaving ? undefined : tie.status })),
      takesAlong: leaving === "take-along",
      close() {
        for (const { client } of held) client.close();
      },
    };
  }

  /** Resolves once the listing is gone, and with it the commands and logs of all monitors that are not kept. */
  async close(): Promise<Farewell> {
    const held = await this.letGo();
    const farewells = await Promise.all(held.map(({ tie, client }) => this.leave(tie, client, "quit")));
    for (const { client } of held) client.close();
    this.doorbell?.close();
    await reapIfAbandoned(this.holder);
    if (!readKeptFile(this.listing)) removeFolder(this.holder);
    removeListing(this.listing);
    return { stopped: farewells.flatMap(({ stopped }) => stopped), kept: farewells.flatMap(({ kept }) => kept) };
  }

  leaseRequest(): Omit<LeaseRequest, "expected"> {
    return { ...this.settings.describe(), listing: this.listing, takesAlong: this.handover?.takesAlong };
  }

  statusChanged(): void {
    try {
      this.emit("status", this.status);
    } catch (error) {
      this.warning(`pi-monitors could not act on a change: ${messageOf(error)}`);
    }
  }

  event(tie: Tie, name: string, payload: object): void {
    this.emit("event", name, payload, tie.isOwn);
  }

  warning(message: string, topic?: string): void {
    if (topic !== undefined && this.warnedOf.has(topic)) return;
    if (topic !== undefined) this.warnedOf.add(topic);
    this.emit("warning", message);
  }

  announced(needs: Need[]): void {
    this.emit("announced", needs);
  }

  down(tie: Tie, cause: unknown): void {
    const { status } = tie;
    tie.status = undefined;
    const what = tie.isOwn
      ? "The pi-monitors engine is down, so no monitor or loop runs"
      : "An engine with kept monitors is down";
    this.warning(`${what}: ${messageOf(cause)}. /monitors starts it again, and PI_LOOP_DEBUG=1 logs the cause.`);
    this.emit("down", status);
    this.statusChanged();
  }

  private tieTo(folder: string): Tie {
    const { maxLogBytes, isSolitary } = this.settings;
    const tie = this.ties.get(folder) ?? new Tie({ folder, project: this.project, maxLogBytes, isSolitary }, this);
    this.ties.set(folder, tie);
    return tie;
  }

  private async reconnect(tie: Tie, lastStatus?: LeaseStatus): Promise<void> {
    tie.status ??= lastStatus;
    await tie.connect().catch((error) => this.isClosed || this.down(tie, error));
  }

  private async answerRing(request: string): Promise<void> {
    if (request !== RING) throw new Error("not a ring");
    await this.own();
  }

  /** Also after a cleaner of temporary files has been there. */
  private async beReachable(list: (listing: Listing) => void): Promise<void> {
    if (!this.doorbell || !existsSync(this.listing.door)) {
      this.doorbell?.close();
      restoreFolder(this.holder);
      this.doorbell = await openDoor(this.listing.door, (request) => this.answerRing(request));
    }
    if (!this.isClosed) list(this.listing);
  }

  /** An engine that is stuck sends no wakes, and no one may be there to make a call that would show it. */
  private heartbeat(): Promise<void> {
    for (const { client } of this.ties.values()) client?.ping();
    return this.beReachable(touchListing);
  }

  private every(ms: number, work: () => Promise<void>): void {
    if (this.isClosed) return;
    this.timers.push(setInterval(() => work().catch((error) => debug("a session's upkeep", error)), ms).unref());
  }

  private async letGo(): Promise<{ tie: Tie; client: Client }[]> {
    this.isClosed = true;
    this.removeAllListeners();
    for (const timer of this.timers) clearInterval(timer);
    const released = await Promise.all(
      [...this.ties.values()].map(async (tie) => ({ tie, client: await tie.release() })),
    );
    return released.flatMap(({ tie, client }) => (client ? { tie, client } : []));
  }

  private async leave(tie: Tie, client: Client, how: Leaving): Promise<Farewell> {
    try {
      return await client.call.leave(how);
    } catch (error) {
      debug("the engine died while the session closed", error);
      if (client.isStuck) await killEngine(tie.boot.folder);
      await reapIfAbandoned(tie.boot.folder);
      return { stopped: tie.status?.open.filter(({ ending }) => !ending) ?? [], kept: [] };
    }
  }
}
