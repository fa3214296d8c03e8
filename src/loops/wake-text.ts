import { plural } from "../store/describe.ts";
import type { Draft, Paragraph } from "../wakes/digest.ts";
import { Excerpt, SOURCE_BYTES } from "../wakes/excerpt.ts";
import type { Pending, SavedLoop } from "./saved-loop.ts";
import { eventOf, triggerInWords } from "./trigger.ts";

type Text = Pick<Draft, "title" | "paragraphs">;

const READ_ONLY =
  "This wake is read-only: observe and report. Only reading and listing tools work until you end your turn.";

export function fireText(loop: SavedLoop, pending: Pending, isLast: boolean): Text {
  const isGoal = loop.trigger.kind === "dynamic";
  const number = `${isGoal ? "iteration" : "fire"} ${loop.fireCount + 1}${loop.maxFires ? ` of ${loop.maxFires}` : ""}`;
  return {
    title: `Loop #${loop.id} (${triggerInWords(loop.trigger)}): ${number}`,
    paragraphs: present([
      `${isGoal ? "Goal" : "Prompt"}: ${loop.prompt}`,
      loop.promptFile && `The prompt starts with a skill or template. Read ${loop.promptFile} and follow it.`,
      loop.state !== undefined && `Saved state: ${loop.state}`,
      pending.ticks > 1 && `This one wake stands for ${pending.ticks} ticks: ${pending.ticks - 1} were missed.`,
      ...findings(loop, pending),
      loop.readOnly && READ_ONLY,
      isLast ? "This is the last wake of this loop." : isGoal && askForUpdate(loop),
    ]),
  };
}

export function reminderText(loop: SavedLoop): Text {
  return {
    title: `Loop #${loop.id}: you ended your turn without LoopUpdate`,
    paragraphs: present([`${askForUpdate(loop)} Otherwise the loop will be paused.`, loop.readOnly && READ_ONLY]),
  };
}

export function expiryText(loop: SavedLoop, pending: Pending): Text {
  return {
    title: `Loop #${loop.id} (${triggerInWords(loop.trigger)}): expired after seven days`,
    paragraphs: present([
      `It will not fire again. Create it anew if it is still needed. Its prompt was: ${loop.prompt}`,
      loop.state !== undefined && `Saved state: ${loop.state}`,
      pending.ticks > 0 && `It missed ${plural(pending.ticks, "tick")} before it expired.`,
      ...findings(loop, pending),
      loop.readOnly && READ_ONLY,
    ]),
  };
}

function askForUpdate({ id }: SavedLoop): string {
  return `Call LoopUpdate once with id "${id}" before you end your turn: "continue" with your state while work remains (add nextInterval, such as "5m", to wait before the next wake), "paused" if you are blocked, "completed" when the goal is met.`;
}

function findings(loop: SavedLoop, { events, payloads, checked }: Pending): Paragraph[] {
  const shown = payloads.filter((payload) => payload !== "");
  const room = checked && shown.length > 0 ? SOURCE_BYTES / 2 : SOURCE_BYTES;
  const fenced = (text: string): Paragraph => ({ output: Excerpt.of(`${text}\n`).render(room) });
  const leftOut = events > payloads.length ? ` (${plural(events - payloads.length, "payload")} left out)` : "";
  return present([
    events > 0 && `Event ${eventOf(loop.trigger)} happened ${events === 1 ? "once" : `${events} times`}${leftOut}.`,
    shown.length > 0 && fenced(shown.join("\n")),
    checked && `Its check gave ${checked.result}${checked.output ? "" : ", no output"}.`,
    checked?.output && fenced(checked.output),
  ]);
}

function present(paragraphs: (Paragraph | false | undefined)[]): Paragraph[] {
  return paragraphs.filter((paragraph): paragraph is Paragraph => Boolean(paragraph));
}
