// A hook knows a private key by its BEGIN and END lines, and a tail or a search may have left those out.

const BEGIN = /-----BEGIN ([A-Z0-9 ]+)-----/;
const END = /-----END ([A-Z0-9 ]+)-----/;
const BASE64_LINE = /^\s*[A-Za-z0-9+/]+={0,2}$/;
/** PEM wraps at 64 characters, OpenSSH at 70, and MIME at 76. */
const FULL_LINE_LENGTHS = [64, 70, 76];
const COMMON_LABELS = ["PRIVATE KEY", "RSA PRIVATE KEY"];

/** The lines that look like part of a key, but that do not stand between a BEGIN line and an END line. */
export function strayKeyLines(lines: string[]): string[] {
  const stray: string[] = [];
  let sinceBegin: string[] | undefined;
  for (const [index, line] of lines.entries()) {
    if (BEGIN.test(line)) {
      stray.push(...(sinceBegin ?? []));
      sinceBegin = [];
    } else if (END.test(line)) {
      sinceBegin = undefined;
    } else if (isKeyLine(line, lines[index + 1] ?? "")) {
      (sinceBegin ?? stray).push(line);
    }
  }
  return [...stray, ...(sinceBegin ?? [])];
}

/** The lines as whole keys: once under each label that `text` mentions, and under the common ones. */
export function asWholeKeys(keyLines: string[], text: string): string {
  const mentioned = [BEGIN, END].flatMap((marker) => marker.exec(text)?.[1] ?? []);
  const labels = [...new Set([...mentioned, ...COMMON_LABELS])];
  return labels.flatMap((label) => [`-----BEGIN ${label}-----`, ...keyLines, `-----END ${label}-----`]).join("\n");
}

/** A key's last line is shorter than the others. A hash in hexadecimal has letters of only one case. */
function isKeyLine(line: string, nextLine: string): boolean {
  if (!BASE64_LINE.test(line)) return false;
  if (END.test(nextLine)) return true;
  return FULL_LINE_LENGTHS.includes(line.trim().length) && /[a-z]/.test(line) && /[A-Z]/.test(line);
}
