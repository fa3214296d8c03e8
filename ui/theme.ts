import stripAnsi from "strip-ansi";

type Paint = (text: string) => string;

const TONES = ["plain", "bold", "accent", "success", "warning", "error", "alert", "muted", "border"] as const;

/** `alert` is for "needs you", which has to stand out from all else. */
export type Tone = (typeof TONES)[number];

export interface Toned {
  text: string;
  tone: Tone;
}

export interface Theme extends Record<Tone, Paint> {
  /** Paints a part of the selected row, which may hold other colours. */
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
  alert: style("1;7", "22;27"),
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
  alert: style("30;43", "39;49"),
  muted: style("90", "39"),
  border: style("90", "39"),
  selected: (text) => style("97;44", "39;49")(stripAnsi(text)),
};

export function unlessNoColor(theme: Theme): Theme {
  return process.env.NO_COLOR ? colorless : theme;
}

/** The same tones, on the selected row. */
export function whenSelected(theme: Theme): Theme {
  const tones = TONES.map((tone) => [tone, (text: string) => theme.selected(theme[tone](text))]);
  return { ...theme, ...Object.fromEntries(tones) };
}
