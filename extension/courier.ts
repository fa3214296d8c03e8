import type { EngineCalls, Remote } from "../src/engine/protocol.ts";
import { messageOf } from "../src/errors.ts";
import { Alarm } from "../src/time/alarm.ts";
import type { Clock } from "../src/time/clock.ts";
import type { Digest } from "../src/wakes/digest.ts";
import type { RunOutcome } from "../src/wakes/holds.ts";
import type { Occasion } from "../src/wakes/inbox.ts";
import type { ReadOnlyGuard } from "./guard.ts";

/** Pi gives no sign when a compaction has really ended, when the user's queue empties, or when a run fails to start. */
const RECHECK_MS = 50;
/** Between the user's Enter and their run, Pi is idle: but a run started then would make it refuse their prompt. */
const PROMPT_GRACE_MS = 2000;
/** A deferred message that has not come this long after another run went into that run's queue, and was cleared. */
const DEFERRAL_MS = 60_000;

type RemoteInbox = Pick<Remote<EngineCalls>, "take" | "confirm" | "release" | "withhold" | "runEnded" | "userSpoke">;

export interface Surroundings {
  inbox(): RemoteInbox | undefined;
  isDue(occasion: Occasion): boolean;
  /** Pi would start a run for a message now, and the user has none waiting. */
  isIdle(): boolean;
  startRun(digest: Digest): void;
  /** This digest is on its way to the agent or, with none, has been taken back. */
  handedOver(digest: Digest | undefined): void;
  hasRecorded(digestId: string): boolean;
  inBackground(work: Promise<unknown> | undefined): void;
}

/** Carries digests from the inbox to Pi, one at a time, and tells the inbox what became of each. */
export class Courier {
  /** The current run was started by a loop on Pi's lifecycle. */
  runIsFromLifecycle = false;
  private isRunning = false;
  private isTaking = false;
  private isClosed = false;
  /** Pi defers a message that it gets while other extensions are still handling the end of a run. */
  private sent: { digest: Digest; deferredUntil: number } | undefined;
  /** Counted from the first wake of a run. */
  private tokens: number | undefined;
  private promptExpectedUntil = 0;
  private readonly recheck: Alarm;

  constructor(
    private readonly world: Surroundings,
    private readonly guard: Pick<ReadOnlyGuard, "engage" | "release" | "isEngaged">,
    private readonly clock: Clock,
  ) {
    this.recheck = new Alarm(clock, () => this.poke());
  }

  /** Starts a run for what is due, if Pi is idle. */
  poke(): void {
    if (this.isClosed || this.isRunning || this.isTaking) return;
    if (this.isOverdue && this.world.isIdle()) {
      this.guard.release();
      this.giveBack(true);
    }
    if (!this.sent && !this.world.isDue("idle")) return;
    if (!this.sent && this.isFree) this.world.inBackground(this.deliver());
    else this.recheck.setIn(RECHECK_MS);
  }

  /** A digest for the caller to put into the current run, at a point between turns. */
  async takeForRun(occasion: Occasion): Promise<Digest | undefined> {
    this.lookForReceipt();
    if (this.sent || this.isTaking || this.guard.isEngaged || !this.world.isDue(occasion)) return undefined;
    const digest = await this.take(occasion);
    return digest && this.accept(digest) ? digest : undefined;
  }

  userTyped(isOwnWords: boolean): void {
    if (!this.isRunning) this.promptExpectedUntil = this.clock.awake() + PROMPT_GRACE_MS;
    if (isOwnWords) this.world.inBackground(this.world.inbox()?.userSpoke());
  }

  /** `digestId` is that of the message that starts the run, if it is one of ours. */
  runStarting(digestId: string | undefined): void {
    this.promptExpectedUntil = 0;
    if (!this.sent || this.sent.digest.id !== digestId) return;
    // Another run may have come first, and lifted the guard at its end.
    this.sent.deferredUntil = 0;
    this.applyRules(this.sent.digest);
  }

  runStarted(): void {
    this.isRunning = true;
  }

  messageRecorded(digestId: string | undefined, tokens: number): void {
    if (digestId !== undefined && digestId === this.sent?.digest.id) this.confirm(digestId);
    else this.lookForReceipt();
    if (this.tokens !== undefined) this.tokens += tokens;
  }

  /** The agent has finished with what it was given, though a print run may go on. */
  async answered(outcome: RunOutcome): Promise<void> {
    this.lookForReceipt();
    if (this.isOverdue) this.giveBack(false);
    else if (this.sent) this.sent.deferredUntil = this.clock.awake() + DEFERRAL_MS;
    this.guard.release();
    const { tokens = 0 } = this;
    [this.tokens, this.runIsFromLifecycle] = [undefined, false];
    await this.world.inbox()?.runEnded(outcome, tokens);
  }

  runSettled(outcome: RunOutcome): void {
    this.world.inBackground(this.answered(outcome));
    this.isRunning = false;
    this.poke();
  }

  close(): void {
    this.isClosed = true;
    this.recheck.clear();
  }

  private get isOverdue(): boolean {
    return this.sent !== undefined && this.clock.awake() >= this.sent.deferredUntil;
  }

  private get isFree(): boolean {
    return !this.isClosed && !this.isRunning && this.clock.awake() >= this.promptExpectedUntil && this.world.isIdle();
  }

  private async deliver(): Promise<void> {
    const digest = await this.take("idle");
    if (digest && !this.isFree) this.giveBack(false);
    else if (digest && this.accept(digest)) {
      this.world.startRun(digest);
      if (this.sent && this.world.isIdle()) this.sent.deferredUntil = Number.POSITIVE_INFINITY;
    }
    if (!this.isClosed) this.recheck.setIn(digest ? RECHECK_MS : 0);
  }

  private async take(occasion: Occasion): Promise<Digest | undefined> {
    this.isTaking = true;
    try {
      return await this.world.inbox()?.take(occasion);
    } finally {
      this.isTaking = false;
    }
  }

  private accept(digest: Digest): boolean {
    try {
      this.applyRules(digest);
    } catch (error) {
      this.world.inBackground(this.world.inbox()?.withhold(messageOf(error)));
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

  /** A message that enters a run between turns raises no event. */
  private lookForReceipt(): void {
    if (this.sent && this.world.hasRecorded(this.sent.digest.id)) this.confirm(this.sent.digest.id);
  }

  private confirm(digestId: string): void {
    this.sent = undefined;
    this.tokens ??= 0;
    this.world.inBackground(this.world.inbox()?.confirm(digestId));
  }

  private giveBack(hasFailed: boolean): void {
    if (this.sent) this.world.handedOver(undefined);
    this.sent = undefined;
    this.runIsFromLifecycle &&= this.isRunning;
    this.world.inBackground(this.world.inbox()?.release(hasFailed));
  }
}
