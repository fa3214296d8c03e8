import { messageOf } from "../errors.ts";
import {
  ENDS_LIKE_TIME,
  REST_OF_A_TIME,
  STARTS_LIKE_EVENT,
  STARTS_LIKE_TIME,
  STARTS_LIKE_VERB,
} from "./near-misses.ts";
import { parseTrigger } from "./parse-trigger.ts";
import type { LoopRequest } from "./request.ts";

export type LoopVerb = "pause" | "resume" | "delete";

/** What the text after `/loop` asks for. With no `ids`, a verb leaves the choice open. */
export type LoopCommand =
  | { kind: "menu" | "list" | "help" }
  | { kind: "manage"; verb: LoopVerb; ids?: string[] | "all" }
  | { kind: "create"; request: LoopRequest };

const MANAGE = /^(pause|resume|stop|delete)(?:\s+(all)(?:\s+loops)?|(?:\s+loops?)?((?:[\s,]+#?\d+)*))$/i;
const LEADING_EVENT = /^(?:event\s+|event:\s*|(?=file:))(\S+)\s*(.*)$/is;
const AS_GOAL = "For a goal that reads like this, write /loop idle <goal>.";
const MOST_TRIGGER_WORDS = 9;

export function parseLoopCommand(given: string, now: number): LoopCommand {
  const text = given.trim();
  if (text === "") return { kind: "menu" };
  if (/^(?:list|ls|status)(?:\s+(?:all|loops|#?\d+))?$/i.test(text)) return { kind: "list" };
  if (/^(?:help|--help|-h|\?)$/i.test(text)) return { kind: "help" };
  const [, verb, all, ids] = MANAGE.exec(text) ?? [];
  if (verb) {
    const action = verb.toLowerCase().replace("stop", "delete") as LoopVerb;
    return { kind: "manage", verb: action, ids: all ? "all" : (ids?.match(/\d+/g) ?? undefined) };
  }
  if (STARTS_LIKE_VERB.test(text)) {
    const meant = /^(?:pause|resume|stop)/i.exec(text)?.[0] ?? "delete";
    throw new Error(`Write "/loop ${meant} 1" with the loop's id, or "/loop ${meant} all". ${AS_GOAL}`);
  }
  const { trigger, prompt } = split(text, now);
  if (prompt === "") throw new Error(`Say what to do, too: /loop ${text} check the deploy`);
  const isEvent = trigger.startsWith("event:");
  return { kind: "create", request: { trigger, prompt, recurring: isEvent ? true : undefined } };
}

function split(text: string, now: number): { trigger: string; prompt: string } {
  const goal = /^idle(?:\s+(.*))?$/is.exec(text);
  if (goal) return { trigger: "idle", prompt: goal[1] ?? "" };
  const words = [...text.matchAll(/\S+/g)];
  const heads = words.slice(0, MOST_TRIGGER_WORDS).map(({ index, 0: word }) => text.slice(0, index + word.length));
  const kindOf = (trigger: string): string | undefined => attempt(trigger, now).kind;
  const isTimed = (trigger: string): boolean => !["event", "dynamic", undefined].includes(kindOf(trigger));
  // The shortest hybrid, as a glob may hold spaces; but the longest time, as "1h 30m" starts with one.
  const head = heads.find((each) => kindOf(each) === "hybrid") ?? heads.findLast(isTimed);
  if (head) return { trigger: head, prompt: promptAfter(head, text) };
  const [, event, prompt = ""] = LEADING_EVENT.exec(text) ?? [];
  if (event) return { trigger: `event:${event}`, prompt };
  if (STARTS_LIKE_EVENT.test(text)) {
    throw new Error(`For an event's trigger, write "/loop event build:done what to do". ${AS_GOAL}`);
  }
  const every = words.findLast(({ 0: word }) => /^every$/i.test(word));
  const ending = every && text.slice(every.index).replace(/(?:,? please)?[.!]?$/i, "");
  // A near miss such as "every 5" is still the trigger, so that it is refused and not taken for a goal.
  if (ending && every.index > 0 && (isTimed(ending) || ENDS_LIKE_TIME.test(ending))) {
    return { trigger: ending, prompt: text.slice(0, every.index).replace(/[\s,]+$/, "") };
  }
  if (STARTS_LIKE_TIME.test(text)) {
    const timeLike = heads.findLast((each) =>
      /^(?:(?:every|in|at|cron:)\s*)?(?:(?:[\d*@]\S*|\w{3}-\w{3})(?:\s+|$))+$/i.test(each),
    );
    throw new Error(`${attempt(timeLike ?? text, now).refusal} ${AS_GOAL}`);
  }
  const late = /\s(in \d\S*(?: \S+)?|at \d\S*(?: [ap]m)?)$/i.exec(text.slice(-60))?.[1];
  if (late && isTimed(late)) throw new Error(`Put the trigger first: "/loop ${late} what to do". ${AS_GOAL}`);
  return { trigger: "idle", prompt: text };
}

function promptAfter(trigger: string, text: string): string {
  const prompt = text.slice(trigger.length).trim();
  const stray = REST_OF_A_TIME.exec(prompt)?.[0];
  if (stray === undefined) return prompt;
  throw new Error(`"${trigger} ${stray}" is not a trigger. Write five cron fields ("0 9 * * 1-5") or an ISO time.`);
}

function attempt(trigger: string, now: number): { kind?: string; refusal?: string } {
  try {
    return { kind: parseTrigger(trigger, now).kind };
  } catch (error) {
    return { refusal: messageOf(error) };
  }
}
