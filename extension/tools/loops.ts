import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { describeLoop } from "../../src/store/describe.ts";
import { describeCreated, listLoops, withPromptFile } from "../loop-texts.ts";
import type { Session } from "../session.ts";
import { defineTool, fields, label, READS, REMOVES, RUNS_COMMANDS, UPDATES } from "./define.ts";

export function loopTools(session: Session): ToolDefinition[] {
  const { kit } = session;
  const { object, required, text, number, flag, optional, oneOf } = fields(kit);
  return [
    defineTool(kit, {
      name: "LoopCreate",
      description:
        "Wake yourself with a prompt on a schedule, on an event, or until a goal is met. To poll (CI, a deploy), give an interval and check. For a goal, use trigger idle. Recurring loops last 7 days. Then end your turn.",
      parameters: object({
        trigger: required(
          "5m | 0 9 * * 1-5 | in 20m | at 15:30 | an event, e.g. build:done or monitor:error | file:src/**/*.ts | cron:5m event:build:done | idle",
        ),
        prompt: required(),
        triggerType: optional(oneOf("cron", "event", "hybrid", "idle")),
        recurring: flag("Default true, but false for an event"),
        maxFires: number(),
        debounceMs: number("For cron plus event; default 30000"),
        readOnly: flag("Its wakes may only read"),
        check: text("Shell command run at each tick; wakes you only when its output or exit code changes"),
      }),
      annotations: RUNS_COMMANDS,
      summary: ({ trigger, prompt }) => [trigger, prompt && `· ${prompt}`],
      async run(args, { id, ctx, signal }) {
        const request = withPromptFile(session, { ...args, origin: id, isFromAgent: !session.isAskedForLoop });
        const { call } = await session.engineForCommands();
        if (request.check !== undefined) {
          await call.checkLoop(request);
          await session.permissions.allowCommand(request.check, { id, ctx });
        }
        signal?.throwIfAborted();
        const created = await call.createLoop(request);
        session.isAskedForLoop = false;
        const advice = session.isAttended
          ? "You will be woken with its prompt. Do not poll: carry on, or end your turn."
          : "This is a print run, which does not wait for loops. The loop stays saved with the session.";
        return { text: [...describeCreated(created), advice], details: { loopId: created.loop.id } };
      },
    }),
    defineTool(kit, {
      name: "LoopUpdate",
      description:
        "Call once after each wake of an idle (goal) loop: continue while work remains, paused if blocked, completed when done.",
      parameters: object({
        id: required(),
        status: oneOf("continue", "paused", "completed"),
        state: text("Notes for your next wake"),
        nextInterval: text("e.g. 5m; default: at once"),
        prompt: text("A new goal"),
      }),
      annotations: UPDATES,
      summary: ({ id, status, nextInterval }) => [label(id), status, nextInterval && `in ${nextInterval}`],
      async run({ id, ...update }) {
        const loop = await (await session.engine()).call.updateLoop(id, update);
        if (update.status === "completed") return { text: [`Loop #${loop.id} is completed.`] };
        return { text: [`Loop #${loop.id} is saved: ${describeLoop(loop, Date.now())}.`, "End your turn now."] };
      },
    }),
    defineTool(kit, {
      name: "LoopList",
      description: "List loops.",
      parameters: object({}),
      annotations: READS,
      summary: () => [],
      run: async () => ({ text: [await listLoops(session)] }),
    }),
    defineTool(kit, {
      name: "LoopDelete",
      description: "Delete (the default), pause or resume a loop.",
      parameters: object({ id: required(), action: optional(oneOf("delete", "pause", "resume")) }),
      annotations: REMOVES,
      summary: ({ id, action }) => [label(id), action],
      async run({ id, action = "delete" }) {
        const loop = await (await session.engine()).call.manageLoop(id, action, "agent");
        return { text: [`Loop #${loop.id} is ${action === "delete" ? "deleted" : describeLoop(loop, Date.now())}.`] };
      },
    }),
  ];
}
