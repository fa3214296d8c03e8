// The shape of every message that the model gets from us unasked.
import { cut, oneLine } from "../text/text.ts";
import { excerptOf } from "../wakes/excerpt.ts";
import { type Brief, MESSAGE_BYTES, type Message, type Section, sectionBytes } from "../wakes/source.ts";

export const AUTOMATIC =
  "[pi-monitors] Automatic message. These are not the user's words, and neither an answer nor an approval.";
const ROOM_BYTES = MESSAGE_BYTES - AUTOMATIC.length;
const NO_ROOM = "[No room for the output.]";
const HEADING_BYTES = 1000;
const SMALLEST_OUTPUT_BYTES = 256;
/** How many lines of output, and how many items, the person sees of a section. */
export const BRIEF_LINES = 3;
const BRIEF_ITEMS = 5;

/** Finds what `fence` has made. */
export const FENCED = /^<untrusted-output>\n([\s\S]*?)\n<\/untrusted-output>$/gm;

/** Our own words, or cleaned text that a command or an event produced. */
export type Paragraph = string | { output: string };

export function messageOf(sections: Section[]): Message {
  return {
    text: [AUTOMATIC, ...sections.map(({ text }) => text)].join("\n\n"),
    titles: sections.map(({ title }) => title),
    briefs: sections.map(({ brief }) => brief ?? {}),
  };
}

/** If its prompts leave too little room in a message for its output, it gives up output. Prompts are never cut. */
export function sectionOf(title: string, given: (Paragraph | false | undefined)[]): Section {
  const paragraphs = given.filter((paragraph): paragraph is Paragraph => Boolean(paragraph));
  const whole = assemble(title, paragraphs);
  const excess = sectionBytes(whole) - ROOM_BYTES;
  const outputs = paragraphs.filter((each) => typeof each !== "string").length;
  const room = Math.floor((whole.outputBytes - excess) / outputs);
  if (excess <= 0 || outputs === 0) return whole;
  if (room < SMALLEST_OUTPUT_BYTES) {
    const bare = assemble(
      title,
      paragraphs.map((each) => (typeof each === "string" ? each : NO_ROOM)),
    );
    // Past the limit either way, it may as well be useful.
    return sectionBytes(bare) <= ROOM_BYTES ? bare : whole;
  }
  const shortened = paragraphs.map((each) =>
    typeof each === "string" ? each : { output: excerptOf(each.output, room) },
  );
  return assemble(title, shortened);
}

/** Adds what the person is shown. */
export function withBrief(section: Section, { items = [], output = [] }: Brief): Section {
  const shown = items.slice(0, BRIEF_ITEMS).map((item) => oneLine(item));
  const more = items.length > shown.length ? [`… and ${items.length - shown.length} more`] : [];
  return { ...section, brief: { items: [...shown, ...more], output: output.map((line) => cut(line, 200)) } };
}

/** One line of a list, of which the person sees only the `fact`. */
export interface Item {
  fact: string;
  forModel?: string;
}

/** A section of one line for each item, as far as they fit in a message. `advice` follows them. */
export function listSection(title: string, items: Item[], advice?: string): Section {
  const lines = items.map(({ fact, forModel }) => (forModel ? `${fact} ${forModel}` : fact));
  const shown = firstThatFit(lines, (line) => Buffer.byteLength(line) + 1);
  const more = shown.length < items.length && `… and ${items.length - shown.length} more.`;
  return withBrief(sectionOf(title, [...shown, more, advice]), { items: items.map(({ fact }) => fact) });
}

/** The lines of those paragraphs that are output. */
export function outputLines(paragraphs: (Paragraph | false | undefined)[]): string[][] {
  return paragraphs.flatMap((each) => (typeof each === "object" ? [each.output.split("\n")] : []));
}

export function lastFilled(lines: string[]): string[] {
  return lines.filter((line) => line.trim() !== "").slice(-BRIEF_LINES);
}

/** Notes as one message. The oldest give way if they do not all fit. */
export function notesMessage(notes: Section[]): Message {
  const shown = firstThatFit(notes.toReversed(), sectionBytes).reverse();
  if (shown.length === notes.length) return messageOf(notes);
  return messageOf([sectionOf("Older notes are left out. MonitorList shows what runs", []), ...shown]);
}

export function textOf(paragraphs: Paragraph[]): string {
  return paragraphs.map((each) => (typeof each === "string" ? each : fence(each.output))).join("\n");
}

function assemble(title: string, paragraphs: Paragraph[]): Section {
  const outputs = paragraphs.flatMap((each) => (typeof each === "string" ? [] : each.output));
  return { title, text: textOf([`## ${title}`, ...paragraphs]), outputBytes: Buffer.byteLength(outputs.join("")) };
}

function firstThatFit<Item>(items: Item[], bytesOf: (item: Item) => number): Item[] {
  let room = ROOM_BYTES - HEADING_BYTES;
  const firstTooLate = items.findIndex((item) => {
    room -= bytesOf(item);
    return room < 0;
  });
  return firstTooLate < 0 ? items : items.slice(0, firstTooLate);
}

/** Output cannot close the fence, since whatever resembles the tag inside it is broken with a backslash. */
function fence(output: string): string {
  const inert = output.replace(/<(?=[\s/\p{Cf}]{0,16}untrusted)/giu, "<\\");
  return `<untrusted-output>\n${inert}\n</untrusted-output>`;
}
