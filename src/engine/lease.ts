import { EventEmitter } from "node:events";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { type News, writer } from "../agent/writer.ts";
import type { LoopState } from "../loops/loop.ts";
import type { Bus } from "../loops/services.ts";
import type { Monitor } from "../monitors/monitor.ts";
import type { Owner } from "../monitors/owner.ts";
import { Reading } from "../monitors/reading.ts";
import { SeenLines } from "../monitors/seen-lines.ts";
import { isAwaited } from "../monitors/spec.ts";
import type { Supervisor } from "../monitors/supervisor.ts";
import type { Launcher } from "../process/command.ts";
import type { Shell } from "../process/invocation.ts";
import type { LeaseRequest, LeaseStatus, Leaving } from "../protocol/lease.ts";
import type { Listing } from "../registry/listings.ts";
import type { Presence } from "../registry/presence.ts";
import { describeEnding } from "../state/describe.ts";
import { hasFailed } from "../state/health.ts";
import type { OpenMonitor } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { cut } from "../text/text.ts";
import type { Clock } from "../time/clock.ts";
import type { RunOutcome } from "../wakes/holds.ts";
import { Inbox, type SavedInbox } from "../wakes/inbox.ts";
import { SessionLoops } from "./session-loops.ts";

/** A wake whose receipt is missing is among the last things in its session's file. */
const SEARCHED_BYTES = 4 * 1024 * 1024;
const LONGEST_OPEN_COMMAND = 2000;

/** A lease as the journal holds it. Its shell is left out, because that holds the environment. */
export interface SavedLease {
  listing: Listing;
  sessionFile?: string;
  inbox: SavedInbox;
  /** Present if the journal holds its loops. */
  nextLoopId?: number;
}

export interface LeaseSurroundings {
  folder: string;
  clock: Clock;
  presence: Presence;
  launcher: Pick<Launcher, "start">;
  monitors: Supervisor;
  lastMonitorId(): number;
  changed(lease: Lease): void;
}

/** One open session's hold on an engine: its inbox and, in its own engine, its loops. */
export class Lease implements Owner {
  readonly bus: Bus = new EventEmitter();
  readonly inbox: Inbox<News>;
  loops: SessionLoops | undefined;
  toolCalls = 0;
  lastEditAt: number | undefined;
  seenLines = new SeenLines();
  /** How its session has closed, if it has. */
  leaving: Leaving | undefined;
  /** Absent until its session has connected to this engine. */
  private request: LeaseRequest | undefined;
  /** What an earlier engine has left, until that has been taken up. */
  private inherited: { saved: SavedLease; loops: LoopState[] } | undefined;

  constructor(
    private about: Pick<SavedLease, "listing" | "sessionFile">,
    private readonly world: LeaseSurroundings,
  ) {
    this.inbox = new Inbox(world.clock, writer, () => world.changed(this));
    this.bus.on("event", (name, payload) => {
      this.loops?.scheduler?.emit(name, JSON.stringify(payload), { loopId: payload.loopId });
    });
  }

  static restore(saved: SavedLease, loops: LoopState[], world: LeaseSurroundings): Lease {
    const lease = new Lease(saved, world);
    lease.inherited = { saved, loops };
    return lease;
  }

  get listing(): Listing {
    return this.about.listing;
  }

  get holder(): string {
    return this.listing.folder;
  }

  get sessionId(): string {
    return this.listing.id;
  }

  /** The engine is its session's own, and so runs that session's loops and new commands. */
  get isHome(): boolean {
    return this.holder === this.world.folder;
  }

  get isConnected(): boolean {
    return this.request !== undefined;
  }

  get shell(): Shell | undefined {
    return this.isHome ? this.request?.shell : undefined;
  }

  /** That of its Pi. */
  get env(): Shell["env"] | undefined {
    return this.request?.shell.env;
  }

  get lastIds(): LeaseStatus["lastIds"] {
    const seen = this.request?.lastIds ?? { monitor: 0, loop: 0 };
    return {
      monitor: Math.max(seen.monitor, this.world.lastMonitorId()),
      loop: this.loops?.scheduler?.lastId ?? seen.loop,
    };
  }

  get monitors(): Monitor[] {
    return this.world.monitors.ownedBy(this);
  }

  /** Its session has connected, for the first time or again. */
  async connect(request: LeaseRequest): Promise<void> {
    this.about = request;
    this.request = request;
    this.lastEditAt ??= request.lastEditAt;
    if (this.isHome && !this.loops) await this.openLoops(request);
    this.takeUpInheritance();
    if (request.run === "wake") this.inbox.isInWakeRun = true;
    for (const monitor of request.expected) {
      if (!this.world.monitors.find(monitor.id)) this.world.monitors.reportLost(monitor, this);
    }
    this.world.changed(this);
  }

  setShell(shell: Shell): void {
    if (this.request) this.request.shell = shell;
  }

  publish(event: string, payload: Record<string, unknown>): void {
    this.bus.emit("event", event, payload);
  }

  toolCalled(): void {
    this.toolCalls++;
    for (const { outbox } of this.monitors) outbox.agentActed();
  }

  /** The conversation is on another branch, which may not hold what the agent has been shown. */
  branchChanged(): void {
    this.seenLines = new SeenLines();
    for (const { outbox } of this.monitors) outbox.reading = new Reading();
  }

  userSpoke(): void {
    this.inbox.userSpoke();
    // A watcher is no less down for that.
    for (const monitor of this.monitors) if (monitor.phase.status !== "down") monitor.seenTo();
  }

  runEnded(outcome: RunOutcome, tokens: number): void {
    this.inbox.runEnded(outcome, tokens);
    for (const monitor of this.monitors) monitor.runEnded(outcome);
  }

  /** No run is under way, so if a wake is still unanswered, word of its run's end has been lost. */
  agentIsIdle(lastOutcome: RunOutcome): void {
    if (this.inbox.awaitsAnswer) this.runEnded(lastOutcome, 0);
    // The wake may have been another engine's.
    this.inbox.isInWakeRun = false;
  }

  announceTroubles(): void {
    for (const need of this.inbox.troubles.takeNew(this.world.clock.awake())) this.bus.emit("need", need);
  }

  confirmNotes(ids: string[]): void {
    const subjects = this.inbox.notes.delivered(ids);
    for (const { outbox } of this.monitors) {
      if (subjects.includes(outbox.key)) outbox.noteDelivered();
    }
  }

  /** Its session takes no more wakes. One that was on its way is looked for in the session's file. */
  close(): void {
    this.takeUpInheritance();
    const id = this.inbox.inFlightId;
    if (id !== undefined && isRecordedIn(this.about.sessionFile, id)) this.inbox.confirm({ id });
    else if (id !== undefined) this.inbox.release(id);
    this.loops?.close();
  }

  status(): LeaseStatus {
    const { inbox, monitors } = this;
    const scheduler = this.loops?.scheduler;
    const now = this.world.clock.awake();
    const listed = monitors.filter(({ isDismissed }) => !isDismissed);
    const open = monitors.filter(
      ({ isRunning, outbox }) => isRunning || outbox.hasNote || outbox.hasEndFor(this.sessionId),
    );
    return {
      due: { idle: inbox.dueAt("idle") <= now, "mid-run": inbox.dueAt("mid-run") <= now },
      hold: inbox.hold?.cause,
      reminder: inbox.reminder,
      inFlight: inbox.inFlightId,
      withdrawn: inbox.withdrawn,
      awaitsAnswer: inbox.awaitsAnswer,
      notes: inbox.notes.pending,
      pendingWakes: inbox.waitingCount,
      needs: this.needs,
      failed: listed.filter(({ phase, health }) => hasFailed({ phase, isSuperseded: health.isSuperseded })).length,
      muted: listed.filter(({ isRunning, outbox }) => outbox.isMuted && (isRunning || outbox.isPending)).length,
      activeLoops: scheduler?.all.filter(({ isActive }) => isActive).length ?? 0,
      loops: scheduler?.all.map(({ summary }) => summary),
      awaitsEnd: monitors.some((monitor) => monitor.isEndAwaited),
      events: scheduler?.events ?? [],
      open: open.map((monitor) => this.describeOpen(monitor)),
      hasKept: monitors.some(({ keep }) => keep),
      lastIds: this.lastIds,
    };
  }

  describeOpen({ id, spec, keep, phase, outbox }: Monitor): OpenMonitor {
    const common = {
      id,
      name: spec.name,
      command: cut(spec.target, LONGEST_OPEN_COMMAND),
      cwd: spec.cwd,
      keep,
      isPrivate: spec.isPrivate,
    };
    if (phase.status === "running") return { ...common, awaited: isAwaited(spec) };
    return { ...common, awaited: outbox.hasEndFor(this.sessionId), ending: describeEnding(phase) };
  }

  save(): SavedLease {
    if (this.inherited) return this.inherited.saved;
    const { listing, sessionFile } = this.about;
    const scheduler = this.loops?.scheduler;
    return { listing, sessionFile, inbox: this.inbox.save(), nextLoopId: scheduler && scheduler.lastId + 1 };
  }

  private get needs(): string[] {
    const loops = this.loops?.scheduler?.all ?? [];
    return [
      ...loops.filter(({ saved }) => saved.needsYou).map(({ label }) => label),
      ...this.monitors.filter(({ health }) => health.needsYou).map(({ outbox }) => outbox.label),
      ...this.inbox.troubles.current.map(({ item }) => item),
    ];
  }

  private async openLoops(request: LeaseRequest): Promise<void> {
    const { clock, launcher, presence } = this.world;
    const shellOf = (): Shell => this.request?.shell ?? request.shell;
    const session = {
      cwd: request.listing.cwd,
      get shell() {
        return shellOf();
      },
    };
    const services = { clock, launcher, session, bus: this.bus, inbox: this.inbox };
    this.loops = new SessionLoops(request, presence, services, () => this.world.changed(this));
    const nextId = this.inherited?.saved.nextLoopId;
    await this.loops.open(nextId === undefined ? undefined : { nextId, loops: this.inherited?.loops ?? [] });
  }

  private takeUpInheritance(): void {
    const { inherited } = this;
    this.inherited = undefined;
    if (!inherited) return;
    const sources = [...this.monitors.map(({ outbox }) => outbox), ...(this.loops?.scheduler?.all ?? [])];
    this.inbox.restore(inherited.saved.inbox, sources);
    for (const { saved } of inherited.loops) this.bus.emit("edited", saved.id);
  }
}

function isRecordedIn(sessionFile: string | undefined, digestId: string): boolean {
  if (sessionFile === undefined) return false;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(sessionFile, "r");
    const { size } = fstatSync(descriptor);
    const tail = Buffer.alloc(Math.min(size, SEARCHED_BYTES));
    readSync(descriptor, tail, 0, tail.length, size - tail.length);
    return tail.includes(digestId);
  } catch (error) {
    debug("the session's file shows no receipt", error);
    return false;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
