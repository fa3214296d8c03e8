import type { AgentToolResult, BashToolDetails, ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { movedInBrief, movedResult } from "../../src/agent/moved-call.ts";
import type { MonitorView } from "../../src/state/views.ts";
import { debug } from "../../src/system/debug.ts";
import { expandHome } from "../../src/system/paths.ts";
import { timerClock } from "../../src/time/clock.ts";
import type { Kit } from "../kit.ts";
import { isNested } from "../tools/define.ts";
import { BashCall } from "./call.ts";
import type { Mover } from "./mover.ts";
import type { BashSlot } from "./slot.ts";

type Details = BashToolDetails & { movedTo?: Pick<MonitorView, "id" | "ports"> };
type BashResult = AgentToolResult<Details | undefined>;

/** Pi's own bash tool, whose calls can move to the background. */
export function movableBashTool(pi: ExtensionAPI, kit: Kit, cwd: string, slot: BashSlot, mover: Mover): ToolDefinition {
  const { shellPath, shellCommandPrefix: commandPrefix } = pi.getSettings();
  const local = kit.createLocalBashOperations({ shellPath: shellPath && expandHome(shellPath) });
  const plain = kit.createBashToolDefinition(cwd, { commandPrefix, operations: local });
  const tool: typeof plain = {
    ...plain,
    renderResult(result: BashResult, options, theme, context) {
      const movedTo = options.expanded ? undefined : result.details?.movedTo;
      const content = movedTo
        ? [{ type: "text" as const, text: movedInBrief(textOf(result), movedTo) }]
        : result.content;
      return (plain.renderResult as NonNullable<typeof plain.renderResult>)(
        { ...result, content },
        options,
        theme,
        context,
      );
    },
    async execute(id, input, signal, onUpdate, ctx) {
      if (!slot.confirm()) {
        const { result, isError } = await ctx.executeTool("bash", input, { signal, onUpdate });
        return { ...result, isError } as BashResult;
      }
      if (isNested(id)) return plain.execute(id, input, signal, onUpdate, ctx);
      const call = new BashCall({ command: input.command, timeout: input.timeout }, timerClock);
      const watched = kit.createBashToolDefinition(cwd, { commandPrefix, operations: call.operations(local) });
      let latest: BashResult["content"] = [];
      const update = (partial: BashResult): void => {
        latest = partial.content;
        onUpdate?.(partial);
      };
      const result = await mover
        .during(call, () => watched.execute(id, input, signal, update, ctx))
        .catch((error): BashResult => {
          if (!call.monitor) throw error;
          // Pi fails here if its file of the full output has been removed, but the command has moved all the same.
          debug("Pi could make no result of a call that has moved", error);
          return { content: latest, details: undefined };
        });
      if (!call.monitor) return result;
      call.passOnEarlier(result.details?.fullOutputPath);
      const text = movedResult(textOf(result), call.hasPrinted, call.monitor, Date.now());
      return {
        content: [{ type: "text", text }],
        details: { ...result.details, movedTo: { id: call.monitor.id, ports: call.monitor.ports } },
      };
    },
  };
  return tool as unknown as ToolDefinition;
}

function textOf({ content }: BashResult): string {
  return content.map((part) => (part.type === "text" ? part.text : "")).join("");
}
