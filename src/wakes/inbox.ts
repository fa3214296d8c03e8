import type { Cost, DeliveredWake, Hold, PendingWake, WakesView } from "../store/state.ts";
import type { Clock } from "../time/clock.ts";
import {
  AUTOMATIC,
  type Digest,
  type Draft,
  digestText,
  fitAlone,
  MESSAGE_BYTES,
  outputBytes,
  type RunRules,
  sectionBytes,
  type WakeSource,
} from "./digest.ts";
import { Holds, type RunOutcome } from "./holds.ts";
import { Notes } from "./notes.ts";
import { isFreer, type Pace, Pacer } from "./pacer.ts";
import { Reserve } from "./reserve.ts";

const DIGEST_OUTPUT_BYTES = 16 * 1024;
const HISTORY_LENGTH = 100;
const REMINDER = "The last wake met a provider error and is still unanswered: please deal with it now.";
const WITHDRAWN = "A wake was withdrawn just now, as it no longer applies. There is nothing to do.";

interface Waiting {
  pace: Pace;
  since: number;
}

interface Queued extends Waiting {
  source: WakeSource;
  at: number;
  waitsFor: "pacing" | "reserve";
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
  readonly notes: Notes;
  /** From a wake's receipt until its run ends or the user speaks. */
  isInWakeRun = false;
  private readonly sessionReserve = new Reserve();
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
  ) {
    this.notes = new Notes(changed);
  }

  /** Its `until` is awake time. */
  get hold(): Hold | undefined {
    return this.holds.current(this.clock.awake());
  }

  /** The rules for the reminder of a wake that met a provider error, if one is owed. */
  get reminder(): RunRules | undefined {
    const open = this.owesReminder ? this.unanswered.filter(({ dropped }) => !dropped) : [];
    return open.length > 0 ? rulesOf(open.map(({ draft }) => draft)) : undefined;
  }

  /** The message in flight as it must read now, if one of its sources has been stopped since it was composed. */
  get revision(): Digest | undefined {
    if (!this.inFlight) return undefined;
    const { digest, parts } = this.inFlight;
    const withdrawn = parts.flatMap(({ dropped }, index) => (dropped ? [index] : []));
    const isReminder = parts.length === 0;
    if (isReminder ? this.reminder : withdrawn.length === 0) return undefined;
    const drafts = parts.filter(({ dropped }) => !dropped).map(({ draft }) => draft);
    if (drafts.length > 0) return { ...digest, ...contentOf(drafts), withdrawn };
    return { ...digest, text: `${AUTOMATIC} ${WITHDRAWN}`, titles: ["Withdrawn"], fires: [], withdrawn };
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
    const id = `${this.clock.now()}-${++this.serial}`;
    const digest = reminder
      ? { id, ...reminder, text: `${AUTOMATIC} ${REMINDER}`, titles: ["Reminder after a provider error"] }
      : { id, ...rulesOf(drafts), ...contentOf(drafts) };
    this.inFlight = { digest, parts };
    return digest;
  }

  /** Pi has recorded the message, or a revision of it that lacks the `withdrawn` parts. */
  confirm(id: string, withdrawn: number[] = []): void {
    if (this.inFlight?.digest.id !== id) return;
    const { digest, parts: composed } = this.land(this.inFlight);
    const parts = composed.filter((_, index) => !withdrawn.includes(index));
    const now = this.clock.awake();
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
    this.isInWakeRun = true;
    this.unanswered.push(...parts);
    // One message is one turn, however many of its sources share a reserve.
    const reserves = parts.flatMap(({ source, pace }) => this.reservesOf(source, pace));
    for (const reserve of new Set(reserves)) reserve.draw(now);
    for (const { source, pace, draft } of parts) {
      const account = this.accounts.get(source);
      if (pace === "paced") account?.pacer.gap.widen(now);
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
    this.isInWakeRun = false;
    this.holds.runEnded(outcome, this.clock.awake());
    this.owesReminder = outcome === "error" && this.unanswered.length > 0;
    if (this.owesReminder) this.holds.wakeFailed(this.clock.awake());
    if (outcome !== "error") for (const { draft } of this.unanswered.splice(0)) draft.answered?.(outcome);
    this.changed();
  }

  userSpoke(): void {
    for (const { pacer } of this.accounts.values()) pacer.reserve.refill();
    this.sessionReserve.refill();
    this.isInWakeRun = false;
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
  private queue(occasion: Occasion): Queued[] {
    return [...this.waiting]
      .filter(([source]) => occasion === "idle" || source.urgent)
      .map(([source, waiting]) => this.queued(source, waiting))
      .sort((a, b) => a.since - b.since);
  }

  private queued(source: WakeSource, { pace, since }: Waiting): Queued {
    const pacedAt = this.accountOf(source).pacer.dueAt(pace, since);
    const regainedAt = Math.max(...this.reservesOf(source, pace).map(({ availableAt }) => availableAt));
    if (regainedAt > Math.max(pacedAt, since)) return { source, pace, since, at: regainedAt, waitsFor: "reserve" };
    return { source, pace, since, at: pacedAt, waitsFor: "pacing" };
  }

  /** The reserves that a wake from `source` draws on. */
  private reservesOf(source: WakeSource, pace: Pace): Reserve[] {
    const reserves: Reserve[] = [];
    const own = this.accounts.get(source)?.pacer.reserve;
    if (own && isFreer("free", pace)) reserves.push(own);
    if (source.isSelfMade && pace !== "earned") reserves.push(this.sessionReserve);
    return reserves;
  }

  private gather(occasion: Occasion): Part[] {
    const now = this.clock.awake();
    const parts: Part[] = [];
    let outputRoom = DIGEST_OUTPUT_BYTES;
    let room = MESSAGE_BYTES - AUTOMATIC.length;
    for (const { source, pace, since, at } of this.queue(occasion)) {
      if (at > now || (source.alone && parts.length > 0)) continue;
      const whole = source.draft();
      if (!whole) {
        this.waiting.delete(source);
        continue;
      }
      const draft = fitAlone(whole);
      outputRoom -= outputBytes(draft);
      room -= sectionBytes(draft);
      if (parts.length > 0 && (outputRoom < 0 || room < 0)) break;
      this.waiting.delete(source);
      parts.push({ source, pace, since, draft });
      if (source.alone) break;
    }
    return parts;
  }

  /** Returns whether the source may now be due earlier than before. */
  private enqueue(source: WakeSource, { pace, since }: Waiting): boolean {
    const before = this.waiting.get(source);
    const takesOver = !before || isFreer(pace, before.pace);
    if (!takesOver && since >= before.since) return false;
    this.waiting.set(source, { pace: takesOver ? pace : before.pace, since: Math.min(since, before?.since ?? since) });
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

function contentOf(drafts: Draft[]): Pick<Digest, "text" | "titles" | "fires"> {
  return {
    text: digestText(drafts),
    titles: drafts.map(({ title }) => title),
    fires: drafts.flatMap(({ fire }) => fire ?? []),
  };
}

function rulesOf(drafts: Draft[]): RunRules {
  return {
    readOnly: drafts.find(({ readOnly }) => readOnly)?.readOnly,
    fromLifecycle: drafts.some(({ fromLifecycle }) => fromLifecycle),
  };
}
