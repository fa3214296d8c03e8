import { sequencesOf } from "../../process/key-names.ts";
import { system } from "../../process/system.ts";
import { checkSizes } from "../../state/limits.ts";

const MOST_KEYS = 500;
const ENTER = "\r";
const END_OF_FILE = "\x04";

export interface Input {
  text?: string;
  keys?: string;
  /** End-of-file follows. */
  end?: boolean;
}

/** What to send, in pieces that a program should get one at a time. Throws unless all of it can be sent. */
export function strokesOf(input: Input, hasApplicationKeys: boolean): string[] {
  checkSizes(input);
  const keys = sequencesOf(input.keys ?? "", hasApplicationKeys);
  if (input.keys && keys.length === 0)
    throw new Error("keys holds only blanks, so nothing was sent. The space bar is Space.");
  if (keys.length > MOST_KEYS)
    throw new Error(`keys has ${keys.length} keys, and the limit is ${MOST_KEYS}. Put words in text.`);
  const line = (input.text ?? "").replace(/\r?\n$/, "");
  if (/[\r\n]/.test(line)) throw new Error("text holds several lines. Send one line at a time.");
  const bytes = Buffer.byteLength(line);
  if (bytes > system.longestLineBytes) {
    throw new Error(
      `text is ${bytes} bytes long, and a terminal takes ${system.longestLineBytes} in a line. Put it in a file for the command to read.`,
    );
  }
  const isKey = line.length === 1 && line < " ";
  const hasEnter = keys.length === 0 && !isKey && !(input.end && line === "");
  return [line, ...(hasEnter ? [ENTER] : keys), input.end ? END_OF_FILE : ""].filter((stroke) => stroke !== "");
}
