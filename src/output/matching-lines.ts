import { setImmediate as nextTurn } from "node:timers/promises";
import type { LogView } from "../state/views.ts";
import { NEWLINE } from "../text/clean.ts";
import { countNewlines, lineEnd, TRACE_LINES } from "../text/lines.ts";
import { LogReader, LogTrimmedError } from "./log-reader.ts";
import type { Pattern } from "./pattern.ts";
import { type Block, scanLog } from "./search.ts";

const KEPT_BLOCKS = 16;
const SKIP_BYTES = 1024 * 1024;

export interface Line {
  text: string;
  number?: number;
  /** It does not fit, but is indented under one that does. */
  isTrace?: boolean;
  /** An offset in the same run as the line. */
  near?: number;
}

/** The last lines of a growing log that fit a pattern, with their numbers. Each finished line is searched once. */
export class MatchingLines {
  /** Blocks with hits. Lines are cut out of several at once, as most are overtaken by later ones. */
  private blocks: { text: string; hits: number[]; firstNumber: number; offset: number }[] = [];
  private finishedHits = 0;
  /** The log's last line is searched again each time, until it has its newline. */
  private unfinished: Line[] = [];
  private older: Line[][] = [];
  private next = { offset: 0, number: 1 };

  constructor(
    private readonly pattern: Pattern,
    private readonly count: number,
    private readonly longestLine: number,
  ) {}

  get total(): number {
    return this.finishedHits + this.unfinished.length;
  }

  get lines(): Line[] {
    this.cutOutLines();
    return [...this.older, ...this.unfinished.map((line) => [line])].slice(-this.count).flat();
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
        this.add(block, block.offset + block.bytes.length === reader.end);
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

  private add({ offset, bytes, text, hits }: Block, isLast: boolean): void {
    const firstNumber = this.next.number;
    const finishedBytes = isLast ? bytes.lastIndexOf(NEWLINE) + 1 : bytes.length;
    this.next = { offset: offset + finishedBytes, number: firstNumber + countNewlines(text) };
    if (isLast && hits.at(-1) === text.lastIndexOf("\n") + 1) {
      this.unfinished = [{ number: this.next.number, text: this.lineAt(text, hits.pop() ?? 0), near: offset }];
    }
    this.finishedHits += hits.length;
    if (hits.length > 0 && this.blocks.push({ text, hits, firstNumber, offset }) > KEPT_BLOCKS) this.cutOutLines();
  }

  private cutOutLines(): void {
    let newer: Line[][] = [];
    for (const { text, hits, firstNumber, offset } of this.blocks.splice(0).reverse()) {
      if (newer.length >= this.count) break;
      let at = 0;
      let number = firstNumber;
      const lines = hits.slice(newer.length - this.count).map((hit, index, kept) => {
        number += countNewlines(text, at, hit);
        at = hit;
        return this.withTrace(text, hit, kept[index + 1] ?? text.length, number).map((line) => ({
          ...line,
          near: offset,
        }));
      });
      newer = [...lines, ...newer];
    }
    this.older = [...this.older, ...newer].slice(-this.count);
  }

  private withTrace(text: string, hit: number, nextHit: number, number: number): Line[] {
    const lines: Line[] = [{ number, text: this.lineAt(text, hit) }];
    const indent = `${/^ */.exec(lines[0]?.text ?? "")?.[0]} `;
    for (
      let at = lineEnd(text, hit) + 1;
      at < nextHit && lines.length <= TRACE_LINES && text.startsWith(indent, at);
      at = lineEnd(text, at) + 1
    ) {
      lines.push({ number: number + lines.length, text: this.lineAt(text, at), isTrace: true });
    }
    return lines;
  }

  /** A copy, since a slice would keep its whole block alive. */
  private lineAt(text: string, start: number): string {
    return Buffer.from(text.slice(start, Math.min(lineEnd(text, start), start + this.longestLine))).toString();
  }
}
