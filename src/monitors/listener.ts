import { TracePicker } from "../diagnostics/trace-picker.ts";
import { LineSplitter } from "../output/line-splitter.ts";
import type { Pattern } from "../output/pattern.ts";
import type { Outcome, Progress } from "../state/views.ts";
import { messageOf } from "../system/errors.ts";
import { clean } from "../text/clean.ts";
import { lineEnd } from "../text/lines.ts";
import { Alarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import { type Frames, RedrawFinder } from "./frames.ts";
import { mayHoldRecord, outcomesIn, progressIn } from "./records.ts";

/** More than the first and the last lines of a wake can hold. */
const TRACED_HITS = 64;

export interface Findings {
  /** Cleaned lines that the agent should hear of. */
  heard(text: string, matches: number): void;
  /** The newest line that is wanted, and whatever follows it, whether or not that is news to the agent. */
  sighted?(text: string): void;
  /** More of that line's trace. */
  sightedMore?(text: string): void;
  screenWasCleared?(): void;
  /** More of what was just heard is likely to follow. */
  traceIsGrowing?(): void;
  progressed?(progress: Progress): void;
  reported?(outcome: Outcome): void;
  patternFailed(reason: string): void;
}

/** Finds the records in one stream of a run, and the lines that are wanted: all, none, or those that fit. */
export class Listener {
  private readonly splitter = new LineSplitter();
  private readonly silence: Alarm;
  private readonly picker = new TracePicker(TRACED_HITS);
  private readonly redraws = new RedrawFinder();
  /** An unfinished line that has been passed on already. */
  private question: { text: string; isAnswered?: boolean } | undefined;

  constructor(
    private wanted: Pattern | "all" | "none",
    private readonly findings: Findings,
    clock: Clock,
    /** Absent where lines are events, which no redraw takes back. */
    private readonly frames?: Frames,
  ) {
    this.silence = new Alarm(clock, () => this.tryUnfinishedLine());
  }

  want(pattern: Pattern): void {
    this.wanted = pattern;
    this.picker.reset();
    this.silence.setIn(SECOND);
  }

  write(chunk: Buffer): void {
    const redraws = this.frames && typeof this.wanted !== "string" ? this.redraws.findIn(chunk) : [];
    let start = 0;
    for (const redraw of redraws) {
      this.read(this.splitter.push(chunk.subarray(start, redraw.end)));
      start = redraw.end;
      if (redraw.isClear) {
        this.read(this.splitter.end());
        this.picker.reset();
        this.findings.screenWasCleared?.();
      }
      this.frames?.redraw(this, redraw.isClear);
    }
    this.read(this.splitter.push(chunk.subarray(start)));
    if (typeof this.wanted !== "string") this.silence.setIn(SECOND);
  }

  end(): void {
    this.silence.clear();
    this.read(this.splitter.end());
  }

  /** The agent has read the unfinished line for itself, if that `isKnown`. */
  markRead(isKnown: (line: string) => boolean): void {
    const text = clean(this.splitter.unfinished());
    if (text && isKnown(text)) this.question ??= { text };
  }

  /** Someone is typing after the unfinished line. */
  markAnswered(): void {
    const text = clean(this.splitter.unfinished());
    if (text) this.question = { text, isAnswered: true };
  }

  private read(blocks: Iterable<Buffer>): void {
    for (const block of blocks) {
      const hasRecords = mayHoldRecord(block);
      if (!hasRecords && this.wanted === "none") continue;
      const text = clean(block);
      if (hasRecords) this.readRecords(text);
      if (this.wanted === "none") continue;
      if (this.wanted !== "all") this.tell(text, this.matchesIn(text));
      else if (/\S/.test(text)) this.tellAll(text);
    }
  }

  private tellAll(text: string): void {
    const filled = text.trimEnd();
    this.findings.sighted?.(filled.slice(filled.lastIndexOf("\n") + 1));
    this.tell(text, [text.replace(/^\s*\n/, "")]);
  }

  private readRecords(text: string): void {
    const progress = progressIn(text);
    if (progress) this.findings.progressed?.(progress);
    for (const outcome of outcomesIn(text)) this.findings.reported?.(outcome);
  }

  /** The lines that fit, each with its trace. */
  private matchesIn(block: string): string[] {
    const hits = this.hitsIn(block);
    if (hits.length > 0) this.findings.sighted?.(block.slice(hits.at(-1)));
    const { text, matches } = this.picker.pick(block, hits);
    const texts = matches.map((spans) => spans.map(({ start, end }) => text.slice(start, end)).join(""));
    if (hits.length === 0 && texts[0]) this.findings.sightedMore?.(texts[0]);
    if (matches.length > 0 && this.picker.isInTrace) this.findings.traceIsGrowing?.();
    texts[0] = this.withoutQuestion(texts[0] ?? "");
    return texts.filter((match) => match !== "");
  }

  private tell(text: string, matches: string[]): void {
    if (this.frames) this.frames.read(this, text, matches);
    else if (matches.length > 0) this.findings.heard(matches.join(""), matches.length);
  }

  private hitsIn(text: string): number[] {
    try {
      return typeof this.wanted === "string" ? [] : this.wanted.lineStarts(text);
    } catch (error) {
      this.wanted = "none";
      this.findings.patternFailed(messageOf(error));
      return [];
    }
  }

  private tryUnfinishedLine(): void {
    this.picker.reset();
    const text = clean(this.splitter.unfinished());
    if ((this.question && text.startsWith(this.question.text)) || this.hitsIn(text).length === 0) return;
    this.question = { text };
    this.findings.sighted?.(text);
    this.tell(text, [`${text}\n`]);
  }

  /** A question's finished line is news only if the command has added to it. An echo of the answer is not. */
  private withoutQuestion(lines: string): string {
    const { question } = this;
    this.question = undefined;
    if (!question || !lines.startsWith(question.text)) return lines;
    const end = lineEnd(lines, 0);
    return question.isAnswered || lines.slice(question.text.length, end).trim() === "" ? lines.slice(end + 1) : lines;
  }
}
