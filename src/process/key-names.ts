import { quote } from "../system/errors.ts";

const PLAIN: Record<string, string> = {
  enter: "\r",
  escape: "\x1b",
  esc: "\x1b",
  space: " ",
  tab: "\t",
  btab: "\x1b[Z",
  bspace: "\x7f",
  backspace: "\x7f",
};
/** The last letter of each one's sequence. */
const CURSOR: Record<string, string> = { up: "A", down: "B", right: "C", left: "D", home: "H", end: "F" };
const FIRST_FUNCTION: Record<string, string> = { f1: "P", f2: "Q", f3: "R", f4: "S" };
/** The number in each one's sequence. */
const NUMBERED: Record<string, number> = {
  ic: 2,
  insert: 2,
  dc: 3,
  delete: 3,
  ppage: 5,
  pageup: 5,
  pgup: 5,
  npage: 6,
  pagedown: 6,
  pgdn: 6,
  f5: 15,
  f6: 17,
  f7: 18,
  f8: 19,
  f9: 20,
  f10: 21,
  f11: 23,
  f12: 24,
};

/** What a terminal sends for each of these keys, which have tmux's names. Throws if any is unknown. */
export function sequencesOf(keys: string, hasApplicationKeys: boolean): string[] {
  const names = keys.split(/\s+/).filter(Boolean);
  return names.map((name) => {
    const sequence = sequenceOf(name, hasApplicationKeys);
    if (sequence !== undefined) return sequence;
    throw new Error(
      `There is no key ${quote(name)}, so nothing was sent. Separate keys by spaces: single characters, Enter, Escape, Space, Tab, BSpace, Up, Down, Left, Right, Home, End, PgUp, PgDn, DC, F1 to F12, and C- or M- before one. Put words in text.`,
    );
  });
}

function sequenceOf(name: string, hasApplicationKeys: boolean): string | undefined {
  const [, prefixes = "", key = ""] = /^((?:[CMS]-)*)(.+)$/is.exec(name.replace(/^\^(?=.)/, "C-")) ?? [];
  const has = (letter: string): boolean => prefixes.toUpperCase().includes(letter);
  const modifier = 1 + Number(has("S")) + 2 * Number(has("M")) + 4 * Number(has("C"));
  const word = key.toLowerCase();
  const letter = own(CURSOR, word) ?? own(FIRST_FUNCTION, word);
  if (letter && modifier > 1) return `\x1b[1;${modifier}${letter}`;
  if (letter) return `\x1b${hasApplicationKeys || own(FIRST_FUNCTION, word) ? "O" : "["}${letter}`;
  const number = own(NUMBERED, word);
  if (number) return modifier > 1 ? `\x1b[${number};${modifier}~` : `\x1b[${number}~`;
  const plain = own(PLAIN, word) ?? ([...key].length === 1 ? key : undefined);
  if (plain === undefined) return undefined;
  let sequence: string | undefined = plain;
  if (has("S")) sequence = plain === "\t" ? PLAIN.btab : plain.toUpperCase();
  if (has("C")) sequence = withControl(plain);
  return sequence !== undefined && has("M") ? `\x1b${sequence}` : sequence;
}

function withControl(character: string): string | undefined {
  if (character === "?") return "\x7f";
  return /^[ @-_a-z]$/.test(character) ? String.fromCharCode(character.charCodeAt(0) & 0x1f) : undefined;
}

function own<Value>(table: Record<string, Value>, name: string): Value | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
