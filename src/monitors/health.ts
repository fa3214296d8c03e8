import { gistOf, headOfMatch, looksLikeError } from "../diagnostics/gist.ts";
import type { Headline, MonitorView } from "../state/views.ts";
import { cut, oneLine } from "../text/text.ts";

const TRACE_LENGTH = 8 * 1024;

type HealthView = Pick<MonitorView, "headline" | "needsYou" | "isSuperseded">;

/** What a person should know of a monitor at a glance. */
export class Health {
  /** Why they are needed, until they have seen to it. */
  needsYou: string | undefined;
  /** The same job has been started again since it ended. */
  isSuperseded = false;
  /** The agent has been told of the end of this long job, and is answering that. */
  awaitsAnswer = false;
  private headline: Headline | undefined;
  private clearsItsScreen = false;
  /** A flood has thousands of matches a second, so the last is only looked at when someone asks. */
  private lastMatch: { text: string; at: number } | undefined;

  static restore({ headline, needsYou, isSuperseded = false }: HealthView): Health {
    return Object.assign(new Health(), { headline, needsYou, isSuperseded });
  }

  /** `text` begins with the line that fitted. */
  matched(text: string, at: number): void {
    this.lastMatch = { text: cut(text, TRACE_LENGTH), at };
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

  private forgetHeadline(): void {
    this.lastMatch = undefined;
    this.headline = undefined;
  }

  view(): HealthView {
    if (this.lastMatch) {
      const line = headOfMatch(this.lastMatch.text);
      const { at } = this.lastMatch;
      this.headline = { text: oneLine(line), at, isError: looksLikeError(line), isOnScreen: this.clearsItsScreen };
      this.lastMatch = undefined;
    }
    return { headline: this.headline, needsYou: this.needsYou, isSuperseded: this.isSuperseded || undefined };
  }
}
