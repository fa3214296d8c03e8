// Strings made fit to show, and cut to size.
import { characterStart, clean } from "./clean.ts";

export function cleanText(text: string): string {
  return clean(Buffer.from(text));
}

/** Text cleaned onto one line of at most `maxLength` characters. */
export function oneLine(text: string, maxLength = 200): string {
  const head = cleanText(text.trimStart().slice(0, maxLength * 8));
  return cut(head.trim().replace(/\s*\n\s*/g, " ⏎ "), maxLength);
}

/** Text that a person is asked to approve. Cleaning could hide a part of it, so here every control is spelled out. */
export function visible(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (each) =>
    each === "\n" ? "\\n" : `\\u{${each.codePointAt(0)?.toString(16)}}`,
  );
}

/** Cuts to `maxLength` UTF-16 units, the ellipsis included, between characters. */
export function cut(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Cuts to `maxBytes` of UTF-8, the ellipsis included, between characters. */
export function cutBytes(text: string, maxBytes: number): string {
  if (text.length * 3 <= maxBytes) return text;
  const bytes = Buffer.from(text.slice(0, maxBytes + 1));
  if (bytes.length <= maxBytes) return text;
  return `${bytes.toString("utf8", 0, characterStart(bytes, Math.max(maxBytes - 3, 0)))}…`;
}

/** For a part of a long text that is to be kept: a slice would keep the whole alive. */
export function copyOf(text: string): string {
  return Buffer.from(text).toString();
}
