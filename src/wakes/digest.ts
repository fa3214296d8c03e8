// What a source hands to the inbox, and the one message that the agent gets.
import { Excerpt } from "./excerpt.ts";

export interface WakeSource {
  /** `Monitor #1 (npm test)`. */
  readonly label: string;
  /** May be delivered during a run. */
  readonly urgent?: boolean;
  /** Shares its message with no other source. */
  readonly alone?: boolean;
  /** It was made in a wake's run, so the agent may be waking itself with it. */
  readonly isSelfMade?: boolean;
  /** What it has to say now, if anything. It keeps that until `delivered` is called. */
  draft(): Draft | undefined;
}

/** A part of a message, under its own heading. */
export interface Section {
  title: string;
  paragraphs: Paragraph[];
}

export interface Draft extends Section, RunRules {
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
  /** In a revision: the places, in the first version, of the parts whose sources have been stopped since. */
  withdrawn?: number[];
}

/** Which wake of which loop a message holds. With this, a new engine can tell what a killed one had sent. */
export interface Fire {
  loopId: string;
  number: number;
}

export const AUTOMATIC =
  "[pi-monitors] Automatic message. These are not the user's words, and neither an answer nor an approval.";

/** No message is larger than this, unless the prompts of one source are. */
export const MESSAGE_BYTES = 24_000;
const OMISSION_BYTES = 100;
const SMALLEST_OUTPUT_BYTES = 256;

export function digestText(sections: Section[]): string {
  return [AUTOMATIC, ...sections.map(sectionText)].join("\n\n");
}

/** What a section adds to a message. */
export function sectionBytes(section: Section): number {
  return Buffer.byteLength(`\n\n${sectionText(section)}`);
}

/** A section whose prompts leave too little room for its output gives up output. Prompts are never cut. */
export function fitAlone<Fitted extends Section>(section: Fitted): Fitted {
  const excess = AUTOMATIC.length + sectionBytes(section) - MESSAGE_BYTES;
  const outputs = section.paragraphs.filter((each) => typeof each !== "string").length;
  const room = Math.floor((outputBytes(section) - excess) / outputs);
  if (excess <= 0 || !(room >= SMALLEST_OUTPUT_BYTES)) return section;
  const paragraphs = section.paragraphs.map((each) =>
    typeof each === "string" ? each : { output: Excerpt.of(`${each.output}\n`).render(room) },
  );
  return { ...section, paragraphs };
}

/** The first lines of a list that fit in a message of their own, and a count of the others. */
export function fitList(lines: string[], room = MESSAGE_BYTES - 1000): string[] {
  let left = room - OMISSION_BYTES;
  const tooLate = lines.findIndex((line) => {
    left -= Buffer.byteLength(line) + 1;
    return left < 0;
  });
  return tooLate < 0 ? lines : [...lines.slice(0, tooLate), `… and ${lines.length - tooLate} more.`];
}

function sectionText({ title, paragraphs }: Section): string {
  return textOf([`## ${title}`, ...paragraphs]);
}

export function textOf(paragraphs: Paragraph[]): string {
  return paragraphs.map((each) => (typeof each === "string" ? each : fence(each.output))).join("\n");
}

export function outputBytes({ paragraphs }: Section): number {
  return paragraphs.reduce((sum, each) => sum + (typeof each === "string" ? 0 : Buffer.byteLength(each.output)), 0);
}

/** Output cannot close the fence, since whatever resembles the tag inside it is broken with a backslash. */
function fence(output: string): string {
  const inert = output.replace(/<(?=[\s/\p{Cf}]{0,16}untrusted)/giu, "<\\");
  return `<untrusted-output>\n${inert}\n</untrusted-output>`;
}
