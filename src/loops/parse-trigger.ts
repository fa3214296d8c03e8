import { messageOf, quote } from "../system/errors.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../time/duration.ts";
import { readDuration } from "../time/parse-duration.ts";
import { isLifecycleEvent, LIFECYCLE_EVENTS } from "./events.ts";
import { parseMoment } from "./parse-moment.ts";
import type { Schedule, Trigger } from "./saved-loop.ts";
import { addsToTrigger, isTimeAsName } from "./time-words.ts";
import { firstTick } from "./trigger.ts";

export type TriggerType = "cron" | "event" | "hybrid" | "idle";

export const DEFAULT_DEBOUNCE_MS = 30 * SECOND;

const SCHEDULE_FORMS =
  'Write an interval ("5m"), five cron fields ("0 9 * * 1-5"), "@daily", "in 20m", "at 15:30" or an ISO time.';
const STARTS_LIKE_TIME = /^(?:[\d*@]|[-+.]\d|(?:every|each|in|at)(?:[\s\d]|$)|cron:)/i;
const UNHEARD_LIFECYCLE = /^(?:(?:turn|agent|session|message)_(?:start|end|shutdown)|tool_(?:call|result))$/i;
const HYBRID = /^(?:cron: ?(?<a>.+?),? event: ?(?<b>.+)|event: ?(?<c>.+?),? cron: ?(?<d>.+))$/i;
const LONGEST_TRIGGER = 500;

/** The one reading of a trigger, for the tool and the command alike. Throws a refusal that names the cause. */
export function parseTrigger(given: string, now: number, type?: TriggerType): Trigger {
  const text = given.trim().replace(/\s+/g, " ");
  if (text === "" && type !== "idle") throw new Error(`trigger is missing. ${SCHEDULE_FORMS} Or name an event.`);
  if (text.length > LONGEST_TRIGGER)
    throw new Error(`trigger ${quote(text)} is over ${LONGEST_TRIGGER} characters long.`);
  const trigger = read(text || "idle", now, type === "event");
  const actual = typeOf(trigger);
  if (type === undefined || type === actual) return trigger;
  const hint = type === "hybrid" ? ' A hybrid is written "cron:5m event:build:done".' : "";
  throw new Error(
    `trigger ${quote(text)} is of type ${actual}, but triggerType is ${type}. Leave triggerType out.${hint}`,
  );
}

function read(text: string, now: number, isEvent: boolean): Trigger {
  if (/^idle$/i.test(text)) return { kind: "dynamic" };
  const { a, b, c, d } = HYBRID.exec(text)?.groups ?? {};
  const schedule = a ?? d;
  const event = b ?? c;
  if (schedule && event) {
    const ticks = parseSchedule(schedule, now);
    if (ticks.kind === "once")
      throw new Error(
        `trigger ${quote(text)} needs an interval or cron beside its event. For one time, make a loop of its own.`,
      );
    return { kind: "hybrid", schedule: ticks, event: parseEvent(event), debounceMs: DEFAULT_DEBOUNCE_MS };
  }
  const isNamedEvent = isEvent && /^\w+:[a-z]\S*$/i.test(text);
  if (!isNamedEvent && STARTS_LIKE_TIME.test(text)) return parseSchedule(text.replace(/^cron: ?/i, ""), now);
  const name = text.replace(/^event(?:: ?| )/i, "");
  if (name === text) refuseIfNoEvent(name);
  return { kind: "event", event: parseEvent(name) };
}

/** Any word can be an event's name, so a loop on one that was meant otherwise would wait for ever. */
function refuseIfNoEvent(name: string): void {
  const asEvent = name.includes(" ") ? "" : ` For an event of that name, write "event:${name}".`;
  if (isTimeAsName(name)) throw new Error(`trigger ${quote(name)} is not a schedule. ${SCHEDULE_FORMS}${asEvent}`);
  if (/^(?:goal|dynamic|none|event|hybrid)$/i.test(name)) {
    throw new Error(`trigger ${quote(name)} does not say when to fire. For a goal, write "idle".${asEvent}`);
  }
  if (/^[\w.-]+(?:\/[\w.-]+)+\.\w+$/.test(name)) {
    throw new Error(`trigger ${quote(name)} looks like a path. To watch it, write "file:${name}".${asEvent}`);
  }
}

function parseSchedule(text: string, now: number): Schedule {
  const at = parseMoment(text, now);
  if (at !== undefined) return { kind: "once", at };
  const span = text.replace(/^(?:every|each) ?/i, "");
  const everyMs = readDuration(span) ?? (span === text ? undefined : readDuration(`1 ${span}`));
  if (everyMs !== undefined) return interval(text, everyMs);
  if (/^[\d.]+$/.test(span)) {
    throw new Error(`trigger ${span} has no unit. Write "${span}s" for seconds, or "${span}m" for minutes.`);
  }
  const fields = text.split(" ");
  if (text.startsWith("@") || (fields.length === 5 && /^[\d*]/.test(text))) return cron(text.toLowerCase(), now);
  if (text.includes("*") || fields.every((field) => /^[\d,/-]+$/.test(field))) {
    throw new Error(
      `trigger ${quote(text)} has ${fields.length} fields, but cron has five: minute, hour, day, month and weekday.`,
    );
  }
  throw new Error(`trigger ${quote(text)} is not a schedule. ${SCHEDULE_FORMS}`);
}

/** Cron, where its ticks are exactly that far apart. */
function interval(text: string, everyMs: number): Schedule {
  if (everyMs < SECOND) throw new Error(`trigger ${quote(text)} is too short. An interval is 1s at least.`);
  const step = (unit: number): string => (everyMs === unit ? "*" : `*/${everyMs / unit}`);
  if (everyMs < HOUR && everyMs % MINUTE === 0 && HOUR % everyMs === 0)
    return { kind: "cron", cron: `${step(MINUTE)} * * * *` };
  if (everyMs === DAY) return { kind: "cron", cron: "0 0 * * *" };
  if (everyMs % HOUR === 0 && DAY % everyMs === 0) return { kind: "cron", cron: `0 ${step(HOUR)} * * *` };
  return { kind: "interval", everyMs };
}

function cron(expression: string, now: number): Schedule {
  const schedule = { kind: "cron", cron: expression } as const;
  let first: number | undefined;
  try {
    first = firstTick(schedule, now);
  } catch (error) {
    throw new Error(
      `trigger ${quote(expression)} is not valid cron: ${messageOf(error).replace(/^CronPattern: /, "")}. ${SCHEDULE_FORMS}`,
    );
  }
  if (first === undefined)
    throw new Error(`trigger ${quote(expression)} would never fire: no date fits it. Check its day and month.`);
  return schedule;
}

function parseEvent(name: string): string {
  const glob = /^file: ?(.*)$/i.exec(name)?.[1];
  if (glob === "") throw new Error('trigger "file:" needs a glob, such as "file:src/**/*.ts".');
  // A glob may hold spaces, so only the words after its last slash, dot or star can be something else.
  const lastWords = glob?.replace(/^(?:.*[/.*])?\S* ?/, "");
  if (lastWords && addsToTrigger(lastWords)) {
    throw new Error(
      `trigger ${quote(name)} has a time after its glob. To fire on either, write "cron:5m event:file:src/**". A limit goes in maxFires.`,
    );
  }
  if (glob !== undefined) return `file:${glob}`;
  if (/^\d/.test(name) && isTimeAsName(name)) {
    throw new Error(`trigger ${quote(name)} is a time, and cannot be an event's name. ${SCHEDULE_FORMS}`);
  }
  if (isLifecycleEvent(name.toLowerCase())) return name.toLowerCase();
  if (UNHEARD_LIFECYCLE.test(name)) {
    throw new Error(`trigger ${quote(name)} is not among Pi's events that fire loops: ${LIFECYCLE_EVENTS.join(", ")}.`);
  }
  if (/^[\p{L}\p{N}_@][\p{L}\p{M}\p{N}_:./@#+=-]*$/u.test(name)) return name;
  throw new Error(
    `trigger ${quote(name)} is neither a time nor an event's name, which is one word such as "build:done". ${SCHEDULE_FORMS} For files, write "file:" before the glob; for a goal, "idle".`,
  );
}

function typeOf({ kind }: Trigger): TriggerType {
  if (kind === "dynamic") return "idle";
  return kind === "event" || kind === "hybrid" ? kind : "cron";
}
