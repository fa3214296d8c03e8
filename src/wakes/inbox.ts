import type { Cost, DeliveredWake, Hold, PendingWake, WakesView } from "../state/views.ts";
import type { Clock } from "../time/clock.ts";
import { Holds, type RunOutcome } from "./holds.ts";
import { Notes } from "./notes.ts";
import { LONGEST_BURST_MS, type Pace } from "./pacer.ts";
import { Queue, type Queued, usesSessionReserve, type Waiting } from "./queue.ts";
import { outputBytesIn, outputLinesIn, type Section } from "./section.ts";
import type { Digest, Fire, Receipt, Room, RunRules, WakeSource, Writer } from "./source.ts";
import { Troubles } from "./troubles.ts";

const MESSAGE_OUTPUT_BYTES = 16 * 1024;
const HISTORY_LENGTH = 100;
const REMINDER_KEY = "reminder";

/** What may be taken: anything, because the agent is idle, or only what may enter a run. */
export type Occasion = "idle" | "mid-run";

/** One source's share of a message. */
interface Part<News> extends Waiting<News> {
  section: Section;
  rules: RunRules;
  fire?: Fire;
  /** Its source was stopped after the part was composed. */
  dropped?: boolean;
}

interface SavedPart extends Pick<Part<unknown>, "pace" | "rules" | "dropped"> {
  key: string;
  section: Pick<Section, "title">;
}

/** What the journal keeps of an inbox. What is merely waiting is kept by its source. */
export interface SavedInbox {
  hold?: Hold["cause"];
  inFlight?: { digest: Pick<Digest, "id">; parts: SavedPart[] };
  unanswered: SavedPart[];
  owesReminder: boolean;
  isInWakeRun: boolean;
  spentFromReserve: number;
}

/** The side of an inbox that a source sees. */
export type InboxFor<News> = Pick<
  Inbox<News>,
  "post" | "note" | "notes" | "retract" | "drop" | "forget" | "isPending" | "isInFlight" | "costOf" | "isInWakeRun"
>;

/**
 * Decides which sources wake the agent, and when. It does no I/O and sets no timer. A source keeps what
 * it has to say until a receipt comes, so a message that Pi never recorded is simply composed again.
 */
export class Inbox<News> {
  readonly notes: Notes;
  /** From a wake's receipt until its run ends or the user speaks. */
  isInWakeRun = false;
  private readonly queue = new Queue<News>();
  private readonly holds = new Holds();
  readonly troubles = new Troubles(this.queue, this.holds);
  private readonly history: DeliveredWake[] = [];
  /** A reminder has no parts. */
  private inFlight: { id: string; parts: Part<News>[] } | undefined;
  /** Recorded by Pi, in a run that has not ended well yet. */
  private unanswered: Part<News>[] = [];
  private sentInThisRun: DeliveredWake[] = [];
  private owesReminder = false;

  constructor(
    private readonly clock: Pick<Clock, "now" | "awake">,
    private readonly writer: Writer<News>,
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
    return open.length > 0 ? rulesOf(open) : undefined;
  }

  get inFlightId(): string | undefined {
    return this.inFlight?.id;
  }

  /** The keys of those parts of the message in flight whose sources have been stopped since it was composed. */
  get withdrawn(): string[] {
    if (!this.inFlight) return [];
    const { parts } = this.inFlight;
    if (parts.length === 0) return this.reminder ? [] : [REMINDER_KEY];
    return parts.filter(({ dropped }) => dropped).map(({ source }) => source.key);
  }

  get awaitsAnswer(): boolean {
    return this.unanswered.length > 0 && !this.owesReminder;
  }

  /** Without those that are muted. */
  get waitingCount(): number {
    return this.queue.inOrder.filter(({ waitsFor }) => waitsFor !== "unmute").length;
  }

  /** Nothing is waiting, on its way, or still to be answered. */
  get isEmpty(): boolean {
    return this.queue.size + this.unanswered.length + this.notes.pending.length === 0 && !this.inFlight;
  }

  /** Says that `source` has something to tell. */
  post(source: WakeSource<News>, pace: Pace): void {
    const now = this.clock.awake();
    if (pace === "paced") this.queue.produced(source, now);
    if (this.queue.add({ source, pace, since: now })) this.changed();
  }

  /** Leaves a note about a source. With the same `id`, a note is known again after the engine has been replaced. */
  note({ key }: WakeSource<News>, id: string, news: News): void {
    this.notes.post({ id, subject: key, ...this.writer.section(news) });
  }

  /** The agent has learnt by other means what `source` had to tell. Its pace, and its earlier wakes, still stand. */
  retract(source: WakeSource<News>): void {
    this.queue.remove(source);
    this.changed();
  }

  /** Withdraws whatever `source` had to tell. */
  drop(source: WakeSource<News>): void {
    this.queue.remove(source);
    this.queue.resetPace(source);
    this.troubles.dropped(source);
    for (const part of [...(this.inFlight?.parts ?? []), ...this.unanswered]) {
      if (part.source === source) part.dropped = true;
    }
    this.changed();
  }

  /** Closes the account of a source that is gone. */
  forget(source: WakeSource<News>): void {
    this.queue.forget(source);
    this.changed();
  }

  isPending(source: WakeSource<News>): boolean {
    return this.queue.has(source) || this.isInFlight(source);
  }

  isInFlight(source: WakeSource<News>): boolean {
    return this.inFlight?.parts.some((part) => part.source === source) ?? false;
  }

  /** The awake time from which `take` may give something. */
  dueAt(occasion: Occasion): number {
    const { hold } = this;
    if (this.inFlight || hold?.cause === "muted") return Number.POSITIVE_INFINITY;
    const reminder = occasion === "idle" && this.reminder ? 0 : Number.POSITIVE_INFINITY;
    return Math.max(hold?.until ?? 0, Math.min(reminder, ...this.queuedFor(occasion).map(({ at }) => at)));
  }

  /** Composes one message from all that is due. Exactly one of `confirm`, `release` and `withhold` must follow. */
  take(occasion: Occasion): Digest | undefined {
    this.changed();
    if (this.dueAt(occasion) > this.clock.awake()) return undefined;
    const id = crypto.randomUUID();
    const reminder = occasion === "idle" ? this.reminder : undefined;
    if (reminder) {
      this.inFlight = { id, parts: [] };
      return { id, ...reminder, parts: [{ key: REMINDER_KEY, section: this.writer.reminder }] };
    }
    const room = { bytes: this.writer.roomBytes, outputBytes: MESSAGE_OUTPUT_BYTES };
    return this.compose({ id, room, isBegun: false }, this.dueBy(this.clock.awake(), occasion));
  }

  /**
   * Composes what is due as more parts of a message that another engine of the session has begun. A burst of lines
   * that would be over in a moment counts as due, or one line in two engines' monitors would make two messages.
   */
  join(occasion: Occasion, id: string, room: Room): Digest | undefined {
    this.changed();
    if (this.inFlight || this.hold) return undefined;
    const due = this.dueBy(this.clock.awake() + LONGEST_BURST_MS, occasion);
    return this.compose({ id, room, isBegun: true }, due);
  }

  /** Pi has recorded a message, less its `withdrawn` parts. Another engine of the session may have composed all of it. */
  confirm(receipt: Receipt): void {
    const { id, withdrawn = [] } = receipt;
    const flight = this.land(id);
    const parts = flight?.parts.filter(({ source }) => !withdrawn.includes(source.key)) ?? [];
    this.isInWakeRun = true;
    this.queue.woke(parts, receipt.usesSessionReserve === true, this.clock.awake());
    this.changed();
    if (!flight) return;
    const sections = flight.parts.length > 0 ? flight.parts.map(({ section }) => section) : [this.writer.reminder];
    const titles = sections.map(({ title }) => title);
    const bytes = sections.reduce((sum, section) => sum + this.writer.bytesOf(section), 0);
    const record = { id, at: this.clock.now(), titles, bytes, tokens: 0 };
    this.history.unshift(record);
    this.history.splice(HISTORY_LENGTH);
    this.sentInThisRun.push(record);
    this.owesReminder = false;
    this.unanswered.push(...parts);
    for (const { source, section } of parts) source.delivered(outputLinesIn(section.paragraphs));
  }

  /** Pi has not recorded the message. If it `failed` to, wakes back off as after a provider error. */
  release(id: string, failed = false): void {
    const flight = this.land(id);
    if (!flight) return;
    for (const part of flight.parts) {
      if (!part.dropped) this.queue.add(part);
    }
    if (failed) this.holds.wakeFailed(this.clock.awake());
  }

  /** The message cannot be sent under its rules. */
  withhold(id: string, reason: string): void {
    const flight = this.land(id);
    if (!flight) return;
    const parts = flight.parts.length > 0 ? flight.parts : this.unanswered.splice(0);
    for (const { source } of parts) source.withheld?.(reason);
  }

  runEnded(outcome: RunOutcome, tokens: number): void {
    this.charge(tokens);
    this.isInWakeRun = false;
    this.holds.runEnded(outcome, this.clock.awake());
    this.owesReminder = outcome === "error" && this.unanswered.length > 0;
    if (this.owesReminder) this.holds.wakeFailed(this.clock.awake());
    if (outcome !== "error") {
      for (const { source } of this.unanswered.splice(0)) source.answered?.(outcome);
    }
    this.changed();
  }

  userSpoke(): void {
    this.queue.refill();
    this.isInWakeRun = false;
    this.holds.userSpoke();
    this.troubles.userSpoke();
    this.changed();
  }

  mute(muted: boolean): void {
    this.holds.mute(muted);
    this.changed();
  }

  costOf(source: WakeSource<News>): Cost {
    return this.queue.costOf(source);
  }

  view(): WakesView {
    const awake = this.clock.awake();
    const wallTime = (at: number): number => Math.round(this.clock.now() + at - awake);
    const held = this.hold;
    const hold: Hold | undefined = held && "until" in held ? { ...held, until: wallTime(held.until) } : held;
    const sent = (this.inFlight?.parts ?? []).map((part) => ({ ...part, at: awake, waitsFor: "receipt" as const }));
    const pending = [...sent, ...this.queue.inOrder].map(({ source, since, at, waitsFor }): PendingWake => {
      const common = { source: source.label, since: wallTime(since) };
      if (waitsFor === "receipt" || waitsFor === "unmute") return { ...common, waitsFor };
      if (hold) return { ...common, waitsFor: "hold" };
      return at > awake ? { ...common, waitsFor, until: wallTime(at) } : { ...common, waitsFor: "agent" };
    });
    return { hold, needs: this.troubles.current, pending, delivered: this.history };
  }

  save(): SavedInbox {
    const saved = ({ source, pace, rules, dropped, section }: Part<News>): SavedPart => ({
      key: source.key,
      pace,
      rules,
      dropped,
      section: { title: section.title },
    });
    return {
      hold: this.hold?.cause,
      inFlight: this.inFlight && { digest: { id: this.inFlight.id }, parts: this.inFlight.parts.map(saved) },
      unanswered: this.unanswered.map(saved),
      owesReminder: this.owesReminder,
      isInWakeRun: this.isInWakeRun,
      spentFromReserve: this.queue.sessionReserve.spent(this.clock.awake()),
    };
  }

  /** Takes up where a killed engine's inbox left off. A hold starts anew. */
  restore(saved: SavedInbox, sources: WakeSource<News>[]): void {
    const now = this.clock.awake();
    const restored = ({ key, ...part }: SavedPart): Part<News> => {
      // A loop is gone after its last wake, and that wake may still be owed a reminder.
      const gone = { key, label: part.section.title, draft: () => undefined, delivered() {} };
      const section = { title: part.section.title, paragraphs: [] };
      return { ...part, section, since: now, source: sources.find((source) => source.key === key) ?? gone };
    };
    this.inFlight = saved.inFlight && { id: saved.inFlight.digest.id, parts: saved.inFlight.parts.map(restored) };
    this.unanswered = saved.unanswered.map(restored);
    this.owesReminder = saved.owesReminder;
    this.isInWakeRun = saved.isInWakeRun;
    for (let count = 0; count < saved.spentFromReserve; count++) this.queue.sessionReserve.draw(now);
    if (saved.hold === "muted") this.holds.mute(true);
    if (saved.hold === "aborted") this.holds.runEnded("aborted", now);
    if (saved.hold === "provider") this.holds.wakeFailed(now);
    this.troubles.takeAsAnnounced(now);
    this.changed();
  }

  private queuedFor(occasion: Occasion): Queued<News>[] {
    return this.queue.inOrder.filter(({ source }) => occasion === "idle" || source.urgent);
  }

  private dueBy(time: number, occasion: Occasion): Queued<News>[] {
    return chatterLast(this.queuedFor(occasion).filter(({ at }) => at <= time));
  }

  /** `isBegun`: the message has parts from another engine already. */
  private compose(message: { id: string; room: Room; isBegun: boolean }, due: Queued<News>[]): Digest | undefined {
    const parts: Part<News>[] = [];
    let { room } = message;
    for (const { source, pace, since } of due) {
      const isFirst = parts.length === 0 && !message.isBegun;
      if (source.alone && !isFirst) continue;
      const draft = source.draft();
      if (!draft) {
        this.queue.remove(source);
        continue;
      }
      const section = this.writer.section(draft.news);
      room = {
        bytes: room.bytes - this.writer.bytesOf(section),
        outputBytes: room.outputBytes - outputBytesIn(section.paragraphs),
      };
      if (!isFirst && (room.bytes < 0 || room.outputBytes < 0)) break;
      this.queue.remove(source);
      parts.push({ source, pace, since, section, rules: draft.rules ?? {}, fire: draft.fire });
      if (source.alone) break;
    }
    if (parts.length === 0) return undefined;
    this.inFlight = { id: message.id, parts };
    const isFull = room.bytes < 0 || room.outputBytes < 0 || parts.some(({ source }) => source.alone);
    return {
      id: message.id,
      ...rulesOf(parts),
      parts: parts.map(({ source, section, fire }) => ({ key: source.key, section, fire })),
      room: isFull ? undefined : room,
      usesSessionReserve: parts.some(usesSessionReserve),
    };
  }

  /** Ends the flight of this message, and returns it. A word about any other comes too late. */
  private land(id: string): typeof this.inFlight {
    const flight = this.inFlight;
    if (flight?.id !== id) return undefined;
    this.inFlight = undefined;
    this.changed();
    return flight;
  }

  /** The sources of a run share its tokens equally. */
  private charge(tokens: number): void {
    for (const { source } of this.unanswered) this.queue.charge(source, tokens / this.unanswered.length);
    for (const record of this.sentInThisRun) record.tokens = Math.round(tokens / this.sentInThisRun.length);
    this.sentInThisRun = [];
  }
}

/** A build's end should not wait behind messages full of log lines. The longest waiting stays first, so none starves. */
function chatterLast<News>(due: Queued<News>[]): Queued<News>[] {
  const isChatter = (each: Queued<News>): boolean => each.pace === "paced" && each !== due[0];
  return [...due.filter((each) => !isChatter(each)), ...due.filter(isChatter)];
}

function rulesOf(parts: { rules: RunRules }[]): RunRules {
  return {
    readOnly: parts.find(({ rules }) => rules.readOnly)?.rules.readOnly,
    fromLifecycle: parts.some(({ rules }) => rules.fromLifecycle),
  };
}
