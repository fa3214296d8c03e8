import { cutBytes, oneLine } from "../output/text.ts";
import {
  describeEnding,
  describeLog,
  describeOutcome,
  describePhase,
  monitorLabel,
  plural,
} from "../store/describe.ts";
import type { Ending, MonitorView, Outcome } from "../store/state.ts";
import { MINUTE } from "../time/duration.ts";
import type { Draft, Paragraph, WakeSource } from "../wakes/digest.ts";
import { Excerpt, SOURCE_BYTES } from "../wakes/excerpt.ts";
import type { Inbox } from "../wakes/inbox.ts";
import type { Pace } from "../wakes/pacer.ts";
import type { MonitorSpec } from "./spec.ts";

const LAST_LINES = 40;

interface Subject {
  readonly id: string;
  readonly spec: MonitorSpec;
  view(): MonitorView;
  lastLines(count: number): string[];
}

export interface Notice {
  title: string;
  advice: string;
  withLastLines?: boolean;
  /** A notice that events have overtaken is not sent. */
  holds?(): boolean;
}

/** What one monitor has yet to tell the agent, and how it says it. */
export class Mailbox implements WakeSource {
  isSelfMade = false;
  /** Lines that have been in a draft, and lines that came later. A receipt covers only the first. */
  private drafted = new Excerpt();
  private fresh = new Excerpt();
  private signal: Outcome | undefined;
  private notices: Notice[] = [];
  private ending: Ending | undefined;

  constructor(
    private readonly monitor: Subject,
    private readonly inbox: Inbox,
  ) {}

  get label(): string {
    return monitorLabel({ id: this.monitor.id, name: this.monitor.spec.name });
  }

  get urgent(): boolean {
    return this.monitor.spec.urgent === true;
  }

  get hasEnding(): boolean {
    return this.ending !== undefined;
  }

  postLines(text: string): void {
    this.fresh.add(text);
    this.inbox.post(this, "paced");
  }

  postSignal(outcome: Outcome): void {
    this.signal = outcome;
    this.inbox.post(this, "paced");
  }

  postNotice(notice: Notice): void {
    this.notices.push(notice);
    this.inbox.post(this, "free");
  }

  postEnd(ending: Ending): void {
    this.ending = ending;
    this.inbox.post(this, this.paceOf(ending));
  }

  /** An end that is worth no turn still sends off what is pending. */
  noteEnd(ending: Ending): void {
    const title = `${this.label}: ${describePhase(this.monitor.view(), ending.endedAt)}`;
    this.inbox.notes.post(this.monitor.id, { title, paragraphs: [...this.origin(), ...adviceOn(ending)] });
    if (this.inbox.isPending(this)) this.inbox.post(this, this.paceOf(ending));
  }

  clear(): void {
    [this.drafted, this.fresh] = [new Excerpt(), new Excerpt()];
    this.signal = undefined;
    this.notices = [];
    this.ending = undefined;
    this.inbox.drop(this);
    this.inbox.notes.withdraw(this.monitor.id);
  }

  /** Leaves out the end, and the lines that are known. Returns the prompts that would have come with them. */
  markRead(isKnown: (line: string) => boolean): string[] {
    const before = this.lineCount;
    [this.drafted, this.fresh] = [this.drafted.without(isKnown), this.fresh.without(isKnown)];
    const prompts = this.prompts({ lines: this.lineCount < before, signal: false, ending: this.ending });
    this.ending = undefined;
    this.inbox.notes.withdraw(this.monitor.id);
    if (this.lineCount === 0 && !this.signal && this.notices.length === 0) this.inbox.retract(this);
    return prompts;
  }

  draft(): Draft | undefined {
    this.drafted.absorb(this.fresh);
    this.fresh = new Excerpt();
    this.notices = this.notices.filter((notice) => notice.holds?.() ?? true);
    const { drafted, signal, notices, ending } = this;
    const [told, count] = [notices.length, drafted.lineCount];
    const news = [
      count > 0 &&
        (this.monitor.spec.pattern ? `matching output, ${plural(count, "line")}` : plural(count, "new line")),
      signal && `reports ${signal.status}`,
      ...notices.map(({ title }) => title),
      ending && describePhase(this.monitor.view(), ending.endedAt),
    ].filter(Boolean);
    if (news.length === 0) return undefined;
    return {
      title: `${this.label}: ${news.join("; ")}`,
      paragraphs: [
        ...this.origin(),
        ...this.prompts({ lines: count > 0, signal: signal !== undefined, ending }),
        ...notices.map(({ advice }) => advice),
        ...(ending ? adviceOn(ending) : []),
        ...this.output(),
        describeLog(this.monitor.view().log),
      ],
      delivered: () => {
        if (this.drafted === drafted) this.drafted = new Excerpt();
        if (this.signal === signal) this.signal = undefined;
        if (this.notices === notices) notices.splice(0, told);
        if (this.ending === ending) this.ending = undefined;
      },
    };
  }

  private get lineCount(): number {
    return this.drafted.lineCount + this.fresh.lineCount;
  }

  /** Work that took over a minute cannot be repeated fast enough to run up a bill. */
  private paceOf({ endedAt }: Ending): Pace {
    return endedAt - this.monitor.view().startedAt > MINUTE ? "earned" : "free";
  }

  private origin(): string[] {
    const { isFromUser, target, cwd } = this.monitor.spec;
    return isFromUser ? [`The user started it, in ${oneLine(cwd, 500)}: ${oneLine(target, 1000)}`] : [];
  }

  private prompts(about: { lines: boolean; signal: boolean; ending: Ending | undefined }): string[] {
    const { prompt, onSignal, onDone } = this.monitor.spec;
    const isDone = about.ending !== undefined && !isCalledOff(about.ending);
    const prompts = [about.lines && prompt, about.signal && onSignal, isDone && onDone];
    return prompts.flatMap((each) => (each ? [`Prompt: ${each}`] : []));
  }

  /** The outcome, the lines and the log's tail, which share the source's bytes. */
  private output(): Paragraph[] {
    const { drafted, ending } = this;
    const paragraphs: Paragraph[] = [];
    let room = SOURCE_BYTES;
    const add = (heading: string, output: string): void => {
      paragraphs.push(heading, { output });
      room -= Buffer.byteLength(output);
    };
    const outcome = this.signal ?? (ending && this.monitor.view().outcome);
    if (outcome) add("Reported outcome (its own, unverified claim):", cutBytes(describeOutcome(outcome), room - 1024));
    // A watcher that ends well has had each of its lines delivered already.
    const isTold =
      ending && (isCalledOff(ending) || (this.monitor.spec.kind === "watcher" && ending.status === "completed"));
    const wantsTail = (ending && !isTold) || this.notices.some(({ withLastLines }) => withLastLines);
    if (drafted.lineCount > 0) add("Lines:", drafted.render(wantsTail ? room >> 1 : room));
    const tail = wantsTail ? this.monitor.lastLines(LAST_LINES) : [];
    if (tail.length > 0) add("Last lines:", Excerpt.of(`${tail.join("\n")}\n`).render(room));
    else if (wantsTail) paragraphs.push("It has printed nothing.");
    return paragraphs;
  }
}

function isCalledOff(ending: Ending): boolean {
  return ending.status === "stopped" && ending.by === "user";
}

export function adviceOn(ending: Ending): string[] {
  const { leftovers } = ending.exit;
  return [
    isCalledOff(ending) && `It was ${describeEnding(ending)}, so do not wait for it.`,
    ending.status === "down" && "It crashed five times in a row, and will not restart. Fix it, then start it again.",
    ending.status === "stopped" &&
      ending.by === "expiry" &&
      "onSignal lasts seven days. Create it again if it is still needed.",
    ending.status !== "stopped" &&
      ending.mayHaveLackedInput &&
      "It had no input. If that is why it ended so soon, MonitorCreate with terminal: true gives it one.",
    leftovers && `It left ${plural(leftovers, "background process")} running, now stopped.`,
  ].filter((advice) => typeof advice === "string");
}
