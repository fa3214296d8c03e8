import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { monitorList } from "../../src/agent/monitor-list.ts";
import { stoppedResult } from "../../src/agent/monitor-results.ts";
import {
  MONITOR_CREATE,
  MONITOR_INPUT,
  MONITOR_LIST,
  MONITOR_OUTPUT,
  MONITOR_STOP,
  MONITOR_UPDATE,
  WATCH,
} from "../../src/agent/tools.ts";
import { describeProgress } from "../../src/state/describe.ts";
import { parseId } from "../../src/state/limits.ts";
import type { Session } from "../session.ts";
import { defineTool, isNested, label, READS, REMOVES, RUNS_COMMANDS } from "./define.ts";
import { startMonitor, updateMonitor } from "./starting.ts";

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
      run: (args, call) => startMonitor(session, { ...args, watch: true }, call),
    }),
    defineTool(kit, MONITOR_CREATE, {
      annotations: RUNS_COMMANDS,
      summary: ({ description, command, herdrPaneId, keep }) => [
        description ?? command ?? herdrPaneId,
        keep && "(kept)",
      ],
      run: (args, call) => startMonitor(session, args, call),
    }),
    defineTool(kit, MONITOR_LIST, {
      annotations: READS,
      summary: () => [],
      run: async () => ({ text: [monitorList(await session.project.list(), session.host.holder, Date.now())] }),
    }),
    defineTool(kit, MONITOR_OUTPUT, {
      annotations: READS,
      summary: ({ monitorId, match, wait }) => [label(monitorId), match && `/${match}/`, wait && `wait ${wait}`],
      async run({ monitorId, ...given }, call) {
        // A read-only run cannot act on a prompt, and the model may never see the result of a call nested in another.
        const peek = session.guard.isEngaged || isNested(call.id);
        const request = { ...given, peek };
        const { project } = session;
        const reader = await project.readerOf(monitorId);
        if (request.wait === undefined) return { text: [await reader.readOutput(monitorId, request, call.signal)] };
        const text = await session.waits.during(call, {
          project,
          monitorId,
          wait: (signal) => reader.readOutput(monitorId, request, signal),
          giveWay: () => reader.readOutput(monitorId, { ...request, gaveWay: true }, call.signal),
        });
        return { text: [text] };
      },
    }),
    defineTool(kit, MONITOR_INPUT, {
      annotations: RUNS_COMMANDS,
      // The guards judge each call's keys together with those of the call before.
      executionMode: "sequential",
      summary: ({ monitorId, text, keys }) => [label(monitorId), text, keys],
      async run({ monitorId, ...input }, call) {
        const { project, permissions } = session;
        // First, so that the user is not asked about an input that would be refused anyway.
        const lines = await (await project.engineOf(monitorId)).previewInput(monitorId, input);
        await permissions.allowInput(lines, call);
        return { text: [await project.converse(monitorId, input, isNested(call.id), call.signal)] };
      },
    }),
    defineTool(kit, MONITOR_UPDATE, {
      annotations: RUNS_COMMANDS,
      summary: ({ monitorId, keep, restart, match, ...progress }) => [
        label(monitorId),
        restart && "restart",
        match && `/${match}/`,
        describeProgress(progress),
        keep !== undefined && `keep ${keep}`,
      ],
      run: (args, call) => updateMonitor(session, args, call),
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
