// What the tools and the /loop command both do with loops.
import type { LoopRequest } from "../src/loops/request.ts";
import type { LoopView, Snapshot } from "../src/state/views.ts";
import type { Session } from "./session.ts";

/** Pi expands no skill or template in our messages, so the loop carries the file's path for the model to read. */
export function withPromptFile(session: Session, request: LoopRequest): LoopRequest {
  const name = /^\s*\/(\S+)/.exec(request.prompt)?.[1];
  const commands = name === undefined ? [] : session.pi.getCommands().filter(({ source }) => source !== "extension");
  const command = commands.find((each) => each.name === name) ?? commands.find((each) => each.name === `skill:${name}`);
  return { ...request, promptFile: command?.sourceInfo.path };
}

export function currentLoops({ project }: Session): Promise<Pick<Snapshot, "loops" | "loopsProblem">> {
  return project.snapshot();
}

/** The loops on which `pause`, `resume` or any other verb would have an effect. */
export function loopsFor(verb: string, loops: LoopView[]): LoopView[] {
  return loops.filter(({ status }) => status !== { pause: "paused", resume: "active" }[verb]);
}
