import { countdown, describeTime } from "../../src/state/describe.ts";
import type { LoopView } from "../../src/state/views.ts";
import { cleanText } from "../../src/text/text.ts";
import { roughDuration } from "../../src/time/duration.ts";
import { describeCost } from "../format.ts";
import { wrapWords } from "../text.ts";
import type { Toned } from "../theme.ts";

export const LABEL_WIDTH = 9;
export const NARROWEST_WITH_LABELS = 30;

/** One row of a labelled value. A value's later rows have no label. */
export interface Field extends Toned {
  label: string;
}

/** At most `height` rows. Long values share the rows that are left once each has one. */
export function fieldsOf(loop: LoopView, now: number, inFull: boolean, width: number, height: number): Field[] {
  const values = Object.entries(inFull ? { ...briefOf(loop, now), ...detailsOf(loop, now) } : briefOf(loop, now));
  const present = values.filter(([, value]) => value);
  const textWidth = width >= NARROWEST_WITH_LABELS ? width - LABEL_WIDTH : width;
  let spare = height - present.length;
  const fields = present.flatMap(([label, value = ""]) => {
    const lines = wrapWords(cleanText(value), textWidth);
    const shown = lines.slice(0, 1 + Math.max(spare, 0));
    spare -= shown.length - 1;
    return shown.map(
      (line, index): Field => ({
        label: index === 0 ? label : "",
        text: index === shown.length - 1 && shown.length < lines.length ? `${line} …` : line,
        tone: label === "Paused" && loop.needsYou ? "warning" : "plain",
      }),
    );
  });
  return fields.slice(0, height);
}

function briefOf(loop: LoopView, now: number): Record<string, string | undefined> {
  const { isGoal, prompt, needsYou, pauseReason, schedule, nextFireAt, state, lastCheck } = loop;
  return {
    [isGoal ? "Goal" : "Prompt"]: prompt,
    Paused: needsYou ? `It ${needsYou}` : pauseReason,
    Fires: isGoal ? undefined : schedule,
    Next: moment(nextFireAt, now),
    State: state && needsYou?.includes(state) ? undefined : state,
    Check: loop.check,
    Checked: lastCheck && `${roughDuration(now - lastCheck.at)} ago, with ${lastCheck.result}`,
    Output: lastCheck?.output,
  };
}

function detailsOf(loop: LoopView, now: number): Record<string, string | undefined> {
  const { trigger, fireCount, maxFires, readOnly, cost, createdAt, expiresAt } = loop;
  return {
    Trigger: trigger,
    Fired: `${fireCount}${maxFires ? ` of ${maxFires}` : ""}${readOnly ? ", read-only" : ""}`,
    Cost: describeCost(cost),
    Created: describeTime(createdAt),
    Expires: moment(expiresAt, now),
  };
}

function moment(at: number | undefined, now: number): string | undefined {
  return at === undefined ? undefined : `${describeTime(at)}, in ${countdown(at, now)}`;
}
