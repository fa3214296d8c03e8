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

/** The rows from `first` on as clean lines: those that the terminal has wrapped are joined, and empty last ones left out. */
export function linesIn(buffer: IBuffer, first: number, joinsWrapped = true): string[] {
  const lines: string[] = [];
  for (let row = first; row < buffer.length; row++) {
    const line = buffer.getLine(row);
    const text = line?.translateToString(true) ?? "";
    if (joinsWrapped && line?.isWrapped && lines.length > 0) lines[lines.length - 1] += text;
    else lines.push(text);
  }
  const cleaned = lines.map((line) => cleanText(line).trimEnd());
  return cleaned.slice(0, cleaned.findLastIndex((line) => line !== "") + 1);
}
