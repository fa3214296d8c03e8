import { setTimeout as sleep } from "node:timers/promises";
import { Screen } from "../../output/screen.ts";
import type { Run } from "../../process/run.ts";
import { COLUMNS, ROWS } from "../../state/limits.ts";
import type { Clock } from "../../time/clock.ts";
import { type Input, strokesOf } from "./input.ts";
import { QuestionWatcher } from "./question-watcher.ts";
import { NOTHING_TYPED, typeOn } from "./typed-line.ts";

/** Many programs take what comes in one read for one key, and an Escape with something close behind it for Alt. */
const KEY_GAP_MS = 8;
const ESCAPE_GAP_MS = 60;
const LARGEST = { columns: 1000, rows: 250 };
/** Enter, Ctrl+C and Ctrl+D. */
const ENDS_LINE = /[\r\n\x03\x04]/;

interface Program {
  run(): Run | undefined;
  /** It has stopped at a new question. `isEvident`: whoever has read its last line knows that it waits. */
  asked(isEvident: boolean): void;
  /** Whether it waits for input or asks for a secret has changed, or who has it. */
  changed(): void;
}

/** One run's terminal: its screen, what is typed into it and by whom, and whether it waits for that. */
export class Console {
  readonly screen: Screen;
  /** Whoever has taken it over. */
  person: object | undefined;
  /** Counts the changes of the screen. */
  version = 0;
  private typed = NOTHING_TYPED;
  private isTyping = false;
  private readonly questions: QuestionWatcher;

  constructor(
    private readonly program: Program,
    clock: Clock,
  ) {
    this.screen = new Screen((answer) => {
      const keyboard = program.run()?.keyboard;
      if (keyboard && !keyboard.isBlocked) keyboard.send(answer);
    });
    const events = {
      asked: (isEvident: boolean) => {
        if (!this.person) program.asked(isEvident);
      },
      changed: () => program.changed(),
    };
    this.questions = new QuestionWatcher(this.screen, () => program.run(), events, clock);
  }

  get isAtPrompt(): boolean {
    return this.questions.isAtPrompt;
  }

  get isWaitingForInput(): boolean {
    return this.questions.isWaiting;
  }

  /** It is at a prompt that hides its answer, as one for a password does, until that line is entered or it goes on. */
  get isAskingForSecret(): boolean {
    return this.questions.isSecret;
  }

  /** The line in which it asks, while it waits for input. */
  get prompt(): string | undefined {
    if (!this.isWaitingForInput || this.screen.isAlternate) return undefined;
    const lines = this.questions.question?.split("\n") ?? [];
    return lines.findLast((line) => line.includes("?")) ?? lines.at(-1);
  }

  write(chunk: Buffer): void {
    this.screen.write(chunk);
    this.version++;
    this.questions.sawOutput();
  }

  end(): void {
    this.questions.end();
    this.person = undefined;
    this.version++;
  }

  /** Throws what `type` would, and otherwise returns the lines that it would make, for the guards. */
  preview(input: Input): string[] {
    this.check(input);
    return typeOn(this.typed, input).forms;
  }

  /** Throws at once if it cannot be typed. Resolves when the last key has been sent. */
  type(input: Input): Promise<void> {
    const strokes = this.check(input);
    this.typed = typeOn(this.typed, input).typed;
    this.screen.beginReply();
    return this.sendSlowly(strokes);
  }

  /** The wake for its question was called off, so the same question is news if it comes back. */
  forgetQuestion(): void {
    this.questions.forgetQuestion();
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
    this.send(text);
  }

  handBack(): void {
    this.person = undefined;
    this.resize(COLUMNS, ROWS);
    // The agent gets a note, and no wake for the prompt that the person has left.
    this.questions.skipQuestion();
  }

  private check(input: Input): string[] {
    const strokes = strokesOf(input, this.screen.current.modes);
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
        if (!this.program.run()) return;
        this.send(stroke);
      }
    } finally {
      this.isTyping = false;
    }
  }

  private send(text: string): void {
    this.questions.sawInput(ENDS_LINE.test(text));
    this.program.run()?.keyboard?.send(text);
  }

  private resize(wantedColumns: number, wantedRows: number): void {
    const columns = Math.min(Math.max(Math.floor(wantedColumns) || COLUMNS, 2), LARGEST.columns);
    const rows = Math.min(Math.max(Math.floor(wantedRows) || ROWS, 1), LARGEST.rows);
    this.screen.current.resize(columns, rows);
    this.program.run()?.keyboard?.resize(columns, rows);
    this.version++;
    this.program.changed();
  }
}
