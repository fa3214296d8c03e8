import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { checkSizes, parseId } from "../../src/limits.ts";
import type { MonitorRequest } from "../../src/monitors/spec.ts";
import { describeLog, describePhase, describeProgress, monitorLabel } from "../../src/store/describe.ts";
import type { Session } from "../session.ts";
import { type Answer, type Call, defineTool, fields, label, READS, REMOVES, RUNS_COMMANDS, UPDATES } from "./define.ts";

export function monitorTools(session: Session): ToolDefinition[] {
  const { kit } = session;
  const { object, required, text, number, flag } = fields(kit);
  const monitorId = required();
  return [
    defineTool(kit, {
      name: "monitor",
      description:
        "Start a watcher: a long-lived command, such as a log tail or an event script. Each stdout line wakes you, and it restarts if it crashes. Filter with match, not grep. Then end your turn; never poll.",
      parameters: object({
        command: required(),
        match: text("Regex: only these lines wake you, from stdout or stderr"),
        prompt: text("What to do when woken"),
        description: text(),
        cwd: text(),
      }),
      annotations: RUNS_COMMANDS,
      summary: ({ description, command, match }) => [description ?? command, match && `/${match}/`],
      run: (args, call) => start(session, { ...args, watch: true }, call),
    }),
    defineTool(kit, {
      name: "MonitorCreate",
      description:
        "Run a command in the background (no &). For a build or tests, give onDone. For a dev server, give match for its errors. A failure always wakes you. Carry on or end your turn; never sleep or poll.",
      parameters: object({
        command: text(),
        description: text("Short name"),
        cwd: text(),
        timeout: text("Stop it after this much silence, e.g. 10m"),
        onDone: text("Prompt to wake you with when it ends"),
        onSignal: text(
          'Prompt to wake you with when it prints {"monitorOutcome":{"status":"…"}}, or the Herdr status changes',
        ),
        match: text("Regex: output lines that wake you; better than grep"),
        terminal: flag("Give it a terminal, for MonitorInput"),
        urgent: flag("Wake you even mid-run"),
        herdrPaneId: text("Watch this Herdr worker instead of a command; needs onSignal"),
      }),
      annotations: RUNS_COMMANDS,
      summary: ({ description, command, herdrPaneId }) => [description ?? command ?? herdrPaneId],
      run: (args, call) => start(session, args, call),
    }),
    defineTool(kit, {
      name: "MonitorList",
      description: "List monitors, with status, progress and last lines.",
      parameters: object({}),
      annotations: READS,
      summary: () => [],
      run: async () => ({
        text: [(await (await session.engineIfNeeded())?.call.reportMonitors()) ?? "There are no monitors."],
      }),
    }),
    defineTool(kit, {
      name: "MonitorOutput",
      description: "Read the end of a monitor's output, or search all of it.",
      parameters: object({
        monitorId,
        tail: number("Lines, default 200"),
        match: text("Regex"),
        wait: text("First wait at most this long for the end, or for a line that fits match, e.g. 30s"),
      }),
      annotations: READS,
      summary: ({ monitorId, match, wait }) => [label(monitorId), match && `/${match}/`, wait && `wait ${wait}`],
      async run({ monitorId, ...request }, { id, signal }) {
        const client = await session.engine();
        // A read-only run cannot act on a prompt, and the model may never see the result of a call nested in another.
        const peek = session.guard.isEngaged || isNested(id);
        return {
          text: [
            await client.cancellable(signal, (ticket) =>
              client.call.readOutput(monitorId, { ...request, peek }, ticket),
            ),
          ],
        };
      },
    }),
    defineTool(kit, {
      name: "MonitorInput",
      description: "Type one line into a terminal monitor. A lone \\u0003 is Ctrl+C.",
      parameters: object({ monitorId, text: required(), end: flag("Then send end-of-file") }),
      annotations: RUNS_COMMANDS,
      summary: ({ monitorId, text }) => [label(monitorId), text],
      async run({ monitorId, text, end = false }, call) {
        checkSizes({ text });
        const client = await session.engine();
        await session.permissions.allowInput(text, call);
        call.signal?.throwIfAborted();
        await client.call.typeInto(monitorId, text, end);
        return {
          text: [
            `Sent to monitor ${label(monitorId)}. To read the answer, use MonitorOutput with wait, and a match that earlier output does not fit.`,
          ],
        };
      },
    }),
    defineTool(kit, {
      name: "MonitorUpdate",
      description: "Set a monitor's progress, and renew its timeout.",
      parameters: object({ monitorId, current: number(), total: number(), message: text() }),
      annotations: UPDATES,
      summary: ({ monitorId, ...progress }) => [label(monitorId), describeProgress(progress)],
      async run({ monitorId, ...progress }) {
        const { id } = await (await session.engine()).call.updateMonitor(monitorId, progress);
        return { text: [`Monitor #${id} is updated: ${describeProgress(progress) || "it counts as active"}.`] };
      },
    }),
    defineTool(kit, {
      name: "MonitorStop",
      description: "Stop a monitor and its processes, and drop its pending wakes.",
      parameters: object({ monitorId }),
      annotations: REMOVES,
      summary: ({ monitorId }) => [label(monitorId)],
      async run({ monitorId }) {
        const monitor = await (await session.engine()).call.stopMonitor(monitorId, "agent");
        const state = monitor ? describePhase(monitor, Date.now()) : "it is no longer in this Pi";
        return { text: [`Monitor #${parseId("monitor", monitorId)}: ${state}. No wake will come from it.`] };
      },
    }),
  ];
}

/** Pi documents the id of a call that another tool makes as `<parent id>/<n>`. */
function isNested(toolCallId: string): boolean {
  return /\/\d+$/.test(toolCallId);
}

async function start(session: Session, request: MonitorRequest, { id, signal, ctx }: Call): Promise<Answer> {
  const client = await session.engineForCommands();
  // First, so that the user is not asked about a command that would be refused anyway.
  const folder = await client.call.checkMonitor(request);
  if (request.command !== undefined) await session.permissions.allowCommand(request.command, { id, ctx }, folder);
  const { monitor, twinId } = await client.cancellable(signal, (ticket) => client.call.startMonitor(request, ticket));
  if (signal?.aborted) {
    await client.call.stopMonitor(monitor.id, "agent");
    throw new Error("The call was aborted, so its command has been stopped.");
  }
  const details = { monitorId: monitor.id };
  if (monitor.phase.status === "error")
    return { text: [`${monitorLabel(monitor)}: ${describePhase(monitor, 0)}`], details };
  return {
    text: [
      `Monitor #${monitor.id} started: ${monitor.name}`,
      monitor.kind === "herdr" && `The pane's status is ${monitor.outcome?.status} now.`,
      `You will be woken when ${monitor.wakesOn.join(", or when ")}. Do not poll: carry on, or end your turn.`,
      !session.isAttended && !request.onDone && "This is a print run, which waits only for monitors with onDone.",
      twinId && `Monitor #${twinId} is identical and still running. Stop one, unless you need both.`,
      describeLog(monitor.log),
    ],
    details,
  };
}
