import type { Screen } from "../../output/screen.ts";
import type { Run } from "../../process/run.ts";
import { system } from "../../process/system.ts";
import type { Blocker } from "../../process/system-interface.ts";
import { membersOf, processTable } from "../../process/table.ts";
import { debug } from "../../system/debug.ts";
import { Alarm } from "../../time/alarm.ts";
import type { Clock } from "../../time/clock.ts";
import { SECOND } from "../../time/duration.ts";
import { questionOn } from "./questions.ts";

/** Longer than a pattern waits for an unfinished line, so that a question which fits it is told once. */
const QUESTION_AFTER_MS = 1.2 * SECOND;
/** Shorter than the silence that ends a reply, so that the reply can say that the command waits again. */
const REPLY_AFTER_MS = 0.4 * SECOND;
/** Added to the first wait, this is longer than top and its like take to draw themselves again. */
const REDRAW_MS = 2.5 * SECOND;
/** A command can begin or cease to read without printing. The gaps between checks for that grow while it is quiet. */
const POLL_MS = { shortest: 2 * SECOND, longest: 10 * SECOND, shareOfSilence: 0.1 };
/** A program that waits also runs now and then, so one check does not show that it has gone on. */
const MISSES_TO_END_WAIT = 2;

export interface QuestionEvents {
  /** It has stopped at a new question. `isEvident`: whoever has read its last line knows that it waits. */
  asked(isEvident: boolean): void;
  /** `isWaiting` or `isSecret` has changed. */
  changed(): void;
}

/** Tells when a command waits for input: by what its processes are blocked on, and by how its screen looks. */
export class QuestionWatcher {
  isWaiting = false;
  /** The terminal hides the answer, as for a password. Other output does not end this, though it ends `isWaiting`. */
  isSecret = false;
  /** The question that was found last, unless it has been answered. */
  question: string | undefined;
  /** A wait has been reported, and the command has not been seen to go on since. */
  private isWaitReported = false;
  private misses = 0;
  private isReplying = false;
  private hasRepliedWaiting = false;
  /** Counts output and input, either of which outdates a check that is under way. */
  private activity = 0;
  private activityAt: number;
  private checkedActivity: number | undefined;
  private hasEnded = false;
  private readonly quiet: Alarm;
  private readonly replyQuiet: Alarm;
  private readonly poll: Alarm;

  constructor(
    private readonly screen: Screen,
    private readonly run: () => Run | undefined,
    private readonly events: QuestionEvents,
    private readonly clock: Clock,
  ) {
    this.quiet = new Alarm(clock, () => void this.checkAndRepeat());
    this.poll = new Alarm(clock, () => void this.checkAndRepeat());
    this.replyQuiet = new Alarm(clock, () => void this.checkReply().catch((error) => debug("checking a reply", error)));
    this.activityAt = clock.awake();
    this.quiet.setIn(QUESTION_AFTER_MS);
  }

  /** The screen alone shows a question. */
  get isAtPrompt(): boolean {
    return this.questionOnScreen(false) !== undefined;
  }

  sawOutput(): void {
    this.sawActivity();
    this.update(false, this.isSecret);
  }

  /** A hidden answer is over only with its line, so that slow typing does not make it a new question. */
  sawInput(endsLine: boolean): void {
    this.forgetQuestion();
    this.isReplying = true;
    this.sawActivity();
    this.update(false, this.isSecret && !endsLine);
  }

  /** The same question is new again if it is found once more. */
  forgetQuestion(): void {
    this.question = undefined;
    this.isWaitReported = false;
  }

  /** Whatever the command is asking now is not reported. */
  skipQuestion(): void {
    this.question = this.questionOnScreen(true) ?? this.lastLine;
    this.isWaitReported = true;
    this.misses = 0;
  }

  end(): void {
    for (const alarm of [this.quiet, this.replyQuiet, this.poll]) alarm.clear();
    this.hasEnded = true;
    this.activity++;
    this.isWaiting = false;
    this.isSecret = false;
  }

  private get lastLine(): string {
    return this.screen.surroundings.lines.at(-1) ?? "";
  }

  private sawActivity(): void {
    this.activity++;
    this.activityAt = this.clock.awake();
    this.hasRepliedWaiting = false;
    this.quiet.setIn(QUESTION_AFTER_MS);
    if (this.isReplying) this.replyQuiet.setIn(REPLY_AFTER_MS);
  }

  private async checkReply(): Promise<void> {
    const { activity } = this;
    if (this.isAtPrompt || (await this.blocker()) !== "terminal") return;
    const isSecret = await this.hidesInput();
    if (activity !== this.activity) return;
    this.hasRepliedWaiting = true;
    this.update(true, isSecret);
  }

  private async checkAndRepeat(): Promise<void> {
    this.poll.clear();
    try {
      if (!this.quiet.isSet) await this.checkWhileQuiet();
      else if (this.isWaitReported || this.isSecret) await this.checkWhilePrinting();
    } catch (error) {
      debug("looking for a question", error);
    }
    if (this.hasEnded || this.poll.isSet) return;
    const silenceMs = this.clock.awake() - this.activityAt;
    this.poll.setIn(Math.min(Math.max(silenceMs * POLL_MS.shareOfSilence, POLL_MS.shortest), POLL_MS.longest));
  }

  private async checkWhileQuiet(): Promise<void> {
    const { activity, screen } = this;
    this.isReplying = false;
    const blocker = await this.blocker();
    if (activity !== this.activity || this.quiet.isSet) return;
    const shown = blocker === "something else" ? undefined : this.questionOnScreen(blocker === "terminal");
    if (shown === undefined && blocker !== "terminal") return this.missed();
    const isFirstCheck = this.checkedActivity !== activity;
    const mayRedrawItself = blocker === "unknown" && screen.view !== undefined && !screen.isCursorShown;
    if (mayRedrawItself && isFirstCheck) {
      this.checkedActivity = activity;
      this.quiet.setIn(REDRAW_MS);
      return;
    }
    const isSecret = (this.isSecret || !this.isWaiting) && (await this.hidesInput());
    if (activity !== this.activity) return;
    this.checkedActivity = activity;
    this.found(shown, isSecret);
  }

  /** A question can time out while output goes on, and the next one must then count as new. */
  private async checkWhilePrinting(): Promise<void> {
    if ((await this.blocker()) === "terminal") this.misses = 0;
    else this.missed();
  }

  /** With no question `shown`, the command is only known to be reading, and what its other processes print is no new question. */
  private found(shown: string | undefined, isSecret: boolean): void {
    const isNew = shown === undefined ? !this.isWaitReported : shown !== this.question;
    if (isNew) this.question = shown ?? this.lastLine;
    this.isWaitReported = true;
    this.misses = 0;
    this.update(true, isSecret);
    if (isNew) this.events.asked(this.hasRepliedWaiting || this.isAtPrompt);
  }

  private missed(): void {
    if (++this.misses < MISSES_TO_END_WAIT) return;
    this.isWaitReported = false;
    this.hasRepliedWaiting = false;
    this.update(false, false);
  }

  private update(isWaiting: boolean, isSecret: boolean): void {
    if (isWaiting === this.isWaiting && isSecret === this.isSecret) return;
    this.isWaiting = isWaiting;
    this.isSecret = isSecret;
    this.events.changed();
  }

  private questionOnScreen(isReading: boolean): string | undefined {
    const { screen } = this;
    return questionOn(
      { ...screen.surroundings, isFullScreen: screen.isAlternate, isCursorShown: screen.isCursorShown },
      isReading,
    );
  }

  private async blocker(): Promise<Blocker> {
    const leader = this.run()?.pid;
    if (leader === undefined) return "something else";
    if (!system.whatBlocks) return "unknown";
    const members = membersOf(await processTable(), leader).map(({ pid }) => pid);
    return system.whatBlocks([leader, ...members.filter((pid) => pid !== leader)]);
  }

  /** Without the terminal's settings, the question is still one for the agent. */
  private async hidesInput(): Promise<boolean> {
    try {
      return (await this.run()?.keyboard?.hidesLine()) === true;
    } catch (error) {
      debug("reading a terminal's settings", error);
      return false;
    }
  }
}
