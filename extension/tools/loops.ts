import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { createdResult, loopList, loopUpdatedResult, managedResult } from "../../src/agent/loop-results.ts";
import { LOOP_CREATE, LOOP_DELETE, LOOP_LIST, LOOP_UPDATE } from "../../src/agent/tools.ts";
import { currentLoops, withPromptFile } from "../loops.ts";
import type { Session } from "../session.ts";
import { defineTool, label, READS, REMOVES, RUNS_COMMANDS, UPDATES } from "./define.ts";

export function loopTools(session: Session): ToolDefinition[] {
  const { kit } = session;
  return [
    defineTool(kit, LOOP_CREATE, {
      annotations: RUNS_COMMANDS,
      summary: ({ trigger, prompt }) => [trigger, prompt && `· ${prompt}`],
      async run(args, { id, ctx, signal }) {
        const request = withPromptFile(session, { ...args, origin: id, isFromAgent: !session.typedLoops.isAwaited });
        const { call } = await session.engineForCommands();
        if (request.check !== undefined) {
          await call.checkLoop(request);
          await session.permissions.allowCommand(request.check, { id, ctx });
        }
        signal?.throwIfAborted();
        const created = await call.createLoop(request);
        session.typedLoops.isAwaited = false;
        return { text: createdResult(created, session.isAttended), details: { loopId: created.loop.id } };
      },
    }),
    defineTool(kit, LOOP_UPDATE, {
      annotations: UPDATES,
      summary: ({ id, status, nextInterval }) => [label(id), status, nextInterval && `in ${nextInterval}`],
      async run({ id, ...update }) {
        const loop = await (await session.host.own()).call.updateLoop(id, update);
        return { text: loopUpdatedResult(loop, update.status, Date.now()) };
      },
    }),
    defineTool(kit, LOOP_LIST, {
      annotations: READS,
      summary: () => [],
      run: async () => ({ text: [loopList(await currentLoops(session))] }),
    }),
    defineTool(kit, LOOP_DELETE, {
      annotations: REMOVES,
      summary: ({ id, action }) => [label(id), action],
      async run({ id, action = "delete" }) {
        const loop = await (await session.host.own()).call.manageLoop(id, action, "agent");
        return { text: managedResult(loop, action, Date.now()) };
      },
    }),
  ];
}
