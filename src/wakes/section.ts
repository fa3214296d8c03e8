// What the model is told, as data. A command's output stays apart from our own words until the message is written,
// so that other extensions' hooks can mask it first.

/** Our own words, or output. */
export type Paragraph = string | Output;

/** Cleaned text that a command or an event has produced. */
export interface Output {
  text: string;
  /**
   * - `errors`: picked from a run.
   * - `matches`: the lines that a monitor was listening for.
   * - `outcome`: a reported outcome that is news.
   * - `claims`: the progress and the outcome that a command has last reported.
   * - `lines`: any other output.
   */
  kind: "errors" | "matches" | "outcome" | "claims" | "lines";
  /** The command that has printed it. */
  command: string;
  hasFailed: boolean;
  /** Its lines begin with the marks of a diff, which the command has not printed. */
  isDiff?: boolean;
  /** One for each line of the text. A line that marks a gap or a restart has null. */
  lineNumbers?: (number | null)[];
}

/** One source's news. */
export interface Section {
  title: string;
  paragraphs: Paragraph[];
  /** What the person is shown under the title, besides a few lines of the output. */
  summary?: string[];
}

export function outputsIn(paragraphs: Paragraph[]): Output[] {
  return paragraphs.filter((paragraph) => typeof paragraph !== "string");
}

export function outputBytesIn(paragraphs: Paragraph[]): number {
  return outputsIn(paragraphs).reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
}

export function outputLinesIn(paragraphs: Paragraph[]): string[] {
  return outputsIn(paragraphs).flatMap(({ text }) => text.split("\n"));
}
