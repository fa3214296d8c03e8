import type { Services } from "../engine/services.ts";
import { oneLine } from "../output/text.ts";
import type { LoopView } from "../store/state.ts";
import { MINUTE } from "../time/duration.ts";
import type { Draft, Fire, WakeSource } from "../wakes/digest.ts";
import type { Pace } from "../wakes/pacer.ts";
import { Checker, type CheckResult } from "./check.ts";
import { isLifecycleEvent } from "./events.ts";
import { addNews, type News, sinceTold } from "./pending.ts";
import type { Pending, SavedLoop } from "./saved-loop.ts";
import { eventOf, firstTick, scheduleOf, ticksUpTo, triggerInWords, triggerText } from "./trigger.ts";
import { expiryText, fireText, reminderText } from "./wake-text.ts";

export interface Owner {
  /** The loop's saved state has changed. */
  changed(): void;
  remove(loop: Loop): void;
}

/** One loop: what makes it due, and what becomes of it once it has woken the agent. */
export class Loop implements WakeSource {
  /** The tool call that made it. */
  origin: string | undefined;
  /** A dynamic loop's wake has been delivered, and the model has yet to answer it with `LoopUpdate`. */
  private awaits: "update" | "reminder" | "update after reminder" | undefined;
  private readonly checker: Checker | undefined;
  private isClosed = false;
  /** How long a goal last asked to wait. */
  private goalWaitMs = MINUTE;
  private readonly words: Pick<LoopView, "trigger" | "schedule">;

  constructor(
    readonly saved: SavedLoop,
    private readonly owner: Owner,
    private readonly services: Services,
  ) {
    this.checker = saved.check
      ? new Checker(saved.check, services, (result, payload) => this.checked(result, payload))
      : undefined;
    this.words = { trigger: triggerText(saved.trigger), schedule: triggerInWords(saved.trigger) };
  }

  get label(): string {
    return `Loop #${this.saved.id} (${oneLine(this.saved.prompt, 60)})`;
  }

  get isDynamic(): boolean {
    return this.saved.trigger.kind === "dynamic";
  }

  get alone(): boolean {
    return this.isDynamic || this.saved.readOnly === true;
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
    if (saved.pending) this.services.inbox.post(this, "free");
    else if (saved.nextFireAt === undefined) this.rearm();
  }

  /** Counts a wake that an engine had sent, but was killed before it could save. */
  catchUp(sent: Fire[]): void {
    if (!sent.some(({ loopId, number }) => loopId === this.saved.id && number > this.saved.fireCount)) return;
    this.draft()?.delivered();
    if (this.isDynamic && this.isActive) this.start();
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
    this.owner.changed();
  }

  /** Returns whether the event counts. */
  hear(payload: string): boolean {
    if (!this.isActive || this.isDebounced(this.services.clock.now())) return false;
    this.trigger({ payload }, "paced");
    return true;
  }

  fireNow(): void {
    this.saved.lastCheck = undefined;
    if (this.isDynamic) this.saved.nextFireAt = undefined;
    // The agent can fire a loop from its shell, and so from that loop's own wake.
    this.trigger({ ticks: 1 }, this.services.inbox.isInWakeRun ? "metered" : "free");
  }

  /** A dynamic loop goes on after this wait or, with 0, as soon as the agent is idle. */
  continueIn(waitMs: number): void {
    this.withdraw();
    this.goalWaitMs = waitMs;
    const at = waitMs > 0 ? this.services.clock.now() + waitMs : undefined;
    Object.assign(this.saved, { status: "active", pauseReason: undefined, nextFireAt: at });
    this.start();
    this.owner.changed();
  }

  pause(reason: string): void {
    this.withdraw();
    Object.assign(this.saved, { status: "paused", pauseReason: reason, nextFireAt: undefined });
    this.owner.changed();
  }

  pauseAndWarn(reason: string): void {
    this.pause(reason);
    this.services.bus.emit("warning", `${this.label} is paused: ${reason}. Go on with /loop resume ${this.saved.id}.`);
  }

  resume(): void {
    if (this.saved.status === "paused") this.continueIn(0);
  }

  /** Takes back whatever the agent has not been told yet. */
  withdraw(): void {
    this.saved.pending = undefined;
    this.awaits = undefined;
    this.checker?.stop();
    this.services.inbox.drop(this);
  }

  /** It will do nothing more in this process. */
  close(): void {
    this.isClosed = true;
    this.checker?.stop();
  }

  draft(): Draft | undefined {
    const { saved } = this;
    const { pending } = saved;
    const rules = {
      readOnly: saved.readOnly ? { updatableLoopId: this.isDynamic ? saved.id : undefined } : undefined,
      fromLifecycle: isLifecycleEvent(eventOf(saved.trigger)),
      answered: (outcome: "completed" | "aborted") => this.answered(outcome),
      withheld: (reason: string) => this.pauseAndWarn(`its read-only guard could not be put in place: ${reason}`),
    };
    if (pending?.expired) return { ...expiryText(saved, pending), ...rules, delivered: () => this.owner.remove(this) };
    if (pending) {
      const told = { ...pending };
      const isLast = !saved.recurring || saved.fireCount + 1 >= (saved.maxFires ?? Number.POSITIVE_INFINITY);
      const fire = { loopId: saved.id, number: saved.fireCount + 1 };
      return {
        ...fireText(saved, pending, isLast),
        ...rules,
        fire,
        delivered: () => this.fired(pending, told, isLast),
      };
    }
    if (this.awaits !== "reminder") return undefined;
    const delivered = (): void => {
      if (this.awaits === "reminder") this.awaits = "update after reminder";
    };
    return { ...reminderText(saved), ...rules, delivered };
  }

  view(): LoopView {
    const { id, prompt, status, pauseReason, check, state, fireCount, maxFires, createdAt, nextFireAt, expiresAt } =
      this.saved;
    return {
      ...{ id, prompt, status, pauseReason, check, state, fireCount, maxFires, createdAt, nextFireAt, expiresAt },
      ...this.words,
      name: oneLine(prompt),
      isDynamic: this.isDynamic,
      readOnly: this.saved.readOnly === true,
      isDue: this.services.inbox.isPending(this),
      cost: this.services.inbox.costOf(this),
    };
  }

  /** Ticks less than a minute apart draw on the reserve, unless the user asked for them. */
  private get tickPace(): Pace {
    if (this.isDynamic) return this.goalWaitMs < MINUTE ? "metered" : "free";
    const schedule = scheduleOf(this.saved.trigger);
    const isFast = schedule?.kind === "interval" && schedule.everyMs < MINUTE;
    return isFast && this.saved.madeIn !== undefined ? "metered" : "free";
  }

  private rearm(): void {
    const schedule = scheduleOf(this.saved.trigger);
    if (schedule) this.saved.nextFireAt = firstTick(schedule, this.services.clock.now());
    if (this.isDynamic) this.note({ ticks: 1 }, "metered");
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

  /** A result counts against the last one that the agent got, so a change that was undone meanwhile is no news. */
  private checked(checked: CheckResult, payload: string | undefined): boolean {
    const { saved } = this;
    if (checked.hash === (saved.pending?.checked?.hash ?? saved.lastCheck)) return false;
    if (checked.hash !== saved.lastCheck)
      this.note({ payload, checked }, payload === undefined ? this.tickPace : "paced");
    else {
      saved.pending = undefined;
      this.services.inbox.retract(this);
      this.owner.changed();
    }
    return true;
  }

  private note(news: News, pace: Pace): void {
    this.saved.pending ??= { ticks: 0, events: 0, payloads: [] };
    addNews(this.saved.pending, news);
    this.services.inbox.post(this, pace);
    this.owner.changed();
  }

  private expire(): void {
    this.services.bus.emit("event", "loops:expired", { loopId: this.saved.id });
    this.saved.nextFireAt = undefined;
    this.awaits = undefined;
    this.checker?.stop();
    if (this.saved.status === "active") this.note({ expired: true }, "free");
    else {
      this.services.bus.emit("warning", `${this.label} was paused, and has now expired after seven days.`);
      this.owner.remove(this);
    }
  }

  /** `told` is `pending` as it was when the wake was composed. What has come since stays. */
  private fired(pending: Pending, told: Pending, isLast: boolean): void {
    const { saved } = this;
    saved.fireCount++;
    saved.lastCheck = told.checked?.hash ?? saved.lastCheck;
    if (saved.pending === pending) {
      saved.pending = sinceTold(pending, told);
      if (this.isDynamic) this.awaits = "update";
    }
    if (isLast) this.owner.remove(this);
    else this.owner.changed();
    this.services.bus.emit("event", "loop:fire", { loopId: saved.id, fireCount: saved.fireCount });
  }

  private answered(outcome: "completed" | "aborted"): void {
    if (!this.isDynamic || !this.isActive) return;
    if (outcome === "aborted") this.pauseAndWarn("its run was aborted");
    else if (this.awaits === "update after reminder")
      this.pauseAndWarn("the model twice ended its turn without LoopUpdate");
    else if (this.awaits === "update") {
      this.awaits = "reminder";
      this.services.inbox.post(this, "free");
    }
  }
}
