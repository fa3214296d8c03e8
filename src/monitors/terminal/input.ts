import { sequencesOf } from "../../process/key-names.ts";
import { system } from "../../process/system.ts";
import { checkSizes } from "../../state/limits.ts";

const MOST_KEYS = 500;
const MOST_LINES = 1000;
const ENTER = "\r";
const END_OF_FILE = "\x04";
const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";
const LAST_BREAK = /(?:\r\n|\r|\n)$/;
const CONTROL_BUT_TAB = /(?!\t)\p{Cc}/u;

export interface Input {
  text?: string;
  keys?: string;
  /** End-of-file follows. */
  end?: boolean;
}

/** What a program has asked its terminal for. */
export interface KeyboardModes {
  applicationCursorKeysMode?: boolean;
  bracketedPasteMode?: boolean;
}

/** What to send, in pieces that a program should get one at a time. Throws unless all of it can be sent. */
export function strokesOf(input: Input, modes: KeyboardModes): string[] {
  checkSizes(input);
  const keys = sequencesOf(input.keys ?? "", modes.applicationCursorKeysMode === true);
  if (input.keys && keys.length === 0)
    throw new Error("keys holds only blanks, so nothing was sent. The space bar is Space.");
  if (keys.length > MOST_KEYS)
    throw new Error(`keys has ${keys.length} keys, and the limit is ${MOST_KEYS}. Put words in text.`);
  const lines = linesOf(input.text ?? "");
  const [first = ""] = lines;
  const isOneLine = lines.length === 1;
  const isKey = isOneLine && first.length === 1 && first < " ";
  const isOnlyEnd = isOneLine && first === "" && input.end;
  const hasEnter = keys.length === 0 && !isKey && !isOnlyEnd;
  // Python runs a pasted block at the first Enter only if the paste itself ends with a line break.
  const lastBreak = hasEnter && LAST_BREAK.test(input.text ?? "") ? ENTER : "";
  const text =
    modes.bracketedPasteMode && !isOneLine
      ? [PASTE_START + lines.join(ENTER) + lastBreak + PASTE_END]
      : lines.flatMap((line) => [ENTER, line]).slice(1);
  return [...text, ...(hasEnter ? [ENTER] : keys), input.end ? END_OF_FILE : ""].filter((stroke) => stroke !== "");
}

/** The lines of a stroke that `strokesOf` has made a paste. One line that only imitates a paste holds no Enter. */
export function pastedIn(stroke: string): string | undefined {
  if (!stroke.startsWith(PASTE_START) || !stroke.includes(ENTER)) return undefined;
  return stroke.slice(PASTE_START.length, -PASTE_END.length).replaceAll(ENTER, "\n");
}

/** A line break at the very end begins no further line. */
function linesOf(text: string): string[] {
  const lines = text.replace(LAST_BREAK, "").split(/\r\n|\r|\n/);
  if (lines.length > MOST_LINES) {
    throw new Error(
      `text has ${lines.length} lines, and the limit is ${MOST_LINES}. Put it in a file for the command to read.`,
    );
  }
  for (const [index, line] of lines.entries()) {
    const name = lines.length === 1 ? "text" : `Line ${index + 1} of text`;
    const bytes = Buffer.byteLength(line);
    if (bytes > system.longestLineBytes) {
      throw new Error(
        `${name} is ${bytes} bytes long, and a terminal takes ${system.longestLineBytes} in a line. Put it in a file for the command to read.`,
      );
    }
    // An escape could end a paste early, and other controls act as keys in some programs and as text in others.
    const control = lines.length === 1 ? undefined : CONTROL_BUT_TAB.exec(line)?.[0];
    if (control !== undefined) {
      const code = control.charCodeAt(0).toString(16).padStart(2, "0");
      throw new Error(
        `${name} holds the control character \\x${code}, so nothing was sent. Several lines may hold only text and tabs. Send keys with keys.`,
      );
    }
  }
  return lines;
}
