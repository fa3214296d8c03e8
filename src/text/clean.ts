import { isAscii } from "node:buffer";

const BELL = 0x07;
const TAB = 0x09;
export const NEWLINE = 0x0a;
export const RETURN = 0x0d;
const ESCAPE = 0x1b;
const SPACE = 0x20;
const DELETE = 0x7f;
const TAB_STOP = 8;
const HEX = Buffer.from("0123456789abcdef");
/** `]` `P` `X` `^` `_` and `k` open a string: a title, a clipboard, an image. */
const STRING_OPENERS = new Set(Buffer.from("]PX^_k"));
/** Controls beyond ASCII, line separators, and the marks that reorder text. */
const WIDE_CONTROLS = /[\u0080-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff\ufff9-\ufffb]/g;

let scratch = Buffer.allocUnsafeSlow(64 * 1024);

/**
 * Output as it is safe to show: no escape sequences (but colours, if asked), the last state of a rewritten line,
 * spaces for tabs, other controls spelled out, and U+FFFD for invalid UTF-8. Every newline stays, and none is added.
 *
 * It is one pass over the bytes because every listened-to or searched byte comes through here.
 */
export function clean(input: Buffer, keepColors = false): string {
  const size = input.length;
  if (scratch.length < size * TAB_STOP) scratch = Buffer.allocUnsafeSlow(size * TAB_STOP);
  const out = scratch;
  const source = new DataView(input.buffer, input.byteOffset, size);
  const target = new DataView(out.buffer);
  let length = 0;
  let lineStart = 0;
  let lastTabStop = 0;
  let returned = false;
  let at = 0;
  while (at < size) {
    const byte = input[at++] as number;
    if (byte === NEWLINE) {
      out[length++] = NEWLINE;
      lineStart = lastTabStop = length;
      returned = false;
    } else if (byte === RETURN) {
      returned = true;
    } else if (byte === ESCAPE) {
      const start = at - 1;
      at = sequenceEnd(input, at);
      if (input[start + 1] !== 0x5b) continue;
      const command = input[at - 1];
      if (command === 0x47 && isFirstColumn(input, start, at)) returned = true;
      const isColor = keepColors && command === 0x6d && isPlainParameters(input, start, at);
      if (returned && (isColor ? rewritesLine(input, at) : command === 0x4b)) {
        length = lastTabStop = lineStart;
        returned = false;
      }
      if (isColor) length += input.copy(out, length, start, at);
    } else {
      if (returned) length = lastTabStop = lineStart;
      returned = false;
      if (byte === TAB) {
        const stop = length + TAB_STOP - (columnsOf(out, lastTabStop, length) % TAB_STOP);
        while (length < stop) out[length++] = SPACE;
        lastTabStop = length;
      } else if (byte < SPACE || byte === DELETE) {
        target.setUint32(length, 0x5c780000 | ((HEX[byte >> 4] as number) << 8) | (HEX[byte & 15] as number));
        length += 4;
      } else {
        out[length++] = byte;
        for (; at + 4 <= size; at += 4, length += 4) {
          const word = source.getInt32(at, true);
          if (holdsControl(word)) break;
          target.setInt32(length, word, true);
        }
      }
    }
  }
  if (isAscii(out.subarray(0, length))) return out.toString("latin1", 0, length);
  return out.toString("utf8", 0, length).replace(WIDE_CONTROLS, spellOut);
}

/** The start of the UTF-8 character that holds byte `at`. */
export function characterStart(bytes: Buffer, at: number): number {
  let start = at;
  while (start > 0 && at - start < 3 && ((bytes[start] ?? 0) & 0xc0) === 0x80) start--;
  return start;
}

/** Where the sequence ends whose ESC stood before `from`. None passes a newline, so none can hide later output. */
function sequenceEnd(input: Buffer, from: number): number {
  const size = input.length;
  const opener = input[from] ?? 0;
  let at = from;
  if (opener === 0x5b) {
    at++;
    while (at < size && (input[at] as number) >= SPACE && (input[at] as number) < 0x40) at++;
  } else if (STRING_OPENERS.has(opener)) {
    while (at < size && input[at] !== BELL && input[at] !== ESCAPE && input[at] !== NEWLINE) at++;
    return input[at] === BELL ? at + 1 : at;
  } else {
    while (at < size && (input[at] as number) >= SPACE && (input[at] as number) < 0x30) at++;
  }
  return at < size && (input[at] as number) >= 0x30 && (input[at] as number) < DELETE ? at + 1 : at;
}

/** `ESC [ G`, `ESC [ 0 G` and `ESC [ 1 G` are how Node's tools spell a carriage return. */
function isFirstColumn(input: Buffer, start: number, end: number): boolean {
  return end - start === 3 || (end - start === 4 && ((input[start + 2] as number) | 1) === 0x31);
}

/** With a private prefix, `ESC [ … m` changes the keyboard's mode and not a colour. */
function isPlainParameters(input: Buffer, start: number, end: number): boolean {
  return end - start < 64 && /^[\d;:]*$/.test(input.toString("latin1", start + 2, end - 1));
}

/** Whether text follows the sequences at `from`, so that a colour among them belongs to the line's next state. */
function rewritesLine(input: Buffer, from: number): boolean {
  let at = from;
  while (input[at] === ESCAPE) at = sequenceEnd(input, at + 1);
  return at < input.length && input[at] !== NEWLINE && input[at] !== RETURN;
}

/** Whether any of four bytes is below a space, or is DEL. */
function holdsControl(word: number): boolean {
  return (((word - 0x20202020) | 0 | ((word & 0x7f7f7f7f) + 0x01010101)) & ~word & 0x80808080) !== 0;
}

/** Columns by lead byte: exact for Latin, CJK and most emoji, which is all that a tab stop needs. */
function columnsOf(bytes: Buffer, from: number, to: number): number {
  let columns = 0;
  for (let at = from; at < to; at++) {
    const byte = bytes[at] as number;
    if (byte === ESCAPE) at = bytes.indexOf(0x6d, at);
    else if ((byte & 0xc0) !== 0x80) columns += byte >= 0xe3 && byte !== 0xee && byte !== 0xef ? 2 : 1;
  }
  return columns;
}

function spellOut(control: string): string {
  return control === "\ufeff" ? "" : `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
