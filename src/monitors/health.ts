import { gistOf, headOfMatch, looksLikeError } from "../diagnostics/gist.ts";
import type { Headline, MonitorView } from "../state/views.ts";
import { cut, oneLine } from "../text/text.ts";
import type { RunOutcome } from "../wakes/holds.ts";

const TRACE_LENGTH = 8 * 1024;

type HealthView = Pick<MonitorView, "headline" | "needsYou" | "isSuperseded">;

/** What a person should know of a monitor at a glance. */
export class Health {
  /** Why they are needed, until they have seen to it. */
  needsYou: string | undefined;
  /** The same job has been started again since it ended. */
  isSuperseded = false;
  /** The agent has been told of the end of this long job, and is answering that. */
  callsWhenAnswered = false;
  private headline: Headline | undefined;
  private clearsItsScreen = false;
  /** A flood has thousands of matches a second, so the last is only looked at when someone asks. */
  private lastMatch: { text: string; at: number; isRead: boolean } | undefined;

  static restore({ headline, needsYou, isSuperseded = false }: HealthView, callsWhenAnswered = false): Health {
    return Object.assign(new Health(), { headline, needsYou, isSuperseded, callsWhenAnswered });
  }

  /** The person is needed, or is about to be. */
  get isWaitedFor(): boolean {
    return this.needsYou !== undefined || this.callsWhenAnswered;
  }

  /** `text` begins with the line that fitted. */
  matched(text: string, at: number): void {
    this.lastMatch = { text: cut(text, TRACE_LENGTH), at, isRead: false };
  }

  traceWentOn(text: string): void {
    if (this.lastMatch) this.matched(this.lastMatch.text + text, this.lastMatch.at);
  }

  failed(output: string[], at: number): void {
    const [line] = gistOf(output, 1);
    this.forgetHeadline();
    if (line !== undefined) this.headline = { text: oneLine(line), at, isError: true };
  }

  screenWasCleared(): void {
    this.clearsItsScreen = true;
    this.forgetHeadline();
  }

  /** Whoever waits for a long job has probably turned to something else. */
  endOfLongJobWasTold(): void {
    this.callsWhenAnswered = this.needsYou === undefined;
  }

  /** Returns whether that run has given the answer which the person waits for. After an error, another will. */
  runEnded(outcome: RunOutcome): boolean {
    const isAnswered = this.callsWhenAnswered && outcome === "completed";
    if (outcome !== "error") this.callsWhenAnswered = false;
    return isAnswered;
  }

  seenTo(): void {
    this.callsWhenAnswered = false;
    this.needsYou = undefined;
  }

  supersede(): void {
    this.isSuperseded = true;
    this.needsYou = undefined;
  }

  view(): HealthView {
    const { lastMatch } = this;
    if (lastMatch && !lastMatch.isRead) {
      const line = headOfMatch(lastMatch.text);
      const isOnScreen = this.clearsItsScreen;
      this.headline = { text: oneLine(line), at: lastMatch.at, isError: looksLikeError(line), isOnScreen };
      lastMatch.isRead = true;
    }
    return { headline: this.headline, needsYou: this.needsYou, isSuperseded: this.isSuperseded || undefined };
  }

  private forgetHeadline(): void {
    this.lastMatch = undefined;
    this.headline = undefined;
  }
}
