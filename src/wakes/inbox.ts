import type { Cost, DeliveredWake, Hold, PendingWake, WakesView } from "../store/state.ts";
import type { Clock } from "../time/clock.ts";
import {
  AUTOMATIC,
  type Digest,
  type Draft,
  digestText,
  outputBytes,
  type RunRules,
  type WakeSource,
} from "./digest.ts";
import { Holds, type RunOutcome } from "./holds.ts";
import { type Pace, Pacer } from "./pacer.ts";

const DIGEST_OUTPUT_BYTES = 16 * 1024;
const HISTORY_LENGTH = 100;
const REMINDER = "The last wake met a provider error and is still unanswered: please deal with it now.";

interface Waiting {
  pace: Pace;
  since: number;
}

interface Part extends Waiting {
  source: WakeSource;
  draft: Draft;
  /** Its source was stopped after the part was composed. */
  dropped?: boolean;
}

/** What may be taken: anything, because the agent is idle, or only what may enter a run. */
export type Occasion = "idle" | "mid-run";

/**
 * Decides which sources wake the agent, and when. It does no I/O and sets no timer. A source keeps what
 * it has to say until a receipt comes, so a message that Pi never recorded is simply composed again.
 */
export class Inbox {
  private readonly waiting = new Map<WakeSource, Waiting>();
  private readonly accounts = new Map<WakeSource, Cost & { pacer: Pacer }>();
  private readonly holds = new Holds();
  private readonly history: DeliveredWake[] = [];
  private inFlight: { digest: Digest; parts: Part[] } | undefined;
  /** Recorded by Pi, in a run that has not ended well yet. */
  private unanswered: Part[] = [];
  private sentInThisRun: DeliveredWake[] = [];
  private owesReminder = false;
  private serial = 0;

  constructor(
    private readonly clock: Pick<Clock, "now" | "awake">,
    private readonly changed: () => void,
  ) {}

  /** Its `until` is awake time. */
  get hold(): Hold | undefined {
    return this.holds.current(this.clock.awake());
  }

  /** The rules for the reminder of a wake that met a provider error, if one is owed. */
  get reminder(): RunRules | undefined {
    const open = this.owesReminder ? this.unanswered.filter(({ dropped }) => !dropped) : [];
    return open.length > 0 ? rulesOf(open.map(({ draft }) => draft)) : undefined;
  }

  get waitingCount(): number {
    return this.waiting.size;
  }

  /** Says that `source` has something to tell. Of several paces, the freest counts. */
  post(source: WakeSource, pace: Pace): void {
    const now = this.clock.awake();
    if (pace === "paced") this.accountOf(source).pacer.gap.produced(now);
    if (this.enqueue(source, { pace, since: now })) this.changed();
  }

  /** The agent has learnt by other means what `source` had to tell. Its pace, and its earlier wakes, still stand. */
  retract(source: WakeSource): void {
    this.waiting.delete(source);
    this.changed();
  }

  /** Takes over from an inbox that was lost with its process. */
  inherit(hold: Hold["cause"] | undefined, reminder: RunRules | undefined): void {
    if (reminder) {
      const draft = { ...reminder, title: "", paragraphs: [], delivered() {} };
      this.unanswered.push({ source: { label: "", draft: () => draft }, draft, pace: "free", since: 0 });
      this.runEnded("error", 0);
    }
    if (hold === "aborted") this.holds.runEnded("aborted", this.clock.awake());
    if (hold === "muted") this.mute(true);
  }

  /** Withdraws whatever `source` had to tell. */
  drop(source: WakeSource): void {
    this.waiting.delete(source);
    this.accounts.get(source)?.pacer.gap.reset();
    for (const part of [...(this.inFlight?.parts ?? []), ...this.unanswered]) part.dropped ||= part.source === source;
    this.changed();
  }

  /** Closes the account of a source that is gone. */
  forget(source: WakeSource): void {
    this.waiting.delete(source);
    this.accounts.delete(source);
    this.changed();
  }

  isPending(source: WakeSource): boolean {
    return this.waiting.has(source) || (this.inFlight?.parts.some((part) => part.source === source) ?? false);
  }

  /** The awake time from which `take` may give something. */
  dueAt(occasion: Occasion): number {
    const { hold } = this;
    if (this.inFlight || hold?.cause === "muted") return Number.POSITIVE_INFINITY;
    const reminder = occasion === "idle" && this.reminder ? 0 : Number.POSITIVE_INFINITY;
    return Math.max(hold?.until ?? 0, Math.min(reminder, ...this.queue(occasion).map(({ at }) => at)));
  }

  /** Composes one message from all that is due. Exactly one of `confirm`, `release` and `withhold` must follow. */
  take(occasion: Occasion): Digest | undefined {
    this.changed();
    if (this.dueAt(occasion) > this.clock.awake()) return undefined;
    const reminder = occasion === "idle" ? this.reminder : undefined;
    const parts = reminder ? [] : this.gather(occasion);
    const drafts = parts.map(({ draft }) => draft);
    if (!reminder && drafts.length === 0) return undefined;
    const digest = {
      ...(reminder ?? rulesOf(drafts)),
      id: `${this.clock.now()}-${++this.serial}`,
      text: reminder ? `${AUTOMATIC} ${REMINDER}` : digestText(drafts),
      titles: reminder ? ["Reminder after a provider error"] : drafts.map(({ title }) => title),
      fires: drafts.flatMap(({ fire }) => fire ?? []),
    };
    this.inFlight = { digest, parts };
    return digest;
  }

  /** Pi has recorded the message. */
  confirm(id: string): void {
    if (this.inFlight?.digest.id !== id) return;
    const { digest, parts } = this.land(this.inFlight);
    const record = {
      id,
      at: this.clock.now(),
      titles: digest.titles,
      bytes: Buffer.byteLength(digest.text),
      tokens: 0,
    };
    this.history.unshift(record);
    this.history.splice(HISTORY_LENGTH);
    this.sentInThisRun.push(record);
    this.owesReminder = false;
    this.unanswered.push(...parts);
    for (const { source, pace, draft, dropped } of parts) {
      const account = dropped ? this.accounts.get(source) : this.accountOf(source);
      account?.pacer.woke(pace, this.clock.awake());
      if (account) account.wakes++;
      draft.delivered();
    }
  }

  /** Pi has not recorded the message in flight. If it `failed` to, wakes back off as after a provider error. */
  release(failed = false): void {
    if (!this.inFlight) return;
    for (const part of this.land(this.inFlight).parts) if (!part.dropped) this.enqueue(part.source, part);
    if (failed) this.holds.wakeFailed(this.clock.awake());
  }

  /** The message in flight cannot be sent under its rules. */
  withhold(reason: string): void {
    if (!this.inFlight) return;
    const { parts } = this.land(this.inFlight);
    for (const { draft } of parts.length > 0 ? parts : this.unanswered.splice(0)) draft.withheld?.(reason);
  }

  runEnded(outcome: RunOutcome, tokens: number): void {
    this.charge(tokens);
    this.holds.runEnded(outcome, this.clock.awake());
    this.owesReminder = outcome === "error" && this.unanswered.length > 0;
    if (this.owesReminder) this.holds.wakeFailed(this.clock.awake());
    if (outcome !== "error") for (const { draft } of this.unanswered.splice(0)) draft.answered?.(outcome);
    this.changed();
  }

  userSpoke(): void {
    for (const { pacer } of this.accounts.values()) pacer.refill();
    this.holds.userSpoke();
    this.changed();
  }

  mute(muted: boolean): void {
    this.holds.mute(muted);
    this.changed();
  }

  costOf(source: WakeSource): Cost {
    const { wakes = 0, tokens = 0 } = this.accounts.get(source) ?? {};
    return { wakes, tokens: Math.round(tokens) };
  }

  view(): WakesView {
    const [awake, now] = [this.clock.awake(), this.clock.now()];
    const wallTime = (at: number): number => Math.round(now + at - awake);
    const held = this.hold;
    const hold: Hold | undefined = held && "until" in held ? { ...held, until: wallTime(held.until) } : held;
    const sent = (this.inFlight?.parts ?? []).map((part) => ({ ...part, at: awake, waitsFor: "receipt" as const }));
    const pending = [...sent, ...this.queue("idle")].map(({ source, since, at, waitsFor }): PendingWake => {
      const common = { source: source.label, since: wallTime(since) };
      if (waitsFor === "receipt") return { ...common, waitsFor };
      if (hold) return { ...common, waitsFor: "hold" };
      return at > awake ? { ...common, waitsFor, until: wallTime(at) } : { ...common, waitsFor: "agent" };
    });
    return { hold, pending, delivered: this.history };
  }

  /** The longest waiting first, so that none starves. */
  private queue(occasion: Occasion): (Waiting & ReturnType<Pacer["due"]> & { source: WakeSource })[] {
    return [...this.waiting]
      .filter(([source]) => occasion === "idle" || source.urgent)
      .map(([source, { pace, since }]) => ({ source, pace, since, ...this.accountOf(source).pacer.due(pace, since) }))
      .sort((a, b) => a.since - b.since);
  }

  private gather(occasion: Occasion): Part[] {
    const now = this.clock.awake();
    const parts: Part[] = [];
    let bytes = 0;
    for (const { source, pace, since, at } of this.queue(occasion)) {
      if (at > now || (source.alone && parts.length > 0)) continue;
      const draft = source.draft();
      bytes += draft ? outputBytes(draft) : 0;
      if (bytes > DIGEST_OUTPUT_BYTES && parts.length > 0) break;
      this.waiting.delete(source);
      if (!draft) continue;
      parts.push({ source, pace, since, draft });
      if (source.alone) break;
    }
    return parts;
  }

  /** Returns whether the source may now be due earlier than before. */
  private enqueue(source: WakeSource, { pace, since }: Waiting): boolean {
    const before = this.waiting.get(source);
    const isFreer = !before || (pace !== before.pace && (pace === "free" || before.pace === "paced"));
    if (!isFreer && since >= before.since) return false;
    this.waiting.set(source, { pace: isFreer ? pace : before.pace, since: Math.min(since, before?.since ?? since) });
    return true;
  }

  private land<T>(flight: T): T {
    this.inFlight = undefined;
    this.changed();
    return flight;
  }

  /** The sources of a run share its tokens equally. */
  private charge(tokens: number): void {
    for (const { source } of this.unanswered) {
      const account = this.accounts.get(source);
      if (account) account.tokens += tokens / this.unanswered.length;
    }
    for (const record of this.sentInThisRun) record.tokens = Math.round(tokens / this.sentInThisRun.length);
    this.sentInThisRun = [];
  }

  private accountOf(source: WakeSource): Cost & { pacer: Pacer } {
    const account = this.accounts.get(source) ?? { wakes: 0, tokens: 0, pacer: new Pacer() };
    this.accounts.set(source, account);
    return account;
  }
}

function rulesOf(drafts: Draft[]): RunRules {
  return {
    readOnly: drafts.find(({ readOnly }) => readOnly)?.readOnly,
    fromLifecycle: drafts.some(({ fromLifecycle }) => fromLifecycle),
  };
}
