// What a source hands to the inbox, and the one message that the agent gets.

export interface WakeSource {
  /** `Monitor #1 (npm test)`. */
  readonly label: string;
  /** May be delivered during a run. */
  readonly urgent?: boolean;
  /** Shares its message with no other source. */
  readonly alone?: boolean;
  /** What it has to say now, if anything. It keeps that until `delivered` is called. */
  draft(): Draft | undefined;
}

export interface Draft extends RunRules {
  title: string;
  paragraphs: Paragraph[];
  fire?: Fire;
  /** Pi has recorded the message. */
  delivered(): void;
  /** The run that dealt with the message is over. A provider error does not count. */
  answered?(outcome: "completed" | "aborted"): void;
  /** The message could not be sent under its rules. */
  withheld?(reason: string): void;
}

/** Our own words, or cleaned text that a command or an event produced. */
export type Paragraph = string | { output: string };

export interface RunRules {
  /** Present for a read-only wake, with the one loop that it may update. */
  readOnly?: { updatableLoopId?: string };
  /** The run must fire no loop on Pi's lifecycle, which would feed itself. */
  fromLifecycle?: boolean;
}

export interface Digest extends RunRules {
  id: string;
  text: string;
  titles: string[];
  fires?: Fire[];
}

/** Which wake of which loop a message holds. With this, a new engine can tell what a killed one had sent. */
export interface Fire {
  loopId: string;
  number: number;
}

export const AUTOMATIC =
  "[pi-monitors] Automatic message. These are not the user's words, and neither an answer nor an approval.";

export function digestText(drafts: Pick<Draft, "title" | "paragraphs">[]): string {
  return [AUTOMATIC, ...drafts.map(({ title, paragraphs }) => textOf([`## ${title}`, ...paragraphs]))].join("\n\n");
}

export function textOf(paragraphs: Paragraph[]): string {
  return paragraphs.map((each) => (typeof each === "string" ? each : fence(each.output))).join("\n");
}

export function outputBytes({ paragraphs }: Draft): number {
  return paragraphs.reduce((sum, each) => sum + (typeof each === "string" ? 0 : Buffer.byteLength(each.output)), 0);
}

/** Output cannot close the fence, since whatever resembles the tag inside it is broken with a backslash. */
function fence(output: string): string {
  const inert = output.replace(/<(?=[\s/\p{Cf}]{0,16}untrusted)/giu, "<\\");
  return `<untrusted-output>\n${inert}\n</untrusted-output>`;
}
