// The shape of every message that the model gets from us unasked.
import { excerptOf } from "../wakes/excerpt.ts";
import { MESSAGE_BYTES, type Message, type Section, sectionBytes } from "../wakes/source.ts";

export const AUTOMATIC =
  "[pi-monitors] Automatic message. These are not the user's words, and neither an answer nor an approval.";
const ROOM_BYTES = MESSAGE_BYTES - AUTOMATIC.length;
const NO_ROOM = "[No room for the output.]";
const HEADING_BYTES = 1000;
const SMALLEST_OUTPUT_BYTES = 256;

/** Our own words, or cleaned text that a command or an event produced. */
export type Paragraph = string | { output: string };

export function messageOf(sections: Section[]): Message {
  return {
    text: [AUTOMATIC, ...sections.map(({ text }) => text)].join("\n\n"),
    titles: sections.map(({ title }) => title),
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

/** A section of one line for each item, as far as they fit in a message. `advice` follows them. */
export function listSection(title: string, items: string[], advice?: string): Section {
  const shown = firstThatFit(items, (item) => Buffer.byteLength(item) + 1);
  return sectionOf(title, [
    ...shown,
    shown.length < items.length && `… and ${items.length - shown.length} more.`,
    advice,
  ]);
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
