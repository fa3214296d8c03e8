import type {
  IBuffer,
  ITerminalInitOnlyOptions,
  ITerminalOptions,
  IUnicodeVersionProvider,
  Terminal,
} from "@xterm/headless";
import { COLUMNS, ROWS } from "../state/limits.ts";
import { cleanText } from "../text/text.ts";
import { unicodeWidths } from "./unicode.ts";

export interface Emulator extends Terminal {
  /** The public `write` takes its time from timers, so a flood would pile up behind it and no read would be current. */
  _core: { writeSync(data: string | Uint8Array): void };
}

/** Commands that the emulator repeats as often as their parameter says, so that a few bytes could keep it busy for minutes. */
const REPEATED_COMMANDS = ["b", "S", "T", "L", "M", "I", "Z"];
const MOST_REPEATS = 1000;
/** Stands for the start of a line that has scrolled away. */
const LOST_START = "…";

/** The libraries are loaded only now, as most monitors never need them. */
export function loadEmulator(): { Emulated: typeof Terminal; widths: IUnicodeVersionProvider } {
  return { Emulated: require("@xterm/headless").Terminal, widths: unicodeWidths() };
}

export function newEmulator(options: ITerminalOptions & ITerminalInitOnlyOptions): Emulator {
  const { Emulated, widths } = loadEmulator();
  const emulator = new Emulated({ cols: COLUMNS, rows: ROWS, allowProposedApi: true, logLevel: "off", ...options });
  emulator.unicode.register(widths);
  emulator.unicode.activeVersion = widths.version;
  for (const final of REPEATED_COMMANDS) {
    emulator.parser.registerCsiHandler({ final }, ([count]) => Number(count) > MOST_REPEATS);
  }
  return emulator as Emulator;
}

/**
 * The clean lines from the one that holds the row `first`, without empty last ones. Rows that the terminal has wrapped
 * are joined, since a secret is masked only if it is whole. `columns` is the least width that the terminal has had.
 */
export function linesIn(buffer: IBuffer, first: number, columns = COLUMNS): string[] {
  const lines: string[] = [];
  for (let row = firstRowOfLine(buffer, first, columns); row < buffer.length; row++) {
    const text = buffer.getLine(row)?.translateToString(true) ?? "";
    const start = continuesLine(buffer, row, columns) ? (lines.pop() ?? LOST_START) : "";
    lines.push(start + text);
  }
  return tidied(lines);
}

/** The screen's clean rows, without empty last ones. Undefined if no row is wrapped, so that they are its lines. */
export function wrappedRowsIn(buffer: IBuffer): string[] | undefined {
  const rows = Array.from({ length: buffer.length - buffer.baseY }, (_, row) => buffer.getLine(buffer.baseY + row));
  if (!rows.some((row) => row?.isWrapped)) return undefined;
  return tidied(rows.map((row) => row?.translateToString(true) ?? ""));
}

/** The cursor's line up to the cursor, and where that is among the lines that `linesIn` gives for the screen. */
export function cursorIn(buffer: IBuffer, columns: number): { before: string; row: number; column: number } {
  const cursorRow = buffer.baseY + buffer.cursorY;
  const first = firstRowOfLine(buffer, cursorRow, columns);
  let earlierRows = continuesLine(buffer, first, columns) ? LOST_START : "";
  for (let row = first; row < cursorRow; row++) earlierRows += buffer.getLine(row)?.translateToString(true) ?? "";
  let lineNumber = 1;
  for (let row = buffer.baseY + 1; row <= first; row++) {
    if (!continuesLine(buffer, row, columns)) lineNumber++;
  }
  const ownRow = buffer.getLine(cursorRow)?.translateToString(false, 0, buffer.cursorX) ?? "";
  return { before: earlierRows + ownRow, row: lineNumber, column: earlierRows.length + buffer.cursorX + 1 };
}

function firstRowOfLine(buffer: IBuffer, row: number, columns: number): number {
  let first = row;
  while (first > 0 && continuesLine(buffer, first, columns)) first--;
  return first;
}

/**
 * A row stays marked as wrapped when a program draws other lines over it, so the row above must also reach the edge.
 * That row ends one column short if a wide character did not fit in it.
 */
function continuesLine(buffer: IBuffer, row: number, columns: number): boolean {
  if (!buffer.getLine(row)?.isWrapped) return false;
  return row === 0 || buffer.getLine(row - 1)?.translateToString(true, columns - 2) !== "";
}

function tidied(lines: string[]): string[] {
  const cleaned = lines.map((line) => cleanText(line).trimEnd());
  return cleaned.slice(0, cleaned.findLastIndex((line) => line !== "") + 1);
}
