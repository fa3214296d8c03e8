import { loopLabel } from "../state/describe.ts";
import type { LoopSummary, LoopView } from "../state/views.ts";
import { oneLine } from "../text/text.ts";
import { MINUTE } from "../time/duration.ts";
import type { Pace } from "../wakes/pacer.ts";
import type { Draft, Fire, RunRules, WakeSource } from "../wakes/source.ts";
import { Checker, type CheckResult } from "./check.ts";
import { CheckHistory } from "./check-history.ts";
import { isLifecycleEvent } from "./events.ts";
import type { LoopNews } from "./news.ts";
import { addNews, type News, sinceTold } from "./pending.ts";
import type { Pending, SavedLoop } from "./saved-loop.ts";
import type { Services } from "./services.ts";
import { eventOf, firstTick, scheduleOf, ticksUpTo, triggerInWords, triggerText } from "./trigger.ts";

const BLOCKED = "by the agent";

/** Whoever holds a session's loops. */
export interface Roster {
  /** The loop's saved state has changed. */
  changed(loop: Loop): void;
  remove(loop: Loop): void;
}

/** A loop as the journal holds it: what its file does, and how far its latest wake has got. */
export interface LoopState {
  saved: SavedLoop;
  /** A goal's wake has been delivered, and the model has yet to answer it with `LoopUpdate`. */
  awaits?: "update" | "reminder" | "update after reminder";
  /** What its latest draft held. That is `withdrawn` if the loop has had other orders since. */
  told?: { kind: LoopNews["kind"]; pending?: Pending; isLast?: boolean; withdrawn?: boolean };
}

/** One loop: what makes it due, and what becomes of it once it has woken the agent. */
export class Loop implements WakeSource<LoopNews> {
  readonly saved: SavedLoop;
  /** The tool call that made it. */
  origin: string | undefined;
  private awaits: LoopState["awaits"];
  private told: LoopState["told"];
  private readonly checker: Checker | undefined;
  private readonly history = new CheckHistory();
  private lastCheck: LoopView["lastCheck"];
  private isClosed = false;
  /** How long a goal last asked to wait. */
  private goalWaitMs = MINUTE;
  private readonly words: Pick<LoopView, "trigger" | "schedule">;

  constructor(
    { saved, awaits, told }: LoopState,
    private readonly roster: Roster,
    private readonly services: Services,
  ) {
    this.saved = saved;
    this.awaits = awaits;
    this.told = told;
    this.checker = saved.check
      ? new Checker(saved.check, services, (result, payload) => this.checked(result, payload))
      : undefined;
    this.words = { trigger: triggerText(saved.trigger), schedule: triggerInWords(saved.trigger) };
  }

  get key(): string {
    return `loop:${this.saved.id}`;
  }

  get state(): LoopState {
    return { saved: this.saved, awaits: this.awaits, told: this.told };
  }

  get label(): string {
    return loopLabel({ id: this.saved.id, name: oneLine(this.saved.prompt, 60) });
  }

  get summary(): LoopSummary {
    return { id: this.saved.id, trigger: this.words.trigger, name: oneLine(this.saved.prompt) };
  }

  get isGoal(): boolean {
    return this.saved.trigger.kind === "dynamic";
  }

  get alone(): boolean {
    return this.isGoal || this.saved.readOnly === true;
  }

  get isSelfMade(): boolean {
    return this.saved.madeIn === "wake-run";
  }

  get isActive(): boolean {
    return this.saved.status === "active" && !this.saved.pending?.expired && !this.isClosed;
  }

  /** The next time at which `advance` has something to do. */
  get nextMoment(): number {
    const { nextFireAt = Number.POSITIVE_INFINITY, expiresAt = Number.POSITIVE_INFINITY, pending } = this.saved;
    return pending?.expired ? Number.POSITIVE_INFINITY : Math.min(nextFireAt, expiresAt);
  }

  /** Takes up from its saved state, whether that is new, resumed or from an earlier process. */
  start(): void {
    const { saved } = this;
    if (saved.status === "paused") return;
    if (saved.pending || this.awaits === "reminder") this.services.inbox.post(this, "free");
    else if (saved.nextFireAt === undefined && !this.awaits) this.rearm();
  }

  /** Counts a wake that the session has recorded, but that its file does not know of, as Pi and engine both died. */
  countRecorded(fires: Fire[]): void {
    const recorded = fires.find(({ loopId, number }) => loopId === this.saved.id && number > this.saved.fireCount);
    if (!recorded) return;
    if (this.draft()?.fire && this.told?.pending) {
      // Events that came after the wake was composed are still to be told.
      const { pending } = this.told;
      pending.events = Math.min(pending.events, recorded.events ?? pending.events);
      this.delivered();
    }
    this.awaits = undefined;
    if (this.isGoal && this.isActive) this.start();
  }

  /** Counts the ticks up to `now`, and expires. */
  advance(now: number): void {
    const { saved } = this;
    const upTo = Math.min(now, saved.expiresAt ?? now);
    if (saved.nextFireAt !== undefined && saved.nextFireAt <= upTo) {
      const schedule = scheduleOf(saved.trigger);
      const { ticks, next } = schedule ? ticksUpTo(schedule, saved.nextFireAt, upTo) : { ticks: 1, next: undefined };
      saved.nextFireAt = saved.recurring ? next : undefined;
      if (!this.isDebounced(now)) this.trigger({ ticks }, this.tickPace);
    }
    if (saved.expiresAt !== undefined && saved.expiresAt <= now && !saved.pending?.expired) this.expire();
  }

  /** The wall clock has been set back. An interval keeps its length, and a time of day is not fired twice. */
  clockWentBack(ms: number, now: number): void {
    const { saved } = this;
    const schedule = scheduleOf(saved.trigger);
    if (saved.nextFireAt === undefined || schedule?.kind === "once") return;
    const isTimeOfDay = schedule?.kind === "cron" && !/^\S+ \*/.test(schedule.cron);
    if (isTimeOfDay) return;
    saved.nextFireAt = schedule?.kind === "cron" ? firstTick(schedule, now) : saved.nextFireAt - ms;
    this.roster.changed(this);
  }

  /** Returns whether the event counts. */
  hear(payload: string): boolean {
    if (!this.isActive || this.isDebounced(this.services.clock.now())) return false;
    this.trigger({ payload }, "paced");
    return true;
  }

  fireNow(by: "agent" | "user"): void {
    this.saved.lastCheck = undefined;
    this.compareAgain();
    if (this.isGoal) this.saved.nextFireAt = undefined;
    // The agent can fire a loop from its shell, and so from that loop's own wake.
    this.trigger({ ticks: 1 }, by === "agent" ? "metered" : "free");
  }

  /** A goal goes on after this wait or, with 0, as soon as the agent is idle. */
  continueIn(waitMs: number): void {
    this.withdraw();
    this.goalWaitMs = waitMs;
    const at = waitMs > 0 ? this.services.clock.now() + waitMs : undefined;
    Object.assign(this.saved, { status: "active", pauseReason: undefined, needsYou: undefined, nextFireAt: at });
    this.start();
    this.roster.changed(this);
  }

  pause(reason: string): void {
    this.withdraw();
    Object.assign(this.saved, { status: "paused", pauseReason: reason, needsYou: undefined, nextFireAt: undefined });
    this.roster.changed(this);
  }

  pauseForFault(reason: string): void {
    this.pauseAndCall(reason, `is paused: ${oneLine(reason, 300)}`);
  }

  /** The agent cannot go on with its goal, and has said why in its state. */
  pauseAsBlocked(): void {
    const { state } = this.saved;
    this.pauseAndCall(BLOCKED, state?.trim() ? `is blocked: ${oneLine(state, 300)}` : "is blocked");
  }

  resume(): void {
    const { saved } = this;
    if (saved.status !== "paused") return;
    const wasBlocked = saved.pauseReason === BLOCKED && saved.needsYou !== undefined;
    this.continueIn(0);
    if (wasBlocked && saved.pending) {
      saved.pending.wasUnblocked = true;
      this.roster.changed(this);
    }
  }

  /** Takes back whatever the agent has not been told yet. */
  withdraw(): void {
    this.forgetPending();
    this.awaits = undefined;
    this.checker?.stop();
    this.services.inbox.drop(this);
  }

  /** It will do nothing more in this process. */
  close(): void {
    this.isClosed = true;
    this.checker?.stop();
  }

  draft(): Draft<LoopNews> | undefined {
    const { saved } = this;
    const news = this.news();
    if (!news) return undefined;
    this.told = {
      kind: news.kind,
      pending: saved.pending && { ...saved.pending },
      isLast: "isLast" in news && news.isLast,
    };
    this.services.bus.emit("edited", saved.id);
    const rules: RunRules = {
      readOnly: saved.readOnly ? { updatableLoopId: this.isGoal ? saved.id : undefined } : undefined,
      fromLifecycle: isLifecycleEvent(eventOf(saved.trigger)),
    };
    if (news.kind !== "loop-fire") return { news, rules };
    return { news, rules, fire: { loopId: saved.id, number: saved.fireCount + 1, events: news.pending.events } };
  }

  delivered(): void {
    const { told } = this;
    this.told = undefined;
    if (told?.kind === "loop-expiry") this.roster.remove(this);
    else if (told?.kind === "loop-fire" && told.pending) this.fired(told.pending, told);
    else if (this.awaits === "reminder") this.awaits = "update after reminder";
    this.services.bus.emit("edited", this.saved.id);
  }

  answered(outcome: "completed" | "aborted"): void {
    if (!this.isGoal || !this.isActive) return;
    if (outcome === "aborted") {
      this.pause("its run was aborted");
      this.services.bus.emit("warning", `${this.label} is paused, as you aborted its run. ${this.howToResume}`);
    } else if (this.awaits === "update after reminder") {
      this.pauseForFault("the agent twice ended its turn without saying how the goal stands");
    } else if (this.awaits === "update") {
      this.awaits = "reminder";
      this.services.inbox.post(this, "free");
      this.services.bus.emit("edited", this.saved.id);
    }
  }

  withheld(reason: string): void {
    this.pauseForFault(`its read-only guard could not be put in place: ${reason}`);
  }

  view(): LoopView {
    const { saved } = this;
    return {
      id: saved.id,
      prompt: saved.prompt,
      status: saved.status,
      pauseReason: saved.pauseReason,
      needsYou: saved.needsYou,
      check: saved.check,
      lastCheck: this.lastCheck,
      state: saved.state,
      fireCount: saved.fireCount,
      maxFires: saved.maxFires,
      createdAt: saved.createdAt,
      nextFireAt: saved.nextFireAt,
      expiresAt: saved.expiresAt,
      ...this.words,
      name: oneLine(saved.prompt),
      isGoal: this.isGoal,
      readOnly: this.saved.readOnly === true,
      isDue: this.services.inbox.isPending(this),
      cost: this.services.inbox.costOf(this),
    };
  }

  /** Ticks less than a minute apart draw on the reserve, unless the user asked for them. */
  private get tickPace(): Pace {
    if (this.isGoal) return this.goalWaitMs < MINUTE ? "metered" : "free";
    const schedule = scheduleOf(this.saved.trigger);
    const isFast = schedule?.kind === "interval" && schedule.everyMs < MINUTE;
    return isFast && this.saved.madeIn !== undefined ? "metered" : "free";
  }

  private get howToResume(): string {
    return `To go on, type /loop resume ${this.saved.id}`;
  }

  /** Pausing it again for the same reason calls no one. */
  private pauseAndCall(pauseReason: string, reason: string): void {
    const isNew = reason !== this.saved.needsYou;
    this.pause(pauseReason);
    this.saved.needsYou = reason;
    if (isNew) this.services.bus.emit("need", { item: this.label, reason, advice: this.howToResume });
  }

  private forgetPending(): void {
    this.saved.pending = undefined;
    if (this.told) this.told.withdrawn = true;
  }

  private rearm(): void {
    const schedule = scheduleOf(this.saved.trigger);
    if (schedule) this.saved.nextFireAt = firstTick(schedule, this.services.clock.now());
    if (this.isGoal) this.note({ ticks: 1 }, "metered");
  }

  private isDebounced(now: number): boolean {
    const { trigger, lastTriggeredAt } = this.saved;
    if (trigger.kind !== "hybrid") return false;
    if (lastTriggeredAt !== undefined && Math.abs(now - lastTriggeredAt) < trigger.debounceMs) return true;
    this.saved.lastTriggeredAt = now;
    return false;
  }

  private trigger({ ticks, payload }: { ticks?: number; payload?: string }, pace: Pace): void {
    if (!this.checker) this.note({ ticks, payload }, pace);
    else if (payload === undefined) this.checker.tick();
    else this.checker.event(payload);
  }

  private checked(result: CheckResult, payload: string | undefined): boolean {
    // An unchanged result is kept too, as after a resume it brings back the output that the agent has.
    this.history.add(result);
    this.lastCheck = { at: this.services.clock.now(), result: result.result, output: result.output };
    const isNews = this.weigh(result, payload);
    this.forgetOldOutputs();
    return isNews;
  }

  /** A result counts against the last one that the agent got, so a change that was undone meanwhile is no news. */
  private weigh({ result, output, hash }: CheckResult, payload: string | undefined): boolean {
    const { saved } = this;
    if (hash === (saved.pending?.checked?.hash ?? saved.lastCheck)) return false;
    if (hash !== saved.lastCheck) {
      const checked = { result, output, hash, change: this.history.change(saved.lastCheck, hash) };
      this.note({ payload, checked }, payload === undefined ? this.tickPace : "paced");
    } else {
      this.forgetPending();
      this.services.inbox.retract(this);
      this.roster.changed(this);
    }
    return true;
  }

  /** What the agent has is no longer what the waiting result was compared with. */
  private compareAgain(): void {
    const { pending, lastCheck } = this.saved;
    if (pending?.checked)
      pending.checked = { ...pending.checked, change: this.history.change(lastCheck, pending.checked.hash) };
  }

  private forgetOldOutputs(): void {
    const { pending, lastCheck } = this.saved;
    this.history.keepOnly([lastCheck, this.told?.pending?.checked?.hash, pending?.checked?.hash]);
  }

  private note(news: News, pace: Pace): void {
    this.saved.pending ??= { ticks: 0, events: 0, payloads: [] };
    addNews(this.saved.pending, news);
    this.services.inbox.post(this, pace);
    this.roster.changed(this);
  }

  private expire(): void {
    this.services.bus.emit("event", "loops:expired", { loopId: this.saved.id });
    this.saved.nextFireAt = undefined;
    this.awaits = undefined;
    this.checker?.stop();
    if (this.saved.status === "active") this.note({ expired: true }, "free");
    else {
      this.services.bus.emit("warning", `${this.label} was paused, and has now expired after seven days.`);
      this.roster.remove(this);
    }
  }

  private news(): LoopNews | undefined {
    const { saved: loop } = this;
    const { pending } = loop;
    if (pending?.expired) return { kind: "loop-expiry", loop, pending };
    if (!pending) return this.awaits === "reminder" ? { kind: "loop-reminder", loop } : undefined;
    const isLast = !loop.recurring || loop.fireCount + 1 >= (loop.maxFires ?? Number.POSITIVE_INFINITY);
    return { kind: "loop-fire", loop, pending, isLast };
  }

  /** `told` is what was pending when the wake was composed. What has come since stays. */
  private fired(told: Pending, { isLast, withdrawn }: NonNullable<LoopState["told"]>): void {
    const { saved } = this;
    saved.fireCount++;
    saved.lastCheck = told.checked?.hash ?? saved.lastCheck;
    if (saved.pending && !withdrawn) {
      saved.pending = sinceTold(saved.pending, told);
      if (this.isGoal) this.awaits = "update";
    }
    this.compareAgain();
    this.forgetOldOutputs();
    if (isLast) this.roster.remove(this);
    else this.roster.changed(this);
    this.services.bus.emit("event", "loop:fire", { loopId: saved.id, fireCount: saved.fireCount });
  }
}
