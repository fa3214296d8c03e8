import { isAscii } from "node:buffer";
import { StringDecoder } from "node:string_decoder";
import { COLUMNS } from "../state/limits.ts";
import type { ScreenView } from "../state/views.ts";
import { NEWLINE } from "../text/clean.ts";
import { cursorIn, type Emulator, linesIn, newEmulator, wrappedRowsIn } from "./emulator.ts";

const SCROLLBACK_ROWS = 300;
/** Anything but colours and erasing a line, neither of which asks for an answer or reaches another line. */
const MAY_MATTER = /\x1b(?!\[[\d;:]*[mK])/;
const WRITES_OVER = /\r[^\r\n]/;
const LONGEST_SEQUENCE_BYTES = 64;
const MOST_WAITING_BYTES = 512 * 1024;
/** More than the scrollback and the tallest screen hold. */
const KEPT_LINES = 600;
const KEPT_BYTES = 128 * 1024;
/** The answers for the colours of the text, the background and the cursor: light on dark. */
const COLOURS = { 10: "e5e5/e5e5/e5e5", 11: "0000/0000/0000", 12: "e5e5/e5e5/e5e5" };

/** What a program has drawn on its terminal. Plain lines are emulated only when someone looks, so a flood of them is cheap. */
export class Screen {
  private readonly terminal: Emulator;
  private readonly decoder = new StringDecoder("utf8");
  private waiting = Buffer.alloc(0);
  private waitingBytes = 0;
  /** How many more bytes may belong to a sequence that has begun. */
  private sequenceBytesLeft = 0;
  /** The cursor has been sent to a row of the screen, and nothing has scrolled off since. */
  private isAddressed = false;
  private wasAlternate = false;
  private showsCursor = true;
  /** The least width that the terminal has had. Rows that were wrapped at that width can outlast a resize. */
  private leastColumns = COLUMNS;
  /** Rows are counted from the first one ever, so that they stay true when the scrollback is full. */
  private scrolledRows = 0;
  private replyRow = 0;
  /** What stood in that row behind a full screen, and is no reply if it comes to light again. */
  private coveredLine: string | undefined;

  /** `answer` takes the terminal's replies to the program's queries. */
  constructor(answer: (text: string) => void) {
    const terminal = newEmulator({ scrollback: SCROLLBACK_ROWS, windowOptions: { getWinSizeChars: true } });
    this.terminal = terminal;
    terminal.onData(answer);
    terminal.onScroll(() => this.scrolled());
    terminal.onResize(({ cols }) => {
      this.leastColumns = Math.min(this.leastColumns, cols);
    });
    for (const [code, colour] of Object.entries(COLOURS)) {
      terminal.parser.registerOscHandler(Number(code), (data) => {
        if (data === "?") answer(`\x1b]${code};rgb:${colour}\x1b\\`);
        return true;
      });
    }
    for (const final of ["H", "f"]) this.observe({ final }, ([row]) => this.wasAddressed(Number(row) || 1));
    terminal.parser.registerEscHandler({ final: "c" }, () => {
      this.wasReset();
      return false;
    });
    for (const final of ["A", "F"]) this.observe({ final }, ([rows]) => this.wentUp(Number(rows) || 1));
    for (const final of ["h", "l"]) {
      this.observe({ prefix: "?", final }, (modes) => {
        if (modes.includes(25)) this.showsCursor = final === "h";
      });
    }
  }

  /** The emulator, with all that has been written. */
  get current(): Emulator {
    this.catchUp();
    return this.terminal;
  }

  get isAlternate(): boolean {
    return this.terminal.buffer.active.type === "alternate";
  }

  get isCursorShown(): boolean {
    return this.showsCursor;
  }

  /** Present while a program uses the screen as a whole, and not as a roll of lines. */
  get view(): ScreenView | undefined {
    if (!this.isAlternate && !this.isAddressed) return undefined;
    const { active } = this.current.buffer;
    if (!this.isAlternate && !this.isAddressed) return undefined;
    const { row, column } = cursorIn(active, this.leastColumns);
    const rows = wrappedRowsIn(active);
    const wrapped = rows && { lines: rows, row: active.cursorY + 1 };
    return { lines: linesIn(active, active.baseY, this.leastColumns), row, column, wrapped };
  }

  /** What stands before the cursor in its line, and the last lines of the screen. */
  get surroundings(): { beforeCursor: string; lines: string[] } {
    const { active } = this.current.buffer;
    const beforeCursor = cursorIn(active, this.leastColumns).before;
    return { beforeCursor, lines: linesIn(active, active.baseY, this.leastColumns) };
  }

  write(chunk: Buffer): void {
    const mayMatter = chunk.includes(0x1b) && MAY_MATTER.test(chunk.toString("latin1"));
    if (mayMatter || this.sequenceBytesLeft > 0 || chunk.length > MOST_WAITING_BYTES - KEPT_BYTES)
      this.current._core.writeSync(this.decode(chunk));
    else this.putOff(chunk);
    if (mayMatter) this.sequenceBytesLeft = chunk.lastIndexOf(0x1b) + LONGEST_SEQUENCE_BYTES;
    this.sequenceBytesLeft = Math.max(this.sequenceBytesLeft - chunk.length, 0);
  }

  /** What is drawn from now on is a reply. */
  beginReply(): void {
    const { normal } = this.current.buffer;
    this.replyRow = this.scrolledRows + normal.cursorY;
    this.coveredLine = this.isAlternate
      ? linesIn(normal, normal.baseY + normal.cursorY, this.leastColumns)[0]
      : undefined;
  }

  /** The lines from the highest that has been drawn on since `beginReply`. It is not whole if that has scrolled away. */
  reply(): { lines: string[]; isWhole: boolean } {
    const { active } = this.current.buffer;
    const first = active.baseY + this.replyRow - this.scrolledRows;
    const lines = linesIn(active, Math.max(first, 0), this.leastColumns);
    return { lines: lines[0] === this.coveredLine ? lines.slice(1) : lines, isWhole: first >= 0 };
  }

  private catchUp(): void {
    if (this.waitingBytes > 0) this.terminal._core.writeSync(this.decode(this.waiting.subarray(0, this.waitingBytes)));
    this.waitingBytes = 0;
  }

  /** The emulator's own decoder is faster, but loses a character that is split behind a byte 0x80, as a dash can be. */
  private decode(bytes: Buffer): Buffer | string {
    return isAscii(bytes) ? bytes : this.decoder.write(bytes);
  }

  private putOff(chunk: Buffer): void {
    if (this.waitingBytes + chunk.length > MOST_WAITING_BYTES) this.dropWhatScrollsAway();
    const needed = this.waitingBytes + chunk.length;
    if (needed > this.waiting.length)
      this.waiting = Buffer.concat([this.waiting], Math.min(2 * needed, MOST_WAITING_BYTES));
    this.waitingBytes += chunk.copy(this.waiting, this.waitingBytes);
  }

  private dropWhatScrollsAway(): void {
    const { waiting, waitingBytes } = this;
    const earliest = Math.max(waitingBytes - KEPT_BYTES, 0);
    let from = waitingBytes;
    for (let lines = 0; lines < KEPT_LINES && from > earliest; lines++) from = waiting.lastIndexOf(NEWLINE, from - 1);
    // A line that is written over and over pushes nothing off the screen.
    if (from <= earliest && WRITES_OVER.test(waiting.toString("latin1", earliest, waitingBytes))) this.catchUp();
    else this.waitingBytes = waiting.copy(waiting, 0, Math.max(from - 1, earliest), waitingBytes);
  }

  private observe(id: { prefix?: string; final: string }, notice: (parameters: (number | number[])[]) => void): void {
    this.terminal.parser.registerCsiHandler(id, (parameters) => {
      notice(parameters);
      return false;
    });
  }

  /** The emulator also reports a switch between its two screens as scrolling. */
  private scrolled(): void {
    const { isAlternate, wasAlternate } = this;
    this.wasAlternate = isAlternate;
    if (isAlternate) return;
    this.isAddressed = false;
    if (!wasAlternate) this.scrolledRows++;
  }

  private wasAddressed(row: number): void {
    if (this.isAlternate) return;
    this.isAddressed = true;
    this.replyRow = Math.min(this.replyRow, this.scrolledRows + row - 1);
  }

  /** Vitest and `tsc --watch` clear their screen like this. */
  private wasReset(): void {
    this.showsCursor = true;
    // The emulator is about to report this as it does a return from the other screen.
    this.wasAlternate = true;
    this.replyRow = Math.min(this.replyRow, this.scrolledRows);
  }

  private wentUp(rows: number): void {
    const row = Math.max(this.terminal.buffer.active.cursorY - rows, 0);
    if (!this.isAlternate) this.replyRow = Math.min(this.replyRow, this.scrolledRows + row);
  }
}
