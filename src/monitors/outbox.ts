import { monitorLabel } from "../state/describe.ts";
import type { Ending, MonitorView, Outcome } from "../state/views.ts";
import { MINUTE } from "../time/duration.ts";
import { Excerpt } from "../wakes/excerpt.ts";
import type { Pace } from "../wakes/pacer.ts";
import type { Draft, WakeSource } from "../wakes/source.ts";
import { Batch, type MonitorNews, type MonitorWake, type Notice, promptsFor, type Remark } from "./news.ts";
import type { Owner } from "./owner.ts";
import type { SavedOutbox } from "./saved-monitor.ts";
import type { MonitorSpec } from "./spec.ts";

interface Subject {
  readonly id: string;
  readonly spec: MonitorSpec;
  view(): MonitorView;
  lastLines(count: number): string[];
}

/** What one monitor has yet to tell. With no owner it gathers, and whoever comes next is told. */
export class Outbox implements WakeSource<MonitorNews> {
  owner: Owner | undefined;
  isSelfMade = false;
  /** What has been in a draft, and what came later. A receipt covers only the first. */
  private drafted = new Batch();
  private fresh = new Batch();
  private endIsFor: string | undefined;
  private note: SavedOutbox["note"];
  private backlog = new Excerpt();

  constructor(
    private readonly monitor: Subject,
    private readonly changed: () => void,
  ) {}

  get key(): string {
    return `monitor:${this.monitor.id}`;
  }

  get label(): string {
    return monitorLabel({ id: this.monitor.id, name: this.monitor.spec.name });
  }

  get urgent(): boolean {
    return this.monitor.spec.urgent === true;
  }

  get hasNote(): boolean {
    return this.note !== undefined;
  }

  get isPending(): boolean {
    return this.owner?.inbox.isPending(this) === true;
  }

  /** Whether an end is waiting to wake this session. */
  hasEndFor(sessionId: string | undefined): boolean {
    return this.ending !== undefined && sessionId !== undefined && this.endIsFor === sessionId;
  }

  postLines(text: string): void {
    this.fresh.lines.add(text);
    this.post("paced");
  }

  postSignal(outcome: Outcome): void {
    this.fresh.signal = outcome;
    this.post("paced");
  }

  postNotice(notice: Notice): void {
    this.fresh.notices.push(notice);
    this.post("free");
  }

  /** A notice that events have overtaken is not sent. */
  withdrawNotice(kind: Notice["kind"]): void {
    for (const batch of [this.drafted, this.fresh]) batch.notices = batch.notices.filter((each) => each.kind !== kind);
    this.retractIfEmpty();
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
    const earlier = (this.note?.remarks ?? []).filter((each) => each !== remark && each !== OPPOSITES[remark]);
    this.note = { id: crypto.randomUUID(), remarks: [...earlier, remark] };
    this.postNote();
    this.changed();
  }

  /** Posts the pending note, if there is one, with the monitor as it is now. */
  postNote(): void {
    if (!this.note) return;
    const { id, remarks } = this.note;
    this.owner?.inbox.note(this, id, { kind: "monitor-note", remarks, backlog: this.backlog, ...this.about() });
  }

  noteDelivered(): void {
    this.note = undefined;
    this.backlog = new Excerpt();
    this.owner?.inbox.notes.withdraw(this.key);
    this.changed();
  }

  clear(): void {
    this.drafted = new Batch();
    this.fresh = new Batch();
    this.owner?.inbox.drop(this);
    this.noteDelivered();
  }

  /** Leaves out the end, and the lines that are known. Returns the prompts that would have come with them. */
  markRead(isKnown: (line: string) => boolean): string[] {
    this.backlog = this.backlog.without(isKnown);
    if (this.backlog.lineCount === 0) this.noteDelivered();
    if (this.isForAnotherSession) return [];
    const read = new Batch();
    for (const batch of [this.drafted, this.fresh]) {
      read.lines.absorb(batch.lines.without((line) => !isKnown(line)));
      read.ending ??= batch.ending;
      batch.lines = batch.lines.without(isKnown);
      batch.ending = undefined;
    }
    this.retractIfEmpty();
    return promptsFor(this.monitor.spec, read);
  }

  /** The agent is given all that is pending as the result of a call, and so is not woken for it. */
  takeWake(): MonitorWake {
    const batch = this.drafted;
    batch.absorb(this.fresh);
    this.clear();
    return { kind: "monitor-wake", batch, ...this.about() };
  }

  get notices(): Notice[] {
    return [...this.drafted.notices, ...this.fresh.notices];
  }

  /** From now on it tells `owner`, or no one. */
  moveTo(owner: Owner | undefined): void {
    this.owner?.inbox.drop(this);
    this.owner?.inbox.forget(this);
    this.owner?.inbox.notes.withdraw(this.key);
    this.owner = owner;
    const { ending } = this;
    if (ending) this.post(this.paceOf(ending));
    else if (!this.drafted.isEmpty || !this.fresh.isEmpty) this.post("free");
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
      this.drafted.lines = joined(this.backlog, this.drafted.lines);
      this.noteDelivered();
    } else if (!this.ending) {
      this.drafted.absorb(this.fresh);
      this.backlog.absorb(this.drafted.lines);
      this.fresh = new Batch();
      this.fresh.notices = this.drafted.notices.filter(({ kind }) => kind === "pattern-failed");
      this.drafted = new Batch();
    }
    this.moveTo(owner);
  }

  draft(): Draft<MonitorNews> | undefined {
    this.drafted.absorb(this.fresh);
    this.fresh = new Batch();
    this.changed();
    if (this.drafted.isEmpty) return undefined;
    // A wake for the user's command says all that this note would.
    if (this.note?.remarks.every((remark) => remark === "started")) this.noteDelivered();
    return { news: { kind: "monitor-wake", batch: this.drafted, ...this.about() } };
  }

  delivered(): void {
    this.drafted = new Batch();
    this.retractIfEmpty();
  }

  save(): SavedOutbox {
    const { endIsFor, note, isSelfMade } = this;
    return {
      drafted: this.drafted.save(),
      fresh: this.fresh.save(),
      backlog: this.backlog.save(),
      endIsFor,
      note,
      isSelfMade,
    };
  }

  restore(saved: SavedOutbox): void {
    this.drafted = Batch.restore(saved.drafted);
    this.fresh = Batch.restore(saved.fresh);
    this.backlog = Excerpt.restore(saved.backlog);
    this.endIsFor = saved.endIsFor;
    this.note = saved.note;
    this.isSelfMade = saved.isSelfMade;
  }

  private get ending(): Ending | undefined {
    return this.fresh.ending ?? this.drafted.ending;
  }

  private get isForAnotherSession(): boolean {
    return this.ending !== undefined && !this.hasEndFor(this.owner?.sessionId);
  }

  private post(pace: Pace): void {
    if (!this.isForAnotherSession) this.owner?.inbox.post(this, pace);
    this.changed();
  }

  private retractIfEmpty(): void {
    if (this.drafted.isEmpty && this.fresh.isEmpty) this.owner?.inbox.retract(this);
    this.changed();
  }

  /** Work that took over a minute cannot be repeated fast enough to run up a bill. */
  private paceOf({ endedAt }: Ending): Pace {
    return endedAt - this.monitor.view().startedAt > MINUTE ? "earned" : "free";
  }

  private about(): Pick<MonitorNews, "monitor" | "spec" | "lastLines"> {
    const { monitor } = this;
    return { monitor: monitor.view(), spec: monitor.spec, lastLines: (count) => monitor.lastLines(count) };
  }
}

const OPPOSITES: Partial<Record<Remark, Remark>> = {
  kept: "no-longer-kept",
  "no-longer-kept": "kept",
  adopted: "taken-along",
  "taken-along": "adopted",
};

function joined(first: Excerpt, second: Excerpt): Excerpt {
  first.absorb(second);
  return first;
}
