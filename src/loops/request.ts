import { checkCommand } from "../process/check-command.ts";
import { describeTime } from "../state/describe.ts";
import { checkSizes, LIFETIME_MS } from "../state/limits.ts";
import { quote } from "../system/errors.ts";
import { parseTrigger, type TriggerType } from "./parse-trigger.ts";
import type { SavedLoop, Trigger } from "./saved-loop.ts";
import { firstTick, scheduleOf } from "./trigger.ts";

export interface LoopRequest {
  trigger: string;
  prompt: string;
  triggerType?: TriggerType;
  recurring?: boolean;
  maxFires?: number;
  debounceMs?: number;
  readOnly?: boolean;
  check?: string;
  /** The skill or prompt template that the prompt starts with. */
  promptFile?: string;
  /** The tool call that asks, whose own events must not fire the loop. */
  origin?: string;
  /** The agent has chosen it, and the user has not typed it. */
  isFromAgent?: boolean;
}

/** The loop that a request describes. Throws a refusal. */
export function loopOf(request: LoopRequest, id: string, now: number): SavedLoop {
  checkSizes(request);
  const { prompt, readOnly, check, promptFile } = request;
  // A model that must fill every field says "no limit" with a zero.
  const maxFires = request.maxFires === 0 ? undefined : request.maxFires;
  const trigger = withDebounce(parseTrigger(request.trigger, now, request.triggerType), request.debounceMs);
  if (!prompt.trim()) throw new Error("prompt is missing. Say what to do when the loop fires.");
  if (maxFires !== undefined && !(Number.isSafeInteger(maxFires) && maxFires >= 1)) {
    throw new Error(`maxFires ${maxFires} must be a whole number, 1 or more. Leave it out for no limit.`);
  }
  if (check !== undefined) checkCommand("check", check);
  if (check !== undefined && trigger.kind === "dynamic") {
    throw new Error(
      'check needs a schedule or an event to run on, and "idle" is neither. Give an interval such as "1m".',
    );
  }
  const recurring = isRecurring(trigger, { ...request, maxFires });
  const expiresAt = recurring ? now + LIFETIME_MS : undefined;
  const schedule = scheduleOf(trigger);
  const nextFireAt = schedule && firstTick(schedule, now);
  if (nextFireAt !== undefined && nextFireAt >= (expiresAt ?? now + 5000 * LIFETIME_MS)) {
    throw new Error(
      `trigger ${quote(request.trigger)} would not fire before the loop expires on ${describeTime(now + LIFETIME_MS)}, after seven days. Give a shorter interval, or one time such as "in 10d".`,
    );
  }
  return {
    id,
    prompt,
    promptBy: request.origin === undefined ? "user" : "agent",
    promptFile,
    trigger,
    recurring,
    maxFires,
    readOnly,
    check,
    expiresAt,
    nextFireAt,
    status: "active",
    createdAt: now,
    fireCount: 0,
  };
}

/** A model that must fill every field sends `recurring: false` without meaning it, so the rest of the call outranks it. */
function isRecurring({ kind }: Trigger, { recurring, maxFires, check }: LoopRequest): boolean {
  if (kind === "once") return false;
  const isPolling = check !== undefined && kind !== "event";
  if (kind === "dynamic" || isPolling || (maxFires !== undefined && maxFires > 1)) return true;
  return recurring ?? (kind !== "event" || maxFires !== undefined);
}

function withDebounce(trigger: Trigger, debounceMs: number | undefined): Trigger {
  if (debounceMs === undefined) return trigger;
  if (!(debounceMs >= 0 && debounceMs <= LIFETIME_MS)) {
    throw new Error(`debounceMs ${debounceMs} must be milliseconds, from 0 to seven days.`);
  }
  return trigger.kind === "hybrid" ? { ...trigger, debounceMs } : trigger;
}
