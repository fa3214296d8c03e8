import type { Change, Pending, SavedLoop } from "../loops/saved-loop.ts";
import { eventOf, triggerInWords } from "../loops/trigger.ts";
import { describeExit, plural } from "../state/describe.ts";
import { excerptOf, SOURCE_BYTES } from "../wakes/excerpt.ts";
import type { Output, Section } from "../wakes/section.ts";
import { type OptionalParagraphs, sectionOf } from "./message.ts";
import { promptLine } from "./prompts.ts";

const READ_ONLY = "This wake is read-only: until you end your turn you have no bash, only reading and listing tools.";
const UNBLOCKED = "You had paused this goal, and it has been resumed. What blocked you may be gone, so try again.";

export function loopFire(loop: SavedLoop, pending: Pending, isLast: boolean): Section {
  const isGoal = loop.trigger.kind === "dynamic";
  const number = `${isGoal ? "iteration" : "fire"} ${loop.fireCount + 1}${loop.maxFires ? ` of ${loop.maxFires}` : ""}`;
  const paragraphs = [
    promptLine(isGoal ? "Goal" : "Prompt", loop.promptBy, loop.prompt),
    loop.promptFile && `The prompt starts with a skill or template. Read ${loop.promptFile} and follow it.`,
    loop.state !== undefined && `Saved state: ${loop.state}`,
    pending.wasUnblocked && UNBLOCKED,
    pending.ticks > 1 && `This one wake stands for ${pending.ticks} ticks: ${pending.ticks - 1} were missed.`,
    ...findings(loop, pending),
    loop.readOnly && READ_ONLY,
    isLast ? "This is the last wake of this loop." : isGoal && askForUpdate(loop),
  ];
  const title = `Loop #${loop.id} (${isGoal ? "goal" : triggerInWords(loop.trigger)}): ${number}`;
  return sectionOf(title, paragraphs, [loop.prompt]);
}

export function loopReminder(loop: SavedLoop): Section {
  return sectionOf(`Loop #${loop.id}: a reminder to say how the goal stands`, [
    `You ended your turn without LoopUpdate. ${askForUpdate(loop)} Otherwise the loop will be paused.`,
    loop.readOnly && READ_ONLY,
  ]);
}

export function loopExpiry(loop: SavedLoop, pending: Pending): Section {
  const paragraphs = [
    "It will not fire again. Create it anew if it is still needed.",
    promptLine("Its prompt was", loop.promptBy, loop.prompt),
    loop.state !== undefined && `Saved state: ${loop.state}`,
    pending.ticks > 0 && `It missed ${plural(pending.ticks, "tick")} before it expired.`,
    ...findings(loop, pending),
    loop.readOnly && READ_ONLY,
  ];
  const title = `Loop #${loop.id} (${triggerInWords(loop.trigger)}): expired after seven days`;
  return sectionOf(title, paragraphs, [loop.prompt]);
}

function askForUpdate({ id }: SavedLoop): string {
  return `Call LoopUpdate once with id "${id}" before you end your turn: "continue" with your state while work remains (add nextInterval, such as "5m", to wait before the next wake), "paused" if you are blocked, "completed" when the goal is met.`;
}

function findings(loop: SavedLoop, { events, payloads, checked }: Pending): OptionalParagraphs {
  const shown = payloads.filter((payload) => payload !== "");
  const room = checked && shown.length > 0 ? SOURCE_BYTES / 2 : SOURCE_BYTES;
  const fenced = (text: string, command: string, hasFailed: boolean): Output => ({
    text: excerptOf(text, room),
    kind: "lines",
    command,
    hasFailed,
  });
  // Which command has sent a payload is not known, but any script would have sent it like this.
  const emitCommand = `pi-monitors emit ${eventOf(loop.trigger)}`;
  const output = checked && outputToShow(checked);
  const leftOut = events > payloads.length ? ` (${plural(events - payloads.length, "payload")} left out)` : "";
  return [
    events > 0 && `Event ${eventOf(loop.trigger)} happened ${events === 1 ? "once" : `${events} times`}${leftOut}.`,
    shown.length > 0 && fenced(shown.join("\n"), emitCommand, false),
    checked && `Its check gave ${checked.result}${checked.output ? "" : ", no output"}.`,
    checked?.change && changeInWords(checked.change),
    output && {
      ...fenced(output, loop.check ?? "", checked.result !== describeExit({ code: 0 })),
      isDiff: checked.change?.kind === "diff",
    },
  ];
}

function outputToShow({ output, change }: NonNullable<Pending["checked"]>): string | undefined {
  if (change?.kind === "exit-only") return undefined;
  return change?.kind === "diff" ? change.diff : output;
}

function changeInWords(change: Change): string {
  switch (change.kind) {
    case "exit-only":
      return "Only the exit code changed. The output is the same as at its last wake.";
    case "no-earlier":
      return "The earlier output was not kept over a restart, so this is the new output and not a diff:";
    case "too-much":
      return "Too much changed for a diff, so this is the new output:";
    case "further-on":
      return `The output changed after line ${change.comparedLines}, and is too long to compare beyond it. This is the new output:`;
    case "diff": {
      const limit = change.comparedLines
        ? `Only the first ${change.comparedLines} lines could be compared, and later ones may differ too. `
        : "";
      return `${limit}Diff against the output of its last wake (${plural(change.added, "line")} added, ${change.removed} removed; other lines are left out):`;
    }
  }
}
