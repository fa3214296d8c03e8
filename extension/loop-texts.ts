// What the tools and the /loop command both do and say about loops.
import type { LoopRequest } from "../src/loops/request.ts";
import type { CreatedLoop } from "../src/loops/scheduler.ts";
import { oneLine } from "../src/output/text.ts";
import { countdown, describeLoop, describeTime } from "../src/store/describe.ts";
import type { LoopView } from "../src/store/state.ts";
import type { Session } from "./session.ts";

/** Under Pi's limit for a tool's output. */
const LIST_LENGTH = 40_000;

/** Pi expands no skill or template in our messages, so the loop carries the file's path for the model to read. */
export function withPromptFile(session: Session, request: LoopRequest): LoopRequest {
  const name = /^\s*\/(\S+)/.exec(request.prompt)?.[1];
  const commands = name === undefined ? [] : session.pi.getCommands().filter(({ source }) => source !== "extension");
  const command = commands.find((each) => each.name === name) ?? commands.find((each) => each.name === `skill:${name}`);
  return { ...request, promptFile: command?.sourceInfo.path };
}

export function describeCreated({ loop, recurring, twinId }: CreatedLoop): string[] {
  const { id, schedule, nextFireAt, expiresAt, maxFires, check, isDynamic } = loop;
  const facts = [
    nextFireAt !== undefined && `Next fire: ${describeTime(nextFireAt)}, in ${countdown(nextFireAt, Date.now())}.`,
    isDynamic && "It fires as soon as the agent is idle.",
    !recurring && !schedule.startsWith("once") && "It fires only once, as recurring is false.",
    maxFires !== undefined && `It ends after fire ${maxFires}.`,
    check !== undefined && "Its check wakes the agent the first time, and then only when its result changes.",
    expiresAt !== undefined && `It expires on ${describeTime(expiresAt)}.`,
  ];
  const trigger =
    schedule.includes(loop.trigger) || isDynamic || schedule.startsWith("once") ? "" : ` (${loop.trigger})`;
  return [
    `Loop #${id} created: ${schedule}${trigger}${loop.readOnly ? ", read-only" : ""}.`,
    facts.filter(Boolean).join(" "),
    ...(twinId ? [`Loop #${twinId} is identical and still active. Delete one, unless both are needed.`] : []),
  ];
}

export async function currentLoops(session: Session): Promise<{ loops: LoopView[]; loopsProblem?: string }> {
  return (await (await session.engineIfNeeded())?.call.snapshot()) ?? { loops: [] };
}

export async function listLoops(session: Session): Promise<string> {
  const { loops, loopsProblem } = await currentLoops(session);
  const room = Math.max(Math.min(Math.floor(LIST_LENGTH / (loops.length || 1) / 2) - 80, 1000), 30);
  const lines = loops.map((loop) => describeInFull(loop, room));
  return [...(loopsProblem ? [loopsProblem] : []), ...(lines.length > 0 ? lines : ["There are no loops."])].join("\n");
}

/** `room` is how much of the prompt and of the state is shown. */
export function describeInFull(loop: LoopView, room: number): string {
  const state = loop.state === undefined ? "" : `\n  State: ${oneLine(loop.state, room)}`;
  return `Loop #${loop.id}: ${oneLine(loop.prompt, room)}\n  ${describeLoop(loop, Date.now())}${state}`;
}

/** The loops on which `pause`, `resume` or any other verb would have an effect. */
export function loopsFor(verb: string, loops: LoopView[]): LoopView[] {
  return loops.filter(({ status }) => status !== { pause: "paused", resume: "active" }[verb]);
}
