import stripAnsi from "strip-ansi";

type Paint = (text: string) => string;
export type Tone = "accent" | "success" | "warning" | "error" | "muted" | "border" | "plain";

export interface Theme extends Record<Tone, Paint> {
  bold: Paint;
  /** Paints a whole row, which may hold other colours. */
  selected: Paint;
}

export const STYLE_CODES = /\x1b\[[\d;:]*m/g;

/** Text at the even places, and style codes at the odd ones. */
export function splitAtStyles(text: string): string[] {
  return text.split(new RegExp(`(${STYLE_CODES.source})`));
}

const plain: Paint = (text) => text;
const style =
  (on: string, off: string): Paint =>
  (text) =>
    `\x1b[${on}m${text}\x1b[${off}m`;
const bold = style("1", "22");

const colorless: Theme = {
  plain,
  bold,
  accent: plain,
  success: plain,
  warning: plain,
  error: plain,
  muted: plain,
  border: plain,
  selected: style("7", "27"),
};

/** Only the sixteen colours that the user's terminal defines, so it suits a dark and a light one alike. */
export const terminalTheme: Theme = {
  plain,
  bold,
  accent: style("36", "39"),
  success: style("32", "39"),
  warning: style("33", "39"),
  error: style("31", "39"),
  muted: style("90", "39"),
  border: style("90", "39"),
  selected: (text) => style("97;44", "39;49")(stripAnsi(text)),
};

export function unlessNoColor(theme: Theme): Theme {
  return process.env.NO_COLOR ? colorless : theme;
}
