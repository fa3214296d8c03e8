// Programs that stay on, such as `tsc --watch`, draw their screen again for each run. Each drawing is a frame.

import { TIME_PREFIX } from "../diagnostics/rules.ts";
import { copyOf } from "../text/text.ts";

/** `ESC[2J`, `ESC[3J` and `ESC c` clear the whole screen. Going home or up only draws over it. */
const REDRAW = /\x1b(?:(c|\[[23]J)|\[(?:\d*[AF]|(?:[01]?;[01]?|1)?H))/g;
const LONGEST_SEQUENCE = 8;
/** In a flood of frames, the earlier ones of a chunk are read as one. */
const MOST_CLEARS = 16;
const MOST_LINES = 2000;
/** The two streams are read apart, so a line on one may seem to come before a clear that it followed on the other. */
const STREAM_SKEW_MS = 50;

export interface Redraw {
  /** The offset after the sequence. */
  end: number;
  isClear: boolean;
}

/** Finds the redraws in one stream, whose sequences may be torn between chunks. */
export class RedrawFinder {
  private carried = "";

  /** The last clears, or else the last redraw. */
  findIn(chunk: Buffer): Redraw[] {
    const { carried } = this;
    if (!chunk.includes(0x1b) && !carried.includes("\x1b")) return [];
    const text = carried + chunk.toString("latin1");
    this.carried = text.slice(-LONGEST_SEQUENCE);
    const clears: Redraw[] = [];
    let last: Redraw | undefined;
    for (const found of text.matchAll(REDRAW)) {
      const end = found.index + found[0].length - carried.length;
      if (end <= 0) continue;
      last = { end, isClear: found[1] !== undefined };
      if (last.isClear) clears.push(last);
    }
    return last && clears.length === 0 ? [last] : clears.slice(-MOST_CLEARS);
  }
}

interface Audience {
  tell(text: string, matches: number): void;
  /** Takes back the lines that are still waiting, and says of any line whether it was among them. */
  withdraw(): (line: string) => boolean;
  /** A match that was withdrawn has been drawn again. */
  reinstate(): void;
  /** The agent has made a tool call since it was last told of a match. */
  hasActed(): boolean;
  awake(): number;
}

/** Keeps a command's matches from being told when they are gone from its screen, or have only been drawn again. */
export class Frames {
  /** The matched lines of this frame and of the one before that the agent has, or is about to get, by their keys. */
  private current = new Map<string, string>();
  private previous = new Map<string, string>();
  private hasText = false;
  private isBlank = false;
  private wasWithdrawn: (line: string) => boolean = () => false;
  private latest: { stream: object; matches: string[]; at: number }[] = [];

  constructor(private readonly audience: Audience) {}

  /** `matches` are those in some cleaned text of `stream`, each with its trace. */
  read(stream: object, text: string, matches: string[]): void {
    if (/\S/.test(text)) {
      this.hasText = true;
      this.isBlank = false;
    }
    if (matches.length === 0) return;
    const at = this.audience.awake();
    this.latest = [...this.latest.filter((each) => at - each.at < STREAM_SKEW_MS).slice(-20), { stream, matches, at }];
    this.pass(matches);
  }

  redraw(stream: object, isClear: boolean): void {
    // Programs clear in several steps, between which nothing is drawn.
    if (this.hasText) {
      this.previous = this.current;
      this.current = new Map();
      this.hasText = false;
    }
    if (!isClear) return;
    const isWithdrawn = this.audience.withdraw();
    for (const frame of [this.previous, this.current]) {
      for (const [key, line] of frame) {
        if (isWithdrawn(line)) frame.delete(key);
      }
    }
    const now = this.audience.awake();
    const doubtful = this.latest.filter((each) => each.stream !== stream && now - each.at < STREAM_SKEW_MS);
    this.latest = doubtful;
    // Clearing a blank screen must not forget what the clear before it has withdrawn.
    if (!this.isBlank) this.wasWithdrawn = isWithdrawn;
    this.isBlank = true;
    for (const { matches } of doubtful) this.pass(matches.filter((match) => isWithdrawn(linesOf(match)[0] ?? "")));
  }

  private pass(matches: string[]): void {
    const isCovered = this.previous.size > 0 && !this.audience.hasActed();
    const news = matches.filter((match) => {
      if (!isCovered && this.current.size >= MOST_LINES) return true;
      const lines = linesOf(match);
      const [first = ""] = lines;
      // A second one in the same frame is a new event.
      const isFirst = !this.current.has(keyOf(first));
      const isRedrawn = isCovered && isFirst && lines.every((line) => this.previous.has(keyOf(line)));
      if (!isRedrawn && isFirst && this.wasWithdrawn(first)) this.audience.reinstate();
      for (const line of lines.slice(0, MOST_LINES - this.current.size)) {
        const copy = copyOf(line);
        this.current.set(keyOf(copy), copy);
      }
      return !isRedrawn;
    });
    if (news.length > 0) this.audience.tell(news.join(""), news.length);
  }
}

/** A line that is drawn again may have the new time in front. */
function keyOf(line: string): string {
  return line.replace(TIME_PREFIX, "");
}

function linesOf(match: string): string[] {
  return match.split("\n", MOST_LINES).filter((line) => line !== "");
}
