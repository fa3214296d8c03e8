import { parseTrigger } from "./parse-trigger.ts";
import type { LoopRequest } from "./request.ts";
import type { Trigger } from "./saved-loop.ts";
import { addsToTrigger, speaksOfTime, startsWithCronField } from "./time-words.ts";

export type LoopVerb = "pause" | "resume" | "delete";

/** A loop that was read exactly, or a phrase for one that only the model can read. */
export type NewLoop = { kind: "create"; request: LoopRequest } | { kind: "ask-model"; phrase: string };

/** What the text after `/loop` asks for. With no `ids`, a verb leaves the choice open. */
export type LoopCommand =
  { kind: "menu" | "list" | "help" } | { kind: "manage"; verb: LoopVerb; ids?: string[] | "all" } | NewLoop;

interface Parts {
  trigger: string;
  prompt: string;
}

const MANAGE = /^(pause|resume|stop|delete|cancel|off)(?:\s+(all)(?:\s+loops)?|(?:\s+loops?)?((?:[\s,]+#?\d+)*))$/i;
const VERB = "(?:pause|resume|stop|delete|cancel|off|clear|remove|rm|kill|end|quit|abort|disable|turn(?: it)? off)";
const ITS_OBJECT = String.raw`(?:all|one|two|three|it|everything|\d+|(?:(?:every|the|this|that|my|all) )*loop(?:s|ing)?)`;
/** `kill 2`, `stop #1 now`, `stop every loop`; but not `stop the tests from flaking`. */
const NEARLY_MANAGE = new RegExp(
  String.raw`^${VERB}(?:(?: ${ITS_OBJECT})?(?: now| please)?\W*$| (?:#|loop #?)\d)`,
  "i",
);
const LEADING_EVENT = /^(?:event\s+|event:\s*|(?=file:))(\S+)\s*(.*)$/is;
/** `build:done inspect it`, without the word `event`. */
const NEARLY_EVENT = /^(?:event$|[a-z]+:[a-z_]+(?:\s|$))/i;
const AS_GOAL = "For a goal that reads like this, write /loop idle <goal>.";
const MOST_TRIGGER_WORDS = 9;

export function parseLoopCommand(given: string, now: number): LoopCommand {
  const text = given.trim();
  if (text === "") return { kind: "menu" };
  if (/^(?:list|ls|status)(?:\s+(?:all|loops|#?\d+))?$/i.test(text)) return { kind: "list" };
  if (/^(?:help|--help|-h|\?)$/i.test(text)) return { kind: "help" };
  const [, verb, all, ids] = MANAGE.exec(text) ?? [];
  if (verb) return { kind: "manage", verb: verbOf(verb), ids: all ? "all" : (ids?.match(/\d+/g) ?? undefined) };
  return parseNewLoop(text, now);
}

/** The menu asks for the two parts one by one. With no trigger, the prompt is a goal. */
export function parseMenuAnswers(trigger: string, prompt: string, now: number): NewLoop {
  const isUnread = trigger !== "" && kindOf(trigger, now) === undefined && speaksOfTime(trigger);
  const saysMore = trigger === "" ? speaksOfTime(prompt) : !/^idle$/i.test(trigger) && addsToTrigger(prompt);
  if (isUnread || saysMore) return { kind: "ask-model", phrase: `${trigger} ${prompt}`.trim() };
  return { kind: "create", request: { trigger: trigger || "idle", prompt, recurring: true } };
}

function parseNewLoop(text: string, now: number): NewLoop {
  const goal = /^idle(?:\s+(.*))?$/is.exec(text);
  if (goal) return create({ trigger: "idle", prompt: goal[1] ?? "" }, text);
  const parts = leadingSchedule(text, now) ?? leadingEvent(text) ?? trailingInterval(text, now);
  if (parts) return isExact(parts, now) ? create(parts, text) : { kind: "ask-model", phrase: text };
  if (speaksOfTime(text)) return { kind: "ask-model", phrase: text };
  if (NEARLY_MANAGE.test(text.replace(/\s+/g, " "))) {
    const meant = /^(?:pause|resume)/i.exec(text)?.[0] ?? "stop";
    throw new Error(`Write "/loop ${meant} 1" with the loop's id, or "/loop ${meant} all". ${AS_GOAL}`);
  }
  if (NEARLY_EVENT.test(text)) {
    throw new Error(`For an event's trigger, write "/loop event build:done what to do". ${AS_GOAL}`);
  }
  return create({ trigger: "idle", prompt: text }, text);
}

function create({ trigger, prompt }: Parts, text: string): NewLoop {
  if (prompt === "") throw new Error(`Say what to do, too: /loop ${text} check the deploy`);
  return { kind: "create", request: { trigger, prompt, recurring: trigger.startsWith("event:") ? true : undefined } };
}

/** Whether the trigger holds all that the text says of time. */
function isExact({ trigger, prompt }: Parts, now: number): boolean {
  const hasSixthField = /(?:^|:)\s*[\d*]\S*(?:\s+\S+){4}$/.test(trigger) && startsWithCronField(prompt);
  const mayBeOrdinal = /^(?:every|each)\s+second$/i.test(trigger);
  const isTimeAsEvent = kindOf(trigger, now) === undefined && speaksOfTime(trigger);
  return !hasSixthField && !mayBeOrdinal && !isTimeAsEvent && !addsToTrigger(prompt);
}

function leadingSchedule(text: string, now: number): Parts | undefined {
  const words = [...text.matchAll(/\S+/g)].slice(0, MOST_TRIGGER_WORDS);
  const heads = words.map(({ index, 0: word }) => text.slice(0, index + word.length));
  // The shortest hybrid, as a glob may hold spaces; but the longest time, as "1h 30m" starts with one.
  const trigger =
    heads.find((head) => kindOf(head, now) === "hybrid") ?? heads.findLast((head) => isSchedule(head, now));
  return trigger === undefined ? undefined : { trigger, prompt: text.slice(trigger.length).trim() };
}

function leadingEvent(text: string): Parts | undefined {
  const [, event, prompt = ""] = LEADING_EVENT.exec(text) ?? [];
  return event === undefined ? undefined : { trigger: `event:${event}`, prompt };
}

function trailingInterval(text: string, now: number): Parts | undefined {
  const every = [...text.matchAll(/(?<=\s)every\s/gi)].at(-1);
  if (!every) return undefined;
  const trigger = text.slice(every.index).replace(/(?:,? please)?[.!]?$/i, "");
  const prompt = text.slice(0, every.index).replace(/[\s,]+$/, "");
  return isSchedule(trigger, now) && !speaksOfTime(prompt) ? { trigger, prompt } : undefined;
}

function verbOf(word: string): LoopVerb {
  const verb = word.toLowerCase();
  return verb === "pause" || verb === "resume" ? verb : "delete";
}

function isSchedule(text: string, now: number): boolean {
  const kind = kindOf(text, now);
  return kind === "cron" || kind === "interval" || kind === "once";
}

/** Undefined for text that is no trigger. */
function kindOf(text: string, now: number): Trigger["kind"] | undefined {
  try {
    return parseTrigger(text, now).kind;
  } catch {
    return undefined;
  }
}
