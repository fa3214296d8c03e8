import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { createdResult, loopListResult, loopUpdatedResult, managedResult } from "../../src/agent/loop-results.ts";
import { ID_SCHEMA, LOOP_LIST_SCHEMA, LOOP_SCHEMA, loopData } from "../../src/agent/structured.ts";
import { LOOP_CREATE, LOOP_DELETE, LOOP_LIST, LOOP_UPDATE } from "../../src/agent/tools.ts";
import { currentLoops, withPromptFile } from "../loops.ts";
import type { Session } from "../session.ts";
import { defineTool, label, READS, REMOVES, RUNS_COMMANDS, UPDATES } from "./define.ts";

export function loopTools(session: Session): ToolDefinition[] {
  return [
    defineTool(session, LOOP_CREATE, {
      annotations: RUNS_COMMANDS,
      outputSchema: LOOP_SCHEMA,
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
        const { loop } = created;
        return {
          result: createdResult(created, session.isAttended),
          data: () => loopData(loop),
          details: { loopId: loop.id },
        };
      },
    }),
    defineTool(session, LOOP_UPDATE, {
      annotations: UPDATES,
      outputSchema: ID_SCHEMA,
      summary: ({ id, status, nextInterval }) => [label(id), status, nextInterval && `in ${nextInterval}`],
      async run({ id, ...update }) {
        const loop = await (await session.host.own()).call.updateLoop(id, update);
        return { result: loopUpdatedResult(loop, update.status, Date.now()), data: () => ({ id: loop.id }) };
      },
    }),
    defineTool(session, LOOP_LIST, {
      annotations: READS,
      outputSchema: LOOP_LIST_SCHEMA,
      summary: () => [],
      async run() {
        const state = await currentLoops(session);
        return { result: loopListResult(state), data: () => ({ loops: state.loops.map(loopData) }) };
      },
    }),
    defineTool(session, LOOP_DELETE, {
      annotations: REMOVES,
      outputSchema: ID_SCHEMA,
      summary: ({ id, action }) => [label(id), action],
      async run({ id, action = "delete" }) {
        const loop = await (await session.host.own()).call.manageLoop(id, action, "agent");
        return { result: managedResult(loop, action, Date.now()), data: () => ({ id: loop.id }) };
      },
    }),
  ];
}
