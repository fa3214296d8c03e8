import { isGapLine } from "../diagnostics/long-stacks.ts";
import type { Cause } from "../output/cause.ts";
import { monitorLabel } from "../state/describe.ts";
import type { Ending, MonitorView, Outcome } from "../state/views.ts";
import type { Clock } from "../time/clock.ts";
import { MINUTE } from "../time/duration.ts";
import { Excerpt } from "../wakes/excerpt.ts";
import type { Pace } from "../wakes/pacer.ts";
import type { Draft, WakeSource } from "../wakes/source.ts";
import { ErrorRepeats, hasSeenLatestPrinting } from "./error-repeats.ts";
import { Gathering } from "./gathering.ts";
import type { Health } from "./health.ts";
import {
  Batch,
  isCalledOff,
  type MonitorNews,
  type MonitorWake,
  type Notice,
  promptsFor,
  type Remark,
} from "./news.ts";
import type { Owner } from "./owner.ts";
import { PendingNote } from "./pending-note.ts";
import { Reading } from "./reading.ts";
import type { SavedOutbox } from "./saved-monitor.ts";
import { Settling } from "./settling.ts";
import type { MonitorSpec } from "./spec.ts";

interface Subject {
  readonly id: string;
  readonly spec: MonitorSpec;
  readonly health: Health;
  view(): MonitorView;
  readonly cause: Cause | undefined;
  lastLines(count: number, since?: number): string[];
}

/** What one monitor has yet to tell. With no owner it gathers, and whoever comes next is told. */
export class Outbox implements WakeSource<MonitorNews> {
  owner: Owner | undefined;
  isSelfMade = false;
  isMuted = false;
  reading = new Reading();
  readonly settling: Settling;
  /** What has been in a draft, and what came later. A receipt covers only the first. */
  private drafted = new Batch();
  private gathering = new Gathering();
  private endIsFor: string | undefined;
  private note = new PendingNote();
  private logEndAtDraft = 0;
  private hadEndedAtDraft = false;
  private toolCallsWhenTold = 0;
  private logEndWhenShown = 0;
  private errorRepeats = new ErrorRepeats();
  /** The last that the agent has heard of its port is that it is closed. */
  private isClosingTold = false;

  constructor(
    private readonly monitor: Subject,
    private readonly clock: Clock,
    private readonly changed: () => void,
  ) {
    this.settling = new Settling(clock);
  }

  get key(): string {
    return `monitor:${this.monitor.id}`;
  }

  get label(): string {
    return monitorLabel({ id: this.monitor.id, name: this.monitor.spec.name });
  }

  get urgent(): boolean {
    return this.monitor.spec.urgent === true;
  }

  get notBefore(): number {
    return this.settling.until;
  }

  get hasNote(): boolean {
    return !this.note.isEmpty;
  }

  get hasLines(): boolean {
    return this.drafted.lines.lineCount > 0 || this.gathering.hasLines;
  }

  /** Lines that wait with no end to carry them. */
  get hasLooseLines(): boolean {
    return !this.ending && this.hasLines;
  }

  /** A copy of the lines that the agent has yet to get. */
  get pendingLines(): Excerpt {
    return joined(joined(new Excerpt(), this.drafted.lines), this.fresh.lines);
  }

  get isPending(): boolean {
    return this.owner?.inbox.isPending(this) === true;
  }

  /** Whether an end is waiting to wake this session. */
  hasEndFor(sessionId: string | undefined): boolean {
    return this.ending !== undefined && sessionId !== undefined && this.endIsFor === sessionId;
  }

  /** The agent has made a tool call since it last got lines from here. */
  get hasAgentActed(): boolean {
    return this.owner?.toolCalls !== this.toolCallsWhenTold;
  }

  /** An urgent monitor would never get its turn while the agent works. */
  agentActed(): void {
    if (this.isPending && !this.urgent) this.settling.agentActed();
  }

  /** What it has to tell gathers while it is muted. */
  mute(isMuted: boolean): void {
    if (isMuted === this.isMuted) return;
    this.isMuted = isMuted;
    const isRunning = this.monitor.view().phase.status === "running";
    if (isRunning || this.note.remarks.includes("muted")) this.remark(isMuted ? "muted" : "unmuted");
    // Unmuting is the user's "now".
    if (!isMuted && this.isPending) this.post("free");
  }

  postLines(text: string, matches: number): void {
    this.gathering.add(text, matches, this.clock.now());
    this.post("paced");
  }

  /** Takes back the lines that are not on their way yet. Returns a test for whether a line was among them. */
  withdrawLines(): (line: string) => boolean {
    this.settling.clearsItsScreen = true;
    const batches = this.owner?.inbox.isInFlight(this) ? [this.fresh] : [this.drafted, this.fresh];
    const withdrawn = new Batch();
    for (const batch of batches) {
      withdrawn.absorb(batch);
      batch.lines = new Excerpt();
    }
    if (withdrawn.lines.lineCount > 0) {
      this.note.cleared += withdrawn.heard?.matches ?? 1;
      this.remark("cleared");
      this.retractIfEmpty();
    }
    return (line) => withdrawn.lines.mayHold(line);
  }

  /** One of the withdrawn matches is true after all. */
  reinstate(): void {
    if (this.note.cleared === 0) return;
    this.note.uncountCleared();
    if (this.note.isEmpty) this.noteDelivered();
    else this.postNote();
  }

  postSignal(outcome: Outcome): void {
    this.fresh.signal = outcome;
    this.post("paced");
  }

  /** Unless the agent has seen it. A program can ask without end, so this is paced. */
  postQuestion(isEvident: boolean): void {
    // A command can wait behind a line that asks nothing, or behind none, and having read that tells the agent nothing.
    if (isEvident && this.hasSeenLastLine) return;
    this.fresh.notices.push({ kind: "question" });
    this.post("paced");
  }

  postNotice(notice: Notice): void {
    if (notice.kind === "start-error") this.postStartError(notice.cause);
    else if (notice.kind === "port-closed") this.postClosing(notice);
    else {
      this.fresh.notices.push(notice);
      this.post("free");
    }
  }

  /** A server's port is open again. An agent that has not heard of its closing needs to hear of neither. */
  listensAgain(): void {
    const isOnItsWay = this.owner?.inbox.isInFlight(this) === true && this.drafted.notices.some(isClosing);
    this.withdrawNotice("port-closed");
    if (this.isClosingTold || isOnItsWay) this.remark("listens-again");
    this.isClosingTold = false;
  }

  /** A notice that events have overtaken is not sent. Returns whether one was waiting. */
  withdrawNotice(kind: Notice["kind"]): boolean {
    const wasWaiting = this.notices.some((each) => each.kind === kind);
    for (const batch of [this.drafted, this.fresh]) batch.notices = batch.notices.filter((each) => each.kind !== kind);
    this.retractIfEmpty();
    return wasWaiting;
  }

  /** With no owner, the wake waits for the session that `startedIn` names, and any other gets a note. */
  postEnd(ending: Ending, startedIn: string | undefined): void {
    this.fresh.ending = ending;
    this.endIsFor = this.owner?.sessionId ?? startedIn;
    if (!this.owner) this.remark("ended");
    else this.postNote();
    this.post(this.paceOf(ending));
  }

  /** An end that is worth no turn still sends off what is pending. */
  noteEnd(ending: Ending): void {
    this.remark("ended");
    if (this.isPending) this.post(this.paceOf(ending));
  }

  remark(remark: Remark): void {
    if (this.monitor.spec.isPrivate) return;
    this.note.add(remark);
    this.postNote();
    this.changed();
  }

  /** Posts the pending note, if there is one, with the monitor as it is now. */
  postNote(): void {
    const { id, remarks, backlog, cleared } = this.note;
    // The note of an end waits for the lines that came before that end.
    const isTooEarly = remarks.includes("ended") && this.hasLooseLines;
    if (isTooEarly) this.owner?.inbox.notes.withdraw(this.key);
    if (this.note.isEmpty || isTooEarly) return;
    this.owner?.inbox.note(this, id, { kind: "monitor-note", remarks, backlog, cleared, ...this.about() });
  }

  noteDelivered(): void {
    this.note = new PendingNote();
    this.owner?.inbox.notes.withdraw(this.key);
    this.changed();
  }

  clear(): void {
    this.errorRepeats = new ErrorRepeats();
    this.isClosingTold = false;
    this.drafted = new Batch();
    this.gathering = new Gathering();
    this.owner?.inbox.drop(this);
    this.noteDelivered();
  }

  /** The old run's news is out of date. But a muted monitor's lines have been promised for when it is unmuted. */
  clearForRestart(): void {
    const gathered = new Batch();
    if (this.isMuted) for (const batch of [this.drafted, this.fresh]) gathered.absorb(batch);
    const isMuteUntold = this.note.remarks.includes("muted");
    this.clear();
    if (isMuteUntold) this.remark("muted");
    if (gathered.lines.lineCount === 0) return;
    this.drafted.lines = gathered.lines;
    this.drafted.heard = gathered.heard;
    this.post("paced");
  }

  /** Its job has been started again, so it is no longer worth a note. A wake that the agent is owed still comes. */
  dropNote(): void {
    if (this.owner || this.ending) this.noteDelivered();
    else this.clear();
  }

  /** The agent has been shown these lines, when the log was `logEnd` long. */
  linesShown(lines: string[], logEnd: number): void {
    this.reading.met(lines, logEnd);
    this.logEndWhenShown = Math.max(this.logEndWhenShown, logEnd);
    this.owner?.seenLines.add(this.monitor.spec.target, lines, this.clock.now());
  }

  /** Leaves out the end, and the lines that are known. Returns the prompts that would have come with them. */
  markRead(isKnown: (line: string) => boolean): string[] {
    this.note.backlog = this.note.backlog.without(isKnown);
    if (this.note.backlog.lineCount === 0) this.noteDelivered();
    if (this.isForAnotherSession) return [];
    const read = new Batch();
    for (const batch of [this.drafted, this.fresh]) {
      read.lines.absorb(batch.lines.without((line) => !isKnown(line)));
      read.ending ??= batch.ending;
      const hasRest = batch.lines.without((line) => isKnown(line) || line === "" || isGapLine(line)).lineCount > 0;
      batch.lines = hasRest ? batch.lines.without(isKnown) : new Excerpt();
      batch.ending = undefined;
      if (this.notices.some(isQuestion) && isKnown(this.lastLine))
        batch.notices = batch.notices.filter((notice) => !isQuestion(notice));
    }
    this.wasTold(read);
    if (read.lines.lineCount > 0) this.toolCallsWhenTold = this.owner?.toolCalls ?? 0;
    this.retractIfEmpty();
    return promptsFor(this.monitor.spec, read);
  }

  /** The agent is given all that is pending as the result of a call, and so is not woken for it. */
  takeWake(): MonitorWake {
    const batch = this.drafted;
    batch.absorb(this.fresh);
    this.wasTold(batch);
    this.clear();
    return this.wakeOf(batch);
  }

  get notices(): Notice[] {
    return [...this.drafted.notices, ...this.gathering.notices];
  }

  /** From now on it tells `owner`, or no one. */
  moveTo(owner: Owner | undefined): void {
    this.owner?.inbox.drop(this);
    this.owner?.inbox.forget(this);
    this.owner?.inbox.notes.withdraw(this.key);
    this.owner = owner;
    this.reading = new Reading();
    this.logEndWhenShown = 0;
    const { ending } = this;
    if (ending) this.post(this.paceOf(ending));
    else if (!this.drafted.isEmpty || !this.gathering.isEmpty) this.post("free");
    this.postNote();
    this.changed();
  }

  /** All that is pending, its end included, now wakes this session. */
  takeAlong(owner: Owner): void {
    if (this.hasEndFor(this.owner?.sessionId)) this.endIsFor = owner.sessionId;
    this.moveTo(owner);
  }

  /** What has gathered goes into a note, so that opening a session starts no turn. Only an end for it does. */
  adoptBy(owner: Owner): void {
    if (this.hasEndFor(owner.sessionId)) {
      this.drafted.lines = joined(this.note.backlog, this.drafted.lines);
      this.noteDelivered();
    } else if (!this.ending) {
      this.drafted.absorb(this.fresh);
      this.note.backlog.absorb(this.drafted.lines);
      this.gathering = new Gathering();
      this.fresh.notices = this.drafted.notices.filter(({ kind }) => kind === "pattern-failed");
      this.drafted = new Batch();
    }
    this.moveTo(owner);
  }

  draft(): Draft<MonitorNews> | undefined {
    this.settling.linesWereSent();
    this.drafted.absorb(this.fresh);
    this.gathering = new Gathering();
    this.changed();
    if (this.drafted.isEmpty) return undefined;
    // A wake for the user's command says all that this note would.
    if (this.hasNote && this.note.remarks.every((remark) => remark === "started")) this.noteDelivered();
    const news = this.wakeOf(this.drafted);
    this.logEndAtDraft = news.monitor.log.end;
    this.hadEndedAtDraft = news.monitor.phase.status !== "running";
    return { news };
  }

  delivered(shownLines: string[]): void {
    this.linesShown(shownLines, this.logEndAtDraft);
    this.wasTold(this.drafted);
    for (const notice of this.drafted.notices) {
      if (notice.kind === "start-error") this.errorRepeats.countWake(notice.cause, this.owner?.toolCalls ?? 0);
      if (notice.kind === "port-closed") this.isClosingTold = true;
    }
    if (this.drafted.lines.lineCount > 0) this.toolCallsWhenTold = this.owner?.toolCalls ?? 0;
    this.drafted = new Batch();
    if (this.notices.some(isQuestion) && this.hasSeenLastLine) this.withdrawNotice("question");
    this.retractIfEmpty();
    // A wake says how its monitor has ended, so a note would only repeat that.
    if (this.hadEndedAtDraft) this.withdrawRemark("ended");
    else this.postNote();
  }

  save(): SavedOutbox {
    const { endIsFor, isSelfMade } = this;
    return { drafted: this.drafted.save(), fresh: this.gathering.save(), endIsFor, isSelfMade, ...this.note.save() };
  }

  restore(saved: SavedOutbox): void {
    this.drafted = Batch.restore(saved.drafted);
    this.gathering = new Gathering(Batch.restore(saved.fresh));
    this.endIsFor = saved.endIsFor;
    this.note = PendingNote.restore(saved);
    this.isSelfMade = saved.isSelfMade;
  }

  private get lastLine(): string {
    return this.monitor.lastLines(5).findLast((line) => line.trim() !== "") ?? "";
  }

  private get hasSeenLastLine(): boolean {
    const { end } = this.monitor.view().log;
    return this.reading.upTo >= end || this.reading.hasMet(this.lastLine, end);
  }

  private get fresh(): Batch {
    return this.gathering.batch;
  }

  private get ending(): Ending | undefined {
    return this.gathering.ending ?? this.drafted.ending;
  }

  private get isForAnotherSession(): boolean {
    return this.ending !== undefined && !this.hasEndFor(this.owner?.sessionId);
  }

  private post(pace: Pace): void {
    if (!this.isForAnotherSession && !this.monitor.spec.isPrivate) this.owner?.inbox.post(this, pace);
    this.changed();
  }

  private withdrawRemark(remark: Remark): void {
    this.note.remove(remark);
    if (this.note.isEmpty) this.noteDelivered();
    else this.postNote();
  }

  /** A server under a supervisor can crash again and again, so this is paced. */
  private postStartError(cause: Cause): void {
    const wakesLeft = this.errorRepeats.wakesLeft(cause, this.owner?.toolCalls ?? 0);
    if (wakesLeft <= 0 || hasSeenLatestPrinting(cause, this.monitor.view().log, this.reading)) return;
    this.fresh.notices.push({ kind: "start-error", cause, isLastRepeat: wakesLeft === 1 });
    this.post("paced");
  }

  /** A closing names all ports that are closed, so it takes the place of one that still waits. */
  private postClosing(closing: Notice): void {
    // The agent will never get the note that has said that an earlier closing was over.
    this.isClosingTold ||= this.note.remarks.includes("listens-again");
    this.withdrawRemark("listens-again");
    this.fresh.notices = [...this.fresh.notices.filter((notice) => !isClosing(notice)), closing];
    this.post("paced");
  }

  private wakeOf(batch: Batch): MonitorWake {
    const { owner, monitor } = this;
    return {
      kind: "monitor-wake",
      batch,
      now: this.clock.now(),
      lastSeenAt: (line) => owner?.seenLines.lastSeenAt(monitor.spec.target, line),
      lastEditAt: owner?.lastEditAt,
      shownUpTo: Math.max(this.logEndWhenShown, this.reading.latest),
      ...this.about(),
    };
  }

  private retractIfEmpty(): void {
    if (this.drafted.isEmpty && this.gathering.isEmpty) this.owner?.inbox.retract(this);
    this.changed();
  }

  private wasTold({ ending }: Batch): void {
    const isLongJob = ending && !isCalledOff(ending) && this.paceOf(ending) === "earned";
    if (isLongJob) this.monitor.health.endOfLongJobWasTold();
  }

  /** Work that took over a minute cannot be repeated fast enough to run up a bill. */
  private paceOf({ endedAt }: Ending): Pace {
    return endedAt - this.monitor.view().startedAt > MINUTE ? "earned" : "free";
  }

  private about(): Pick<MonitorNews, "monitor" | "spec" | "lastLines" | "cause"> {
    const { monitor } = this;
    return {
      monitor: monitor.view(),
      spec: monitor.spec,
      cause: monitor.cause,
      lastLines: (count, since) => monitor.lastLines(count, since),
    };
  }
}

function isQuestion({ kind }: Notice): boolean {
  return kind === "question";
}

function isClosing({ kind }: Notice): boolean {
  return kind === "port-closed";
}

function joined(first: Excerpt, second: Excerpt): Excerpt {
  first.absorb(second);
  return first;
}
