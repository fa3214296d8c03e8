import { LineSplitter } from "../output/line-splitter.ts";
import type { Pattern } from "../output/pattern.ts";
import type { Outcome, Progress } from "../state/views.ts";
import { messageOf } from "../system/errors.ts";
import { clean } from "../text/clean.ts";
import { lineEnd, TRACE_LINES } from "../text/lines.ts";
import { Alarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import { mayHoldRecord, outcomesIn, progressIn } from "./records.ts";

export interface Findings {
  /** Cleaned lines that the agent should hear of. */
  heard(text: string): void;
  progressed(progress: Progress): void;
  reported(outcome: Outcome): void;
  patternFailed(reason: string): void;
}

/** Finds the records in one stream of a run, and the lines that are wanted: all, none, or those that fit. */
export class Listener {
  private readonly splitter = new LineSplitter();
  private readonly silence: Alarm;
  private traceLinesLeft = 0;
  /** An unfinished line that has been passed on already. */
  private question: { text: string; isAnswered?: boolean } | undefined;

  constructor(
    private wanted: Pattern | "all" | "none",
    private readonly findings: Findings,
    clock: Clock,
  ) {
    this.silence = new Alarm(clock, () => this.tryUnfinishedLine());
  }

  want(pattern: Pattern): void {
    this.wanted = pattern;
    this.traceLinesLeft = 0;
    this.silence.setIn(SECOND);
  }

  write(chunk: Buffer): void {
    this.read(this.splitter.push(chunk));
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
      const lines = this.wanted === "all" ? text.replace(/^\s*\n/, "") : this.withoutQuestion(this.fitting(text));
      if (lines) this.findings.heard(lines);
    }
  }

  private readRecords(text: string): void {
    const progress = progressIn(text);
    if (progress) this.findings.progressed(progress);
    for (const outcome of outcomesIn(text)) this.findings.reported(outcome);
  }

  /** The lines that fit, each with the indented lines that follow it. */
  private fitting(text: string): string {
    let picked = "";
    let runStart = 0;
    let at = 0;
    for (const hit of [...this.hitsIn(text), text.length]) {
      while (at < hit && this.traceLinesLeft > 0) {
        const isIndented = text[at] === " ";
        this.traceLinesLeft = isIndented ? this.traceLinesLeft - 1 : 0;
        if (isIndented) at = lineEnd(text, at) + 1;
      }
      if (at < hit || hit === text.length) {
        picked += text.slice(runStart, at);
        runStart = hit;
      }
      if (hit === text.length) break;
      at = lineEnd(text, hit) + 1;
      this.traceLinesLeft = TRACE_LINES;
    }
    return picked;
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
    this.traceLinesLeft = 0;
    const text = clean(this.splitter.unfinished());
    if ((this.question && text.startsWith(this.question.text)) || this.hitsIn(text).length === 0) return;
    this.question = { text };
    this.findings.heard(`${text}\n`);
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
