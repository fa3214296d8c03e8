// A first "]" belongs to its set, as it does everywhere but in JavaScript, whose "[^]*" stays what it is.
const SET = String.raw`\[\^\](?=[*+])|\[\^?\]?(?:\[:(?:\^?[a-z]+|[<>]):\]|\\.|[^\]\\])*\]`;
const ESCAPE = String.raw`\\Q.*?(?:\\E|$)|\\[pPux]\{[^}]*\}|\\[pP][A-Z]|\\x[\da-fA-F]{2}|\\u[\da-fA-F]{4}|\\0\d{0,2}|\\.`;
const OPENING = String.raw`\(\?P=\w+\)|\(\?P<|\(\?`;
const TOKEN = new RegExp(String.raw`${SET}|${ESCAPE}|${OPENING}|\{\d*,?\d*\}|.`, "gsu");

/** A pattern in parts, each an escape, a set, a count or a single character. Joined, they are the pattern again. */
export function tokensOf(pattern: string): string[] {
  return pattern.match(TOKEN) ?? [];
}

/** The expression that finds `text` as it is. */
export function literally(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
