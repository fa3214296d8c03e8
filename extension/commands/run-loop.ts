import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { describeCreated, describeInFull, loopList } from "../../src/agent/loop-results.ts";
import { type LoopVerb, parseLoopCommand, parseMenuAnswers } from "../../src/loops/parse-command.ts";
import type { LoopRequest } from "../../src/loops/request.ts";
import type { LoopView } from "../../src/state/views.ts";
import { oneLine } from "../../src/text/text.ts";
import { currentLoops, loopsFor, withPromptFile } from "../loops.ts";
import type { Session } from "../session.ts";
import { askForLoop } from "./ask-for-loop.ts";

const HELP = `/loop 5m check the deploy          every five minutes (or: check the deploy every 5m)
/loop 0 9 * * 1-5 review alerts    by cron, in local time
/loop in 20m …    /loop at 15:30 … once
/loop event build:done inspect it  on each event (or: /loop file:src/**/*.ts run the tests)
/loop finish the checklist         until the goal is met
/loop weekdays at 9 triage issues  any other timing: the agent sets it up
/loop list, and pause, resume, stop or delete with an id or all
/loop                              a menu`;
const DONE: Record<LoopVerb, string> = { pause: "Paused", resume: "Resumed", delete: "Deleted" };

export async function runLoopCommand(session: Session, ctx: ExtensionCommandContext, text: string): Promise<void> {
  const command = parseLoopCommand(text, Date.now());
  if (command.kind === "create") await create(session, command.request);
  else if (command.kind === "ask-model") await askForLoop(session, ctx, command.phrase);
  else if (command.kind === "manage") await manage(session, command.verb, command.ids);
  else if (command.kind === "menu" && session.ctx.hasUI) await menu(session, ctx);
  else session.notify(command.kind === "help" ? HELP : loopList(await currentLoops(session)));
}

async function create(session: Session, request: LoopRequest): Promise<void> {
  const created = await (await session.host.own()).call.createLoop(withPromptFile(session, request));
  session.notify(
    [
      ...describeCreated(created),
      `Prompt: ${created.loop.name} (/loop stop ${created.loop.id} ends it)`,
      ...heldNote(session),
    ].join("\n"),
  );
}

async function manage(session: Session, verb: LoopVerb, given: string[] | "all" | undefined): Promise<void> {
  const { loops } = await currentLoops(session);
  const unknown = Array.isArray(given)
    ? given.find((id) => !loops.some((loop) => loop.id === String(Number(id))))
    : undefined;
  if (unknown) throw new Error(`There is no loop #${unknown}, so nothing was changed. /loop list shows the loops.`);
  const candidates = loopsFor(verb, loops);
  let ids = Array.isArray(given) ? [...new Set(given)] : candidates.map(({ id }) => id);
  if (ids.length === 0) return session.notify(`There is no loop to ${verb}.`);
  if (given === undefined && ids.length > 1) {
    const chosen = await session.ctx.ui.select(`Which loop do you want to ${verb}?`, [
      ...candidates.map(titleOf),
      "All of them",
    ]);
    if (chosen === undefined)
      return session.notify(`Nothing was changed. Say which: /loop ${verb} ${ids[0]}, or /loop ${verb} all.`);
    ids = ids.filter((id) => chosen === "All of them" || chosen.startsWith(`#${id} `));
  }
  const { call } = await session.host.own();
  for (const id of ids) await call.manageLoop(id, verb, "user");
  session.notify(
    [`${DONE[verb]} loop #${ids.join(", #")}.`, ...(verb === "resume" ? heldNote(session) : [])].join("\n"),
  );
}

async function menu(session: Session, ctx: ExtensionCommandContext): Promise<void> {
  const { ui } = session.ctx;
  const { loops } = await currentLoops(session);
  const chosen = await ui.select("Loops", ["Create a loop", ...loops.map(titleOf)]);
  const loop = loops.find((each) => titleOf(each) === chosen);
  if (loop) {
    const action = await ui.select(describeInFull(loop, 1000), [
      loop.status === "paused" ? "Resume" : "Pause",
      "Delete",
      "Back",
    ]);
    if (action === "Back") await menu(session, ctx);
    else if (action) await manage(session, action.toLowerCase() as LoopVerb, [loop.id]);
  } else if (chosen) {
    const prompt = await ui.input("What should the agent do?", "check the deploy");
    if (!prompt?.trim()) return;
    const trigger = await ui.input(
      "When? 5m, 0 9 * * 1-5, in 20m, at 15:30, an event's name, or nothing for a goal",
      "5m",
    );
    if (trigger === undefined) return;
    const wanted = parseMenuAnswers(trigger.trim(), prompt.trim(), Date.now());
    if (wanted.kind === "create") await create(session, wanted.request);
    else await askForLoop(session, ctx, wanted.phrase);
  }
}

function heldNote({ status }: Session): string[] {
  return status?.hold ? ["All wakes are held at present. /monitors unmute lets them go."] : [];
}

function titleOf({ id, status, schedule, prompt }: LoopView): string {
  return `#${id} ${oneLine(prompt, 50)} (${status === "paused" ? "paused" : schedule})`;
}
