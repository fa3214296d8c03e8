import { describeTime } from "../state/describe.ts";

/** The user's request for a loop that `/loop` cannot read exactly. */
export function loopRequestText(phrase: string, now: number): string {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return [
    `Create this loop with LoopCreate: ${phrase}`,
    `I asked on ${describeTime(now)}, local time (${timeZone}). Put the timing in trigger, a limit in maxFires, and the task in prompt. If no schedule is meant, use trigger idle. If it is unclear or cannot be expressed exactly, ask me first.`,
  ].join("\n\n");
}
