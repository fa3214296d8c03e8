import { Cron } from "croner";
import cronstrue from "cronstrue";
import { describeTime } from "../state/describe.ts";
import { oneLine } from "../text/text.ts";
import { exactDuration } from "../time/duration.ts";
import type { Schedule, Trigger } from "./saved-loop.ts";

const MOST_COUNTED_TICKS = 20_000;
const CACHED_CRONS = 500;

const crons = new Map<string, Cron>();

export function scheduleOf(trigger: Trigger): Schedule | undefined {
  if (trigger.kind === "hybrid") return trigger.schedule;
  return trigger.kind === "interval" || trigger.kind === "cron" || trigger.kind === "once" ? trigger : undefined;
}

export function eventOf(trigger: Trigger): string | undefined {
  return "event" in trigger ? trigger.event : undefined;
}

/** The first tick of a schedule that starts at `now`. Throws on a cron expression that is not one. */
export function firstTick(schedule: Schedule, now: number): number | undefined {
  if (schedule.kind === "once") return schedule.at;
  if (schedule.kind === "interval") return now + schedule.everyMs;
  if (crons.size >= CACHED_CRONS) crons.clear();
  const cron = crons.get(schedule.cron) ?? new Cron(schedule.cron, { mode: "5-part" });
  crons.set(schedule.cron, cron);
  return cron.nextRun(new Date(now))?.getTime();
}

/** How many ticks lie from the one at `due` up to `now`, and when the next one is. */
export function ticksUpTo(schedule: Schedule, due: number, now: number): { ticks: number; next: number | undefined } {
  if (schedule.kind === "once") return { ticks: 1, next: undefined };
  if (schedule.kind === "interval") {
    const ticks = Math.floor((now - due) / schedule.everyMs) + 1;
    return { ticks, next: due + ticks * schedule.everyMs };
  }
  let ticks = 1;
  let next = firstTick(schedule, due);
  for (; next !== undefined && next <= now; ticks++)
    next = firstTick(schedule, ticks < MOST_COUNTED_TICKS ? next : now);
  return { ticks, next };
}

/** The trigger as it could be typed. */
export function triggerText(trigger: Trigger): string {
  switch (trigger.kind) {
    case "interval":
      return exactDuration(trigger.everyMs);
    case "cron":
      return trigger.cron;
    case "once":
      return new Date(trigger.at).toISOString();
    case "event":
      return trigger.event;
    case "hybrid":
      return `cron:${triggerText(trigger.schedule)} event:${trigger.event}`;
    case "dynamic":
      return "idle";
  }
}

export function triggerInWords(trigger: Trigger): string {
  switch (trigger.kind) {
    case "interval":
      return `every ${exactDuration(trigger.everyMs)}`;
    case "cron":
      return cronstrue
        .toString(trigger.cron, {
          use24HourTimeFormat: true,
          verbose: /^(?:@daily|[\d,]+ [\d,]+ \* \* \*)$/.test(trigger.cron),
          throwExceptionOnParseError: false,
        })
        .replace(/^An error occurred.*/, `by cron ${trigger.cron}`)
        .replace(/^./, (first) => first.toLowerCase());
    case "once":
      return `once, on ${describeTime(trigger.at)}`;
    case "event":
      return `on ${oneLine(trigger.event)}`;
    case "hybrid":
      return `${triggerInWords(trigger.schedule)} or on ${oneLine(trigger.event)}, ${exactDuration(trigger.debounceMs)} apart at least`;
    case "dynamic":
      return "until its goal is met";
  }
}
