import { setImmediate as nextTurn } from "node:timers/promises";
import { shortenStacks } from "../diagnostics/long-stacks.ts";
import { LEAD_LENGTH, TracePicker } from "../diagnostics/trace-picker.ts";
import type { LogView } from "../state/views.ts";
import { NEWLINE } from "../text/clean.ts";
import { countNewlines, lineEnd } from "../text/lines.ts";
import { copyOf } from "../text/text.ts";
import { LogReader, LogTrimmedError } from "./log-reader.ts";
import type { Pattern } from "./pattern.ts";
import { type Block, bytesOfHits, scanLog } from "./search.ts";

const KEPT_BLOCKS = 16;
const LONGEST_WHOLE_TRACE = 60;
const SKIP_BYTES = 1024 * 1024;

export interface Line {
  text: string;
  number?: number;
  /** It does not fit, but belongs to one that does. */
  isTrace?: boolean;
  /** An offset in the same run as the line. */
  near?: number;
}

/** A block with hits, and as much of its neighbours in the same run as a trace can reach into. */
interface Kept extends Pick<Block, "text" | "hits" | "offset"> {
  firstNumber: number;
  before: string;
  after: string;
}

/** The last lines of a growing log that fit a pattern, with their traces and numbers. Each finished line is searched once. */
export class MatchingLines {
  /** Lines are cut out of several blocks at once, as most are overtaken by later ones. */
  private blocks: Kept[] = [];
  private finishedHits = 0;
  /** The log's last line is searched again each time, until it has its newline. */
  private unfinished: Line[] = [];
  private older: Line[][] = [];
  private next = { offset: 0, number: 1 };
  private recentText = "";
  private isRunOfLastKept = false;

  /** A line is passed over if it `isKnown`, which is given the offset at which it ends. */
  constructor(
    private readonly pattern: Pattern,
    private readonly count: number,
    private readonly longestLine: number,
    private readonly isKnown?: (line: string, end: number) => boolean,
  ) {}

  get total(): number {
    return this.finishedHits + this.unfinished.length;
  }

  /** The log ends in what may be the middle of the last hit's trace. Ask before `lines`. */
  get isInTrace(): boolean {
    const last = this.blocks.at(-1);
    if (!last) return false;
    const picker = new TracePicker();
    const lastHit = last.hits.slice(-1).map((hit) => last.before.length + hit);
    picker.pick(last.before + last.text + last.after, lastHit);
    return picker.isInTrace;
  }

  get lines(): Line[] {
    this.cutOutLines(this.blocks.splice(0));
    const matches = [...this.older, ...this.unfinished.map((line) => [line])].slice(-this.count);
    // A trace that reaches into the next block can hold that one's first hits.
    const byPlace = new Map<string, Line>();
    for (const line of matches.flat()) {
      const place = `${line.number} ${line.text}`;
      if (line.number === undefined || !byPlace.has(place) || !line.isTrace)
        byPlace.set(line.number === undefined ? `${byPlace.size}` : place, line);
    }
    return [...byPlace.values()];
  }

  /**
   * Lines before `since` are only counted. False if a trim cut the search short: the next call goes on with what the
   * log still has.
   */
  async catchUp(log: LogView, signal: AbortSignal, since = 0): Promise<boolean> {
    const reader = new LogReader(log);
    try {
      this.unfinished = [];
      await this.skipTo(Math.min(since, reader.end), reader, signal);
      for await (const block of scanLog(reader, this.pattern, {
        from: this.next.offset,
        breaks: log.restarts,
        signal,
      })) {
        this.add(block, block.offset + block.bytes.length === reader.end, reader.restarts.includes(block.offset));
      }
      return true;
    } catch (error) {
      if (error instanceof LogTrimmedError) return false;
      throw error;
    } finally {
      reader.close();
    }
  }

  private async skipTo(since: number, reader: LogReader, signal: AbortSignal): Promise<void> {
    for (let from = Math.max(this.next.offset, reader.start); from < since; from = this.next.offset) {
      const to = Math.min(from + SKIP_BYTES, since);
      this.next = { offset: to, number: this.next.number + countNewlines(reader.read(from, to).toString("latin1")) };
      await nextTurn();
      signal.throwIfAborted();
    }
  }

  private add(block: Block, isLast: boolean, beginsRun: boolean): void {
    const { offset, bytes } = block;
    const hits = this.isKnown ? this.unknownHits(block) : block.hits;
    const firstNumber = this.next.number;
    const finishedBytes = isLast ? bytes.lastIndexOf(NEWLINE) + 1 : bytes.length;
    const text = isLast ? block.text.slice(0, block.text.lastIndexOf("\n") + 1) : block.text;
    this.next = { offset: offset + finishedBytes, number: firstNumber + countNewlines(text) };
    if (isLast && hits.at(-1) === text.length) {
      this.unfinished = [{ number: this.next.number, text: this.lineAt(block.text, hits.pop() ?? 0), near: offset }];
    }
    this.finishedHits += hits.length;
    const before = beginsRun ? "" : this.recentText;
    this.isRunOfLastKept &&= !beginsRun;
    const lastKept = this.blocks.at(-1);
    if (lastKept && this.isRunOfLastKept && lastKept.after.length < LEAD_LENGTH) lastKept.after += text;
    this.recentText = text.length > LEAD_LENGTH ? text : (before + text).slice(-LEAD_LENGTH);
    if (hits.length === 0) return;
    if (this.blocks.length >= KEPT_BLOCKS) this.cutOutLines(this.blocks.splice(0));
    this.blocks.push({ text, hits, offset, firstNumber, before, after: "" });
    this.isRunOfLastKept = true;
  }

  private unknownHits(block: Block): number[] {
    const { offset, text } = block;
    return bytesOfHits(block)
      .filter(({ hit, end }) => !this.isKnown?.(text.slice(hit, lineEnd(text, hit)), offset + end))
      .map(({ hit }) => hit);
  }

  private cutOutLines(blocks: Kept[]): void {
    let newer: Line[][] = [];
    for (const block of blocks.reverse()) {
      if (newer.length >= this.count) break;
      newer = [...this.matchesIn(block, block.hits.slice(newer.length - this.count)), ...newer];
    }
    this.older = [...this.older, ...newer].slice(-this.count);
  }

  /** One list of lines for each hit, so that they can be counted. */
  private matchesIn({ before, after, firstNumber, offset, ...block }: Kept, hits: number[]): Line[][] {
    const starts = hits.map((hit) => before.length + hit);
    const { text, matches } = new TracePicker().pick(before + block.text + after, starts);
    const isHit = new Set(starts);
    let number = firstNumber - countNewlines(before);
    let at = 0;
    return matches.flatMap((spans) => {
      const lines: Line[] = [];
      for (const { start, end } of spans) {
        for (number += countNewlines(text, at, start), at = start; at < end; at = lineEnd(text, at) + 1) {
          lines.push({ number: number++, text: this.lineAt(text, at), isTrace: !isHit.has(at), near: offset });
        }
      }
      const textOf = (line: Line): string => (line.isTrace ? line.text : "");
      const gap = (line: string): Line => ({ text: line, isTrace: true, near: offset });
      const shown = lines.length > LONGEST_WHOLE_TRACE ? shortenStacks(lines, textOf, gap) : lines;
      const furtherHits = lines.filter(({ isTrace }) => !isTrace).slice(1);
      return [...furtherHits.map(() => []), shown];
    });
  }

  private lineAt(text: string, start: number): string {
    return copyOf(text.slice(start, Math.min(lineEnd(text, start), start + this.longestLine)));
  }
}
