// What the loop tools answer. The /loop command says some of it too.
import type { CreatedLoop, LoopAction, LoopUpdate } from "../loops/scheduler.ts";
import { countdown, describeLoop, describeTime } from "../state/describe.ts";
import type { LoopView, Snapshot } from "../state/views.ts";
import { oneLine } from "../text/text.ts";
import { type Result, resultOf } from "./result.ts";

/** Under Pi's limit for a tool's output. */
const LIST_LENGTH = 40_000;

export function describeCreated({ loop, recurring, twinId }: CreatedLoop): string[] {
  const { id, schedule, nextFireAt, expiresAt, maxFires, check, isGoal } = loop;
  const facts = [
    nextFireAt !== undefined &&
      `Next ${check === undefined ? "fire" : "check"}: ${describeTime(nextFireAt)}, in ${countdown(nextFireAt, Date.now())}.`,
    isGoal && "Work starts as soon as the agent is free.",
    !recurring && !schedule.startsWith("once") && "It fires only once.",
    maxFires !== undefined && `It fires ${maxFires === 1 ? "once" : `${maxFires} times`} at most.`,
    loop.readOnly && "Its wakes are read-only.",
    check !== undefined && "Its check wakes the agent the first time, and then only when its result changes.",
    check !== undefined && maxFires !== undefined && "A check that wakes no one does not count as a fire.",
    expiresAt !== undefined && `It expires on ${describeTime(expiresAt)}.`,
  ];
  const trigger = schedule.includes(loop.trigger) || isGoal || schedule.startsWith("once") ? "" : ` (${loop.trigger})`;
  return [
    `Loop #${id} created. ${isGoal ? "The agent works on this goal until it is met" : `It ${check === undefined ? "fires" : "checks"} ${schedule}${trigger}`}.`,
    facts.filter(Boolean).join(" "),
    ...(twinId ? [`Loop #${twinId} is identical and still active. Delete one, unless both are needed.`] : []),
  ];
}

export function createdResult(created: CreatedLoop, isAttended: boolean): Result {
  const { id, readOnly, check, isGoal } = created.loop;
  const [state = "", facts = "", twin] = describeCreated(created);
  return resultOf(
    [state, facts],
    [
      twin,
      readOnly &&
        "In those wakes you have no bash, and so no git or curl: only read, grep, find, ls and the listing tools.",
      check !== undefined &&
        "If the check prints a time or a counter, you are woken at each tick, so keep its output stable.",
      isAttended
        ? "It fires only while this Pi is open, and its wakes wait until you have ended your turn. Do not poll: carry on, or end your turn."
        : "This is a print run, which does not wait for loops. The loop stays saved with the session.",
      isGoal ? 'LoopUpdate with "completed" ends it.' : created.recurring && `LoopDelete with id "${id}" ends it.`,
    ],
  );
}

export function loopUpdatedResult(loop: LoopView, status: LoopUpdate["status"], now: number): Result {
  if (status === "completed") return resultOf(`Loop #${loop.id} is completed.`);
  return resultOf(`Loop #${loop.id} ${howItGoesOn(loop, now)}.`, ["Its state is saved. End your turn now."]);
}

export function managedResult(loop: LoopView, action: LoopAction, now: number): Result {
  return resultOf(`Loop #${loop.id} ${action === "delete" ? "is deleted" : howItGoesOn(loop, now)}.`);
}

export function loopListResult(state: Pick<Snapshot, "loops" | "loopsProblem">): Result {
  const text = loopList(state);
  const summary = state.loops.map(({ id, name, status }) => `Loop #${id}: ${name} (${status})`);
  return { paragraphs: [text], summary: summary.length > 0 ? summary : text.split("\n") };
}

function howItGoesOn({ status, pauseReason, nextFireAt, isGoal, schedule }: LoopView, now: number): string {
  if (status === "paused") return `is paused${pauseReason ? ` (${oneLine(pauseReason)})` : ""}`;
  if (nextFireAt !== undefined) return `is active, and fires next in ${countdown(nextFireAt, now)}`;
  return isGoal ? "is active, and goes on as soon as the agent is free" : `is active, and fires ${schedule}`;
}

export function loopList({ loops, loopsProblem }: Pick<Snapshot, "loops" | "loopsProblem">): string {
  const room = Math.max(Math.min(Math.floor(LIST_LENGTH / (loops.length || 1) / 2) - 80, 1000), 30);
  const lines = loops.length > 0 ? loops.map((loop) => describeInFull(loop, room)) : ["There are no loops."];
  return (loopsProblem ? [loopsProblem, ...lines] : lines).join("\n");
}

/** `room` is how much of the prompt and of the state is shown. */
export function describeInFull(loop: LoopView, room: number): string {
  const state = loop.state === undefined ? "" : `\n  State: ${oneLine(loop.state, room)}`;
  return `Loop #${loop.id}: ${oneLine(loop.prompt, room)}\n  ${describeLoop(loop, Date.now())}${state}`;
}
