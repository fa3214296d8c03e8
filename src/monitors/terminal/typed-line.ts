import { MAX_TEXT_BYTES } from "../../state/limits.ts";
import { type Input, pastedIn, strokesOf } from "./input.ts";

const TOKEN = /\x1b(?:\[[\d;]*[A-Z~]|O[A-Z])|./gsu;
/** The longest paste fits, with what was typed around it. */
const LONGEST_LINE = 2 * MAX_TEXT_BYTES;

/** What has been typed since the last Enter. After a paste it holds line breaks. */
interface TypedLine {
  /** Every character, in the order of typing. */
  raw: string;
  /** The line as a shell's editor would have it: the parts before and after its cursor. */
  left: string;
  right: string;
}

/**
 * The input so far, read in both ways in which several lines can arrive. A program can turn pasting on or off while
 * the guards are asked, and editors differ in whether Home goes to the start of a paste or of its last line.
 */
export interface Typed {
  pasted: TypedLine;
  lineByLine: TypedLine;
}

const EMPTY: TypedLine = { raw: "", left: "", right: "" };
export const NOTHING_TYPED: Typed = { pasted: EMPTY, lineByLine: EMPTY };

/** `forms` are what the guards must see: each line that the input touches, as edited and as typed, and several also as a whole. */
export function typeOn(before: Typed, input: Input): { typed: Typed; forms: string[] } {
  const pasted = applyStrokes(before.pasted, strokesOf(input, { bracketedPasteMode: true }));
  const lineByLine = applyStrokes(before.lineByLine, strokesOf(input, { bracketedPasteMode: false }));
  const forms = [...pasted.forms, ...lineByLine.forms].flatMap((form) => [form, ...form.split("\n")]);
  return {
    typed: { pasted: pasted.line, lineByLine: lineByLine.line },
    forms: [...new Set(forms)].filter((form) => form.trim() !== ""),
  };
}

function applyStrokes(before: TypedLine, strokes: string[]): { line: TypedLine; forms: string[] } {
  const forms: string[] = [];
  let line = before;
  const show = (): void => void forms.push(line.raw, line.left + line.right);
  for (const stroke of strokes) {
    const pasted = pastedIn(stroke);
    if (pasted !== undefined) {
      line = insert(line, pasted);
      continue;
    }
    for (const token of stroke.match(TOKEN) ?? []) {
      if (token === "\r" || token === "\n") show();
      line = token === "\r" || token === "\n" ? EMPTY : edit(line, token);
    }
  }
  // Keys that only move or interrupt add nothing to judge, and must work even after a refusal.
  if (
    line.raw !== before.raw ||
    (line.left + line.right !== before.left + before.right && line.left + line.right !== "")
  )
    show();
  const { raw, left, right } = line;
  return {
    line: { raw: raw.slice(-LONGEST_LINE), left: left.slice(-LONGEST_LINE), right: right.slice(0, LONGEST_LINE) },
    forms,
  };
}

function edit(line: TypedLine, token: string): TypedLine {
  const { raw, left, right } = line;
  const previous = [...left.slice(-2)].at(-1) ?? "";
  const next = [...right.slice(0, 2)][0] ?? "";
  switch (token.replace("\x1bO", "\x1b[")) {
    case "\x7f":
    case "\b":
      return { raw, left: left.slice(0, left.length - previous.length), right };
    case "\x1b[3~":
    case "\x04":
      return { raw, left, right: right.slice(next.length) };
    case "\x1b[D":
    case "\x02":
      return { raw, left: left.slice(0, left.length - previous.length), right: previous + right };
    case "\x1b[C":
    case "\x06":
      return { raw, left: left + next, right: right.slice(next.length) };
    case "\x1b[H":
    case "\x01":
      return { raw, left: "", right: left + right };
    case "\x1b[F":
    case "\x05":
      return { raw, left: left + right, right: "" };
    case "\x17":
      return { raw, left: left.replace(/\S*\s*$/, ""), right };
    case "\x15":
      return { raw, left: "", right };
    case "\x0b":
      return { raw, left, right: "" };
    case "\x03":
      return { raw, left: "", right: "" };
    default:
      return token < " " && token !== "\t" ? line : insert(line, token);
  }
}

function insert({ raw, left, right }: TypedLine, text: string): TypedLine {
  return { raw: raw + text, left: left + text, right };
}
