import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { listEntries, listResult } from "../../src/agent/monitor-list.ts";
import { outputResult } from "../../src/agent/monitor-output.ts";
import { stoppedResult } from "../../src/agent/monitor-results.ts";
import { ID_SCHEMA, MONITOR_LIST_SCHEMA, MONITOR_SCHEMA, monitorData } from "../../src/agent/structured.ts";
import {
  MONITOR_CREATE,
  MONITOR_CREATE_WITH_HERDR,
  MONITOR_INPUT,
  MONITOR_LIST,
  MONITOR_OUTPUT,
  MONITOR_STOP,
  MONITOR_UPDATE,
  WATCH,
} from "../../src/agent/tools.ts";
import { idOf } from "../../src/client/naming.ts";
import { hasHerdr } from "../../src/monitors/herdr-presence.ts";
import type { MonitorRequest } from "../../src/monitors/spec.ts";
import { describeProgress } from "../../src/state/describe.ts";
import { outputLinesIn } from "../../src/wakes/section.ts";
import type { Session } from "../session.ts";
import {
  type Answer,
  type Call,
  defineTool,
  isNested,
  label,
  monitorAnswer,
  READS,
  REMOVES,
  RUNS_COMMANDS,
} from "./define.ts";
import { startMonitor, updateMonitor } from "./starting.ts";

export function monitorTools(session: Session): ToolDefinition[] {
  const resolveId = (given: string): Promise<string> => idOf(session.project, given, "agent");
  const creating = {
    annotations: RUNS_COMMANDS,
    outputSchema: MONITOR_SCHEMA,
    summary: ({ description, command, herdrPaneId, keep }: MonitorRequest) => [
      description ?? command ?? herdrPaneId,
      keep && "(kept)",
    ],
    run: (args: MonitorRequest, call: Call) => startMonitor(session, args, call),
  };
  return [
    defineTool(session, WATCH, {
      annotations: RUNS_COMMANDS,
      outputSchema: MONITOR_SCHEMA,
      summary: ({ description, command, match, keep }) => [
        description ?? command,
        match && `/${match}/`,
        keep && "(kept)",
      ],
      run: (args, call) => startMonitor(session, { ...args, watch: true }, call),
    }),
    hasHerdr(process.env)
      ? defineTool(session, MONITOR_CREATE_WITH_HERDR, creating)
      : defineTool(session, MONITOR_CREATE, creating),
    defineTool(session, MONITOR_LIST, {
      annotations: READS,
      outputSchema: MONITOR_LIST_SCHEMA,
      summary: () => [],
      run: (_, call) => listMonitors(session, call),
    }),
    defineTool(session, MONITOR_OUTPUT, {
      annotations: READS,
      outputSchema: MONITOR_SCHEMA,
      summary: ({ monitorId, match, wait }) => [label(monitorId), match && `/${match}/`, wait && `wait ${wait}`],
      async run({ monitorId, ...given }, call) {
        // The model may never see what a script only glances at. What a script has waited for, it has dealt with.
        const isGlance = isNested(call.id) && given.wait === undefined && !given.unread;
        // A read-only run cannot act on the prompt of a wake, so its reading leaves the wake alone.
        const request = { ...given, peek: session.guard.isEngaged || isGlance };
        const { project } = session;
        const id = await resolveId(monitorId);
        const reader = await project.readerOf(id);
        const read = async (signal: AbortSignal | undefined, gaveWay = false): Promise<Answer> => {
          const page = await reader.readOutput(id, { ...request, gaveWay }, signal);
          return monitorAnswer(page.monitor, outputResult(page, { ...request, gaveWay }));
        };
        if (request.wait === undefined) return read(call.signal);
        return session.waits.during(call, {
          project,
          monitorId: id,
          wait: read,
          giveWay: () => read(call.signal, true),
        });
      },
    }),
    defineTool(session, MONITOR_INPUT, {
      annotations: RUNS_COMMANDS,
      outputSchema: MONITOR_SCHEMA,
      // The guards judge each call's keys together with those of the call before.
      executionMode: "sequential",
      summary: ({ monitorId, text, keys }) => [label(monitorId), text, keys],
      async run({ monitorId, ...input }, call) {
        const { project, permissions } = session;
        const id = await resolveId(monitorId);
        // First, so that the user is not asked about an input that would be refused anyway.
        const lines = await (await project.engineOf(id)).previewInput(id, input);
        await permissions.allowInput(lines, call);
        const page = await project.converse(id, input, call.signal);
        return monitorAnswer(page.monitor, outputResult(page));
      },
    }),
    defineTool(session, MONITOR_UPDATE, {
      annotations: RUNS_COMMANDS,
      outputSchema: MONITOR_SCHEMA,
      summary: ({ monitorId, keep, restart, match, current, total, message }) => [
        label(monitorId),
        restart && "restart",
        match && `/${match}/`,
        describeProgress({ current: current || undefined, total: total || undefined, message }),
        keep && "keep",
      ],
      run: async ({ monitorId, ...change }, call) => updateMonitor(session, await resolveId(monitorId), change, call),
    }),
    defineTool(session, MONITOR_STOP, {
      annotations: REMOVES,
      outputSchema: ID_SCHEMA,
      summary: ({ monitorId }) => [label(monitorId)],
      async run({ monitorId }) {
        const id = await resolveId(monitorId);
        const monitor = await (await session.project.readerOf(id)).stop(id);
        return { result: stoppedResult(id, monitor, Date.now()), data: () => ({ id }) };
      },
    }),
  ];
}

async function listMonitors({ project, host }: Session, call: Call): Promise<Answer> {
  const entries = listEntries(await project.list(), host.holder, Date.now());
  const shown = entries.map(({ view, paragraphs }) => ({
    monitorId: view.id,
    lines: outputLinesIn(paragraphs),
    logEnd: view.log.end,
  }));
  if (!isNested(call.id)) await host.inboxes.linesShown(shown);
  return {
    result: listResult(entries, Date.now()),
    data: (masked) => ({ monitors: entries.map(({ view, paragraphs }) => monitorData(view, masked(paragraphs))) }),
  };
}
