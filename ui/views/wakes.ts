import { countdown, describeBytes, describeHold } from "../../src/state/describe.ts";
import type { PendingWake, WakesView } from "../../src/state/views.ts";
import { oneLine } from "../../src/text/text.ts";
import { roughDuration } from "../../src/time/duration.ts";
import { fit, wrapWords } from "../text.ts";
import type { Theme } from "../theme.ts";
import { compact, timeOfDay } from "./format.ts";

const COST_WIDTH = 22;

/** The answer to "why has the agent not been told?", and what it has been told. */
export function wakesLines(
  { hold, pending, delivered }: WakesView,
  now: number,
  width: number,
  theme: Theme,
): string[] {
  const isWide = width >= 70;
  const held = hold ? wrapWords(`All wakes are held: ${describeHold(hold, now)}.`, width).map(theme.warning) : [];
  const waiting = pending.flatMap((wake) => {
    const why = theme.warning(reasonOf(wake, now));
    const age = theme.muted(fit(roughDuration(now - wake.since), 8, "right"));
    return isWide
      ? [`${age}  ${fit(wake.source, Math.min(44, Math.floor(width * 0.4)))}  ${why}`]
      : [wake.source, `  ${why}`];
  });
  const sent = delivered.flatMap(({ at, titles, bytes, tokens }) =>
    titles.map((title, index) => {
      const time = theme.muted(index === 0 ? timeOfDay(at) : " ".repeat(8));
      const cost =
        index === 0
          ? [describeBytes(bytes), tokens > 0 && `${compact(tokens)} tokens`].filter(Boolean).join(" · ")
          : "";
      const text = oneLine(title, 400);
      return isWide
        ? `${time}  ${fit(text, width - 10 - COST_WIDTH)}${theme.muted(fit(cost, COST_WIDTH, "right"))}`
        : `${time} ${text}`;
    }),
  );
  return [
    ...held,
    theme.bold("Pending"),
    ...(waiting.length > 0 ? waiting : [theme.muted("Nothing is waiting.")]),
    "",
    theme.bold("Delivered"),
    ...(sent.length > 0 ? sent : [theme.muted("Nothing yet.")]),
  ];
}

function reasonOf({ waitsFor, until }: PendingWake, now: number): string {
  const wait = countdown(until ?? now, now);
  return {
    hold: "held, as are all wakes",
    agent: "the agent is busy; it goes when Pi is idle",
    pacing: `paced, as its source is busy; goes in ${wait}`,
    reserve: `reserve used up; goes in ${wait}, or after your next prompt`,
    receipt: "being delivered",
  }[waitsFor];
}
