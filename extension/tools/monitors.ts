import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { monitorList } from "../../src/agent/monitor-list.ts";
import { startedResult, stoppedResult, typedResult, updatedResult } from "../../src/agent/monitor-results.ts";
import {
  MONITOR_CREATE,
  MONITOR_INPUT,
  MONITOR_LIST,
  MONITOR_OUTPUT,
  MONITOR_STOP,
  MONITOR_UPDATE,
  WATCH,
} from "../../src/agent/tools.ts";
import type { MonitorRequest } from "../../src/monitors/spec.ts";
import { describeProgress } from "../../src/state/describe.ts";
import { checkSizes, parseId } from "../../src/state/limits.ts";
import type { Session } from "../session.ts";
import { type Answer, type Call, defineTool, label, READS, REMOVES, RUNS_COMMANDS, UPDATES } from "./define.ts";

export function monitorTools(session: Session): ToolDefinition[] {
  const { kit } = session;
  return [
    defineTool(kit, WATCH, {
      annotations: RUNS_COMMANDS,
      summary: ({ description, command, match, keep }) => [
        description ?? command,
        match && `/${match}/`,
        keep && "(kept)",
      ],
      run: (args, call) => start(session, { ...args, watch: true }, call),
    }),
    defineTool(kit, MONITOR_CREATE, {
      annotations: RUNS_COMMANDS,
      summary: ({ description, command, herdrPaneId, keep }) => [
        description ?? command ?? herdrPaneId,
        keep && "(kept)",
      ],
      run: (args, call) => start(session, args, call),
    }),
    defineTool(kit, MONITOR_LIST, {
      annotations: READS,
      summary: () => [],
      run: async () => ({ text: [monitorList(await session.project.list(), session.host.holder, Date.now())] }),
    }),
    defineTool(kit, MONITOR_OUTPUT, {
      annotations: READS,
      summary: ({ monitorId, match, wait }) => [label(monitorId), match && `/${match}/`, wait && `wait ${wait}`],
      async run({ monitorId, ...request }, { id, signal }) {
        // A read-only run cannot act on a prompt, and the model may never see the result of a call nested in another.
        const peek = session.guard.isEngaged || isNested(id);
        const reader = await session.project.readerOf(monitorId);
        return { text: [await reader.readOutput(monitorId, { ...request, peek }, signal)] };
      },
    }),
    defineTool(kit, MONITOR_INPUT, {
      annotations: RUNS_COMMANDS,
      summary: ({ monitorId, text }) => [label(monitorId), text],
      async run({ monitorId, text, end = false }, call) {
        checkSizes({ text });
        const engine = await session.project.engineOf(monitorId);
        // First, so that the user is not asked about a monitor that does not exist.
        await engine.awaitMonitor(monitorId, -1);
        await session.permissions.allowInput(text, call);
        call.signal?.throwIfAborted();
        await engine.typeInto(monitorId, text, end);
        return { text: typedResult(parseId("monitor", monitorId)) };
      },
    }),
    defineTool(kit, MONITOR_UPDATE, {
      annotations: UPDATES,
      summary: ({ monitorId, keep, ...progress }) => [
        label(monitorId),
        describeProgress(progress),
        keep !== undefined && `keep ${keep}`,
      ],
      async run({ monitorId, ...change }) {
        const { before, after } = await (await session.project.engineOf(monitorId)).updateMonitor(monitorId, change);
        return { text: updatedResult(before, after) };
      },
    }),
    defineTool(kit, MONITOR_STOP, {
      annotations: REMOVES,
      summary: ({ monitorId }) => [label(monitorId)],
      async run({ monitorId }) {
        const monitor = await (await session.project.readerOf(monitorId)).stop(monitorId);
        return { text: stoppedResult(parseId("monitor", monitorId), monitor, Date.now()) };
      },
    }),
  ];
}

/** Pi documents the id of a call that another tool makes as `<parent id>/<n>`. */
function isNested(toolCallId: string): boolean {
  return /\/\d+$/.test(toolCallId);
}

async function start(session: Session, request: MonitorRequest, { id, signal, ctx }: Call): Promise<Answer> {
  const { call } = await session.engineForCommands();
  // First, so that the user is not asked about a command that would be refused anyway.
  const folder = await call.checkMonitor(request);
  if (request.command !== undefined) await session.permissions.allowCommand(request.command, { id, ctx }, folder);
  const started = await session.project.start(request, session.shell, signal);
  if (signal?.aborted && !started.wasRunning) {
    await call.stopMonitor(started.monitor.id);
    throw new Error("The call was aborted, so its command has been stopped.");
  }
  const caller = { holder: session.host.holder, isAttended: session.isAttended };
  return { text: startedResult(started, request, caller), details: { monitorId: started.monitor.id } };
}
