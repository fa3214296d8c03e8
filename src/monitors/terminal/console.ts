import { setTimeout as sleep } from "node:timers/promises";
import { Screen } from "../../output/screen.ts";
import type { Run } from "../../process/run.ts";
import { system } from "../../process/system.ts";
import type { Blocker } from "../../process/system-interface.ts";
import { membersOf, processTable } from "../../process/table.ts";
import { COLUMNS, ROWS } from "../../state/limits.ts";
import { debug } from "../../system/debug.ts";
import { Alarm } from "../../time/alarm.ts";
import type { Clock } from "../../time/clock.ts";
import { SECOND } from "../../time/duration.ts";
import { type Input, strokesOf } from "./input.ts";
import { questionOn } from "./questions.ts";
import { NOTHING_TYPED, typeOn } from "./typed-line.ts";

/** Longer than a pattern waits for an unfinished line, so that a question which fits it is told once. */
const QUESTION_AFTER_MS = 1.2 * SECOND;
const LOOK_AGAIN_MS = 2 * SECOND;
/** Added to the first wait, this is longer than top and its like take to draw themselves again. */
const REDRAW_MS = 2.5 * SECOND;
/** Many programs take what comes in one read for one key, and an Escape with something close behind it for Alt. */
const KEY_GAP_MS = 8;
const ESCAPE_GAP_MS = 60;
const LARGEST = { columns: 1000, rows: 250 };

interface Program {
  run(): Run | undefined;
  /** It has stopped at a question that it has not asked before, or has been answered since. */
  asked(): void;
  /** Whether it waits for input, or who has it. */
  changed(): void;
}

/** One run's terminal: its screen, what is typed into it and by whom, and whether it waits for that. */
export class Console {
  readonly screen: Screen;
  isWaitingForInput = false;
  /** Whoever has taken it over. */
  person: object | undefined;
  /** Counts the changes of the screen. */
  version = 0;
  private typed = NOTHING_TYPED;
  private lastQuestion: string | undefined;
  private isTyping = false;
  private versionLookedAt: number | undefined;
  private readonly quiet: Alarm;

  constructor(
    private readonly program: Program,
    clock: Clock,
  ) {
    this.quiet = new Alarm(
      clock,
      () => void this.lookForQuestion().catch((error) => debug("looking for a question", error)),
    );
    this.screen = new Screen((answer) => {
      const keyboard = program.run()?.keyboard;
      if (keyboard && !keyboard.isBlocked) keyboard.send(answer);
    });
  }

  get isAtPrompt(): boolean {
    return this.question(false) !== undefined;
  }

  /** The line in which it asks, while it waits for input. */
  get prompt(): string | undefined {
    if (!this.isWaitingForInput || this.screen.isAlternate) return undefined;
    const lines = this.lastQuestion?.split("\n") ?? [];
    return lines.findLast((line) => line.includes("?")) ?? lines.at(-1);
  }

  write(chunk: Buffer): void {
    this.screen.write(chunk);
    this.version++;
    this.setWaiting(false);
    this.quiet.setIn(QUESTION_AFTER_MS);
  }

  end(): void {
    this.quiet.clear();
    this.isWaitingForInput = false;
    this.person = undefined;
    this.version++;
  }

  /** Throws what `type` would, and otherwise returns the lines that it would make, for the guards. */
  preview(input: Input): string[] {
    return typeOn(this.typed, this.check(input)).forms;
  }

  /** Throws at once if it cannot be typed. Resolves when the last key has been sent. */
  type(input: Input): Promise<void> {
    const strokes = this.check(input);
    this.typed = typeOn(this.typed, strokes).line;
    this.screen.beginReply();
    this.wasAnswered();
    return this.sendSlowly(strokes);
  }

  /** The wake for its question was called off, so the same question is news if it comes back. */
  forgetQuestion(): void {
    this.lastQuestion = undefined;
  }

  takeOver(person: object, columns: number, rows: number): void {
    if (this.person && this.person !== person)
      throw new Error("Someone has taken it over already, in another terminal.");
    this.person = person;
    this.resize(columns, rows);
  }

  /** Nothing of this is kept. */
  typeAsPerson(text: string): void {
    if (/[\r\n]/.test(text)) this.typed = NOTHING_TYPED;
    this.wasAnswered();
    this.program.run()?.keyboard?.send(text);
  }

  handBack(): void {
    this.person = undefined;
    this.resize(COLUMNS, ROWS);
    // The agent gets a note, and no wake for the prompt that the person has left.
    this.lastQuestion = this.question(true);
  }

  private check(input: Input): string[] {
    const strokes = strokesOf(input, this.screen.current.modes.applicationCursorKeysMode);
    if (this.person)
      throw new Error(
        "The user has taken this terminal over, so nothing was sent. You will get a note when they hand it back.",
      );
    if (this.isTyping || this.program.run()?.keyboard?.isBlocked) {
      throw new Error("The command has not read its earlier input yet, so nothing was sent. Try again when it has.");
    }
    return strokes;
  }

  private async sendSlowly(strokes: string[]): Promise<void> {
    this.isTyping = true;
    try {
      for (const [index, stroke] of strokes.entries()) {
        if (index > 0) await sleep(strokes[index - 1] === "\x1b" ? ESCAPE_GAP_MS : KEY_GAP_MS);
        this.program.run()?.keyboard?.send(stroke);
      }
    } finally {
      this.isTyping = false;
    }
  }

  private wasAnswered(): void {
    this.lastQuestion = undefined;
    this.setWaiting(false);
    this.quiet.setIn(QUESTION_AFTER_MS);
  }

  private resize(wantedColumns: number, wantedRows: number): void {
    const columns = Math.min(Math.max(Math.floor(wantedColumns) || COLUMNS, 2), LARGEST.columns);
    const rows = Math.min(Math.max(Math.floor(wantedRows) || ROWS, 1), LARGEST.rows);
    this.screen.current.resize(columns, rows);
    this.program.run()?.keyboard?.resize(columns, rows);
    this.version++;
    this.program.changed();
  }

  private question(isReading: boolean): string | undefined {
    const { screen } = this;
    return questionOn(
      { ...screen.surroundings, isFullScreen: screen.isAlternate, isCursorShown: screen.isCursorShown },
      isReading,
    );
  }

  private async lookForQuestion(): Promise<void> {
    const { version } = this;
    const pid = this.program.run()?.pid;
    if (pid === undefined || this.question(true) === undefined) return;
    const blocker = await blockerOf(pid);
    if (version !== this.version || this.quiet.isSet) return;
    if (blocker === "something else") this.quiet.setIn(LOOK_AGAIN_MS);
    const question = blocker === "something else" ? undefined : this.question(blocker === "terminal");
    if (question === undefined) return;
    const mayRedrawItself = blocker === "unknown" && this.screen.view !== undefined && !this.screen.isCursorShown;
    const isFirstLook = this.versionLookedAt !== version;
    this.versionLookedAt = version;
    if (mayRedrawItself && isFirstLook) {
      this.quiet.setIn(REDRAW_MS);
      return;
    }
    const isNew = question !== this.lastQuestion;
    this.lastQuestion = question;
    this.setWaiting(true);
    if (isNew && !this.person) this.program.asked();
  }

  private setWaiting(isWaiting: boolean): void {
    if (isWaiting === this.isWaitingForInput) return;
    this.isWaitingForInput = isWaiting;
    this.program.changed();
  }
}

async function blockerOf(leader: number): Promise<Blocker> {
  if (!system.whatBlocks) return "unknown";
  return system.whatBlocks(membersOf(await processTable(), leader).map(({ pid }) => pid));
}
