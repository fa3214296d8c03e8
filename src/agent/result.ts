import type { Paragraph } from "../wakes/section.ts";
import { type OptionalParagraphs, paragraphsOf } from "./message.ts";

/** What a tool answers. */
export interface Result {
  paragraphs: Paragraph[];
  /** How things stand, for the person, who needs no advice. */
  summary: string[];
  /** Its output is that of several commands, so no few lines could stand for it. */
  hidesOutput?: boolean;
}

/** A result that begins with how things stand, which is all that the person is shown of our words. */
export function resultOf(state: string | string[], rest: OptionalParagraphs = []): Result {
  const summary = [state].flat();
  return { paragraphs: paragraphsOf([...summary, ...rest]), summary };
}
