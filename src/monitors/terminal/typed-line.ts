const TOKEN = /\x1b(?:\[[\d;]*[A-Z~]|O[A-Z])|./gsu;
const LONGEST_LINE = 16 * 1024;

/** What has been typed since the last Enter. */
export interface TypedLine {
  /** Every character, in the order of typing. */
  raw: string;
  /** The line as a shell's editor would have it: the parts before and after its cursor. */
  left: string;
  right: string;
}

export const NOTHING_TYPED: TypedLine = { raw: "", left: "", right: "" };

/** Types on. `forms` are what the guards must see: each line that this touches, as edited and as typed. */
export function typeOn(before: TypedLine, strokes: string[]): { line: TypedLine; forms: string[] } {
  const forms = new Set<string>();
  let line = before;
  const show = (): void => {
    for (const form of [line.raw, line.left + line.right]) if (form.trim() !== "") forms.add(form);
  };
  for (const token of strokes.flatMap((stroke) => stroke.match(TOKEN) ?? [])) {
    if (token === "\r" || token === "\n") show();
    line = token === "\r" || token === "\n" ? NOTHING_TYPED : edit(line, token);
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
    forms: [...forms],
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
      return token < " " && token !== "\t" ? line : { raw: raw + token, left: left + token, right };
  }
}
