import type { Inboxes } from "../src/client/inboxes.ts";
import type { LeaseRequest, LeaseStatus } from "../src/protocol/lease.ts";
import { messageOf } from "../src/system/errors.ts";
import { unlessAborted } from "../src/time/abort.ts";
import { Alarm } from "../src/time/alarm.ts";
import type { Clock } from "../src/time/clock.ts";
import type { RunOutcome } from "../src/wakes/holds.ts";
import type { Occasion } from "../src/wakes/inbox.ts";
import type { Digest } from "../src/wakes/source.ts";
import type { ReadOnlyGuard } from "./guard.ts";

/** Pi gives no sign when a compaction has really ended, when the user's queue empties, or when a run fails to start. */
const RECHECK_MS = 50;
/** A deferred message that has not come this long after another run went into that run's queue, and was cleared. */
const DEFERRAL_MS = 60_000;

type RemoteInbox = Pick<
  Inboxes,
  "take" | "confirm" | "release" | "withhold" | "runEnded" | "agentIsIdle" | "userSpoke"
>;

export interface Surroundings {
  inbox(): RemoteInbox | undefined;
  isDue(occasion: Occasion): boolean;
  /** Pi would start a run for a message now, and the user has none waiting or on its way. */
  isIdle(): boolean;
  /** The digest with its output as other extensions' hooks leave it. */
  mask(digest: Digest): Promise<Digest>;
  startRun(digest: Digest): void;
  /** This digest, or this revision of it, is on its way to the agent. With none, it has been taken back. */
  handedOver(digest: Digest | undefined): void;
  hasRecorded(digestId: string): boolean;
  inBackground(work: Promise<unknown> | undefined): void;
}

/** Carries digests from the inbox to Pi, one at a time, and tells the inbox what became of each. */
export class Courier {
  /** The current run was started by a loop on Pi's lifecycle. */
  runIsFromLifecycle = false;
  private isRunning = false;
  private runCount = 0;
  private isTaking = false;
  private isClosed = false;
  /** Pi defers a message that it gets while other extensions are still handling the end of a run. */
  private sent: { digest: Digest; deferredUntil: number } | undefined;
  /** Counted from the first wake of a run. */
  private tokens: number | undefined;
  private runIsFromWake = false;
  /** From a wake's receipt until its run ends or the user speaks. */
  private isInWakeRun = false;
  private lastOutcome: RunOutcome = "completed";
  /** The digest that the engines have in flight, and those of its sources that have been stopped since. */
  private inFlight: Pick<LeaseStatus, "inFlight" | "withdrawn"> | undefined;
  private readonly recheck: Alarm;

  constructor(
    private readonly world: Surroundings,
    private readonly guard: Pick<ReadOnlyGuard, "engage" | "release" | "isEngaged">,
    private readonly clock: Clock,
  ) {
    this.recheck = new Alarm(clock, () => this.poke());
  }

  get isWaking(): boolean {
    return this.sent !== undefined || this.runIsFromWake;
  }

  get run(): LeaseRequest["run"] {
    if (this.isInWakeRun) return "wake";
    return this.isRunning ? "user" : "none";
  }

  /** Starts a run for what is due, if Pi is idle. */
  poke(): void {
    if (this.isClosed || this.isRunning || this.isTaking) return;
    if (this.sent && this.isOverdue && this.world.isIdle()) {
      this.guard.release();
      this.giveBack(this.sent.digest, true);
    }
    if (!this.sent && !this.world.isDue("idle")) return;
    if (!this.sent && this.isFree) this.world.inBackground(this.deliver());
    else this.recheck.setIn(RECHECK_MS);
  }

  /** A digest for the caller to put into the current run, at a point between turns. */
  async takeForRun(occasion: Occasion, abort?: AbortSignal): Promise<Digest | undefined> {
    this.lookForReceipt();
    if (this.sent || this.isTaking || this.guard.isEngaged || !this.world.isDue(occasion)) return undefined;
    const taking = this.take(occasion).then((digest) => {
      if (digest && (abort?.aborted || this.isClosed)) this.giveBack(digest, false);
      else if (digest && this.accept(digest)) return digest;
      return undefined;
    });
    return unlessAborted(taking, abort, () => undefined);
  }

  statusChanged(status: Pick<LeaseStatus, "inFlight" | "withdrawn" | "awaitsAnswer"> | undefined): void {
    this.inFlight = status;
    if (this.sent) this.revise(this.sent.digest);
    if (status?.inFlight !== undefined) this.accountFor(status.inFlight);
    // A run may have ended while its engine was being replaced.
    if (status?.awaitsAnswer && !this.isRunning) {
      this.world.inBackground(this.world.inbox()?.agentIsIdle(this.lastOutcome));
    }
    this.poke();
  }

  userSpoke(): void {
    this.isInWakeRun = false;
    this.world.inBackground(this.world.inbox()?.userSpoke());
  }

  /** `digestId` is that of the message that starts the run, if it is one of ours. */
  runStarting(digestId: string | undefined): void {
    if (!this.sent || this.sent.digest.id !== digestId) return;
    // Another run may have come first, and lifted the guard at its end.
    this.sent.deferredUntil = 0;
    this.runIsFromWake = true;
    this.applyRules(this.sent.digest);
  }

  runStarted(): void {
    this.isRunning = true;
    this.runCount++;
  }

  /** Pi records a message only after all extensions have heard of it, so a receipt is looked for now and just after. */
  messageEnded(tokens: number): void {
    this.lookForReceipt();
    if (this.sent) this.clock.after(0, () => this.isClosed || this.lookForReceipt());
    if (this.tokens !== undefined) this.tokens += tokens;
  }

  /** The agent has finished with what it was given, though a print run may go on. */
  async answered(outcome: RunOutcome): Promise<void> {
    this.lookForReceipt();
    if (this.sent && this.isOverdue) this.giveBack(this.sent.digest, false);
    else if (this.sent) this.sent.deferredUntil = this.clock.awake() + DEFERRAL_MS;
    this.guard.release();
    const { tokens = 0 } = this;
    this.tokens = undefined;
    this.lastOutcome = outcome;
    this.runIsFromLifecycle = false;
    this.runIsFromWake = false;
    this.isInWakeRun = false;
    await this.world.inbox()?.runEnded(outcome, tokens);
  }

  runSettled(outcome: RunOutcome): void {
    this.world.inBackground(this.answered(outcome));
    this.isRunning = false;
    this.poke();
  }

  close(): void {
    this.lookForReceipt();
    this.isClosed = true;
    this.recheck.clear();
  }

  private get isOverdue(): boolean {
    return this.sent !== undefined && this.clock.awake() >= this.sent.deferredUntil;
  }

  private get isFree(): boolean {
    return !this.isClosed && !this.isRunning && this.world.isIdle();
  }

  private async deliver(): Promise<void> {
    const { runCount } = this;
    const digest = await this.take("idle");
    // In a run that came while the hooks were at work, the agent may have read what the digest says.
    if (digest && (!this.isFree || this.runCount !== runCount)) this.giveBack(digest, false);
    else if (digest && this.accept(digest)) {
      this.world.startRun(digest);
      if (this.sent && this.world.isIdle()) this.sent.deferredUntil = Number.POSITIVE_INFINITY;
    }
    if (!this.isClosed) this.recheck.setIn(digest ? RECHECK_MS : 0);
  }

  private async take(occasion: Occasion): Promise<Digest | undefined> {
    this.isTaking = true;
    try {
      const digest = await this.world.inbox()?.take(occasion);
      // A source can be stopped while the hooks are at work.
      return digest && this.upToDate(await this.world.mask(digest));
    } finally {
      this.isTaking = false;
    }
  }

  private accept(digest: Digest): boolean {
    try {
      this.applyRules(digest);
    } catch (error) {
      this.world.inBackground(this.world.inbox()?.withhold(digest.id, messageOf(error)));
      return false;
    }
    this.sent = { digest, deferredUntil: 0 };
    this.world.handedOver(digest);
    return true;
  }

  private applyRules({ readOnly, fromLifecycle }: Digest): void {
    if (readOnly) this.guard.engage(readOnly);
    this.runIsFromLifecycle ||= fromLifecycle === true;
  }

  /** The same digest if none of its sources has been stopped since, and otherwise one that names those. */
  private upToDate(digest: Digest): Digest {
    const { inFlight, withdrawn = [] } = this.inFlight ?? {};
    const known = digest.withdrawn ?? [];
    const added = inFlight === digest.id ? withdrawn.filter((key) => !known.includes(key)) : [];
    return added.length > 0 ? { ...digest, withdrawn: [...known, ...added] } : digest;
  }

  /** A source of the digest that is on its way may have been stopped, and Pi may be slow enough for that to matter. */
  private revise(digest: Digest): void {
    const revision = this.upToDate(digest);
    if (revision === digest) return;
    this.lookForReceipt();
    if (!this.sent) return;
    this.sent.digest = revision;
    this.world.handedOver(revision);
  }

  /** A digest may have been taken before a reload, or its receipt may have been lost with an engine. */
  private accountFor(digestId: string): void {
    if (this.isTaking || this.sent?.digest.id === digestId) return;
    const inbox = this.world.inbox();
    this.world.inBackground(
      this.world.hasRecorded(digestId) ? inbox?.confirm({ id: digestId }) : inbox?.release(digestId, false),
    );
  }

  private lookForReceipt(): void {
    if (this.sent && this.world.hasRecorded(this.sent.digest.id)) this.confirm(this.sent.digest);
  }

  private confirm({ id, withdrawn, usesSessionReserve }: Digest): void {
    this.sent = undefined;
    this.tokens ??= 0;
    this.isInWakeRun = true;
    this.world.inBackground(this.world.inbox()?.confirm({ id, withdrawn, usesSessionReserve }));
  }

  private giveBack({ id }: Digest, hasFailed: boolean): void {
    if (this.sent) this.world.handedOver(undefined);
    this.sent = undefined;
    this.runIsFromLifecycle &&= this.isRunning;
    this.runIsFromWake &&= this.isRunning;
    this.world.inBackground(this.world.inbox()?.release(id, hasFailed));
  }
}
