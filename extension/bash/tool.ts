import type { AgentToolResult, BashToolDetails, ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { movedResult } from "../../src/agent/monitor-results.ts";
import { debug } from "../../src/system/debug.ts";
import { expandHome } from "../../src/system/paths.ts";
import { timerClock } from "../../src/time/clock.ts";
import type { Kit } from "../kit.ts";
import { isNested } from "../tools/define.ts";
import { BashCall } from "./call.ts";
import type { Mover } from "./mover.ts";
import type { BashSlot } from "./slot.ts";

type BashResult = AgentToolResult<BashToolDetails | undefined>;

/** Pi's own bash tool, whose calls can move to the background. */
export function movableBashTool(pi: ExtensionAPI, kit: Kit, cwd: string, slot: BashSlot, mover: Mover): ToolDefinition {
  const { shellPath, shellCommandPrefix: commandPrefix } = pi.getSettings();
  const local = kit.createLocalBashOperations({ shellPath: shellPath && expandHome(shellPath) });
  const plain = kit.createBashToolDefinition(cwd, { commandPrefix, operations: local });
  const tool: typeof plain = {
    ...plain,
    async execute(id, input, signal, onUpdate, ctx) {
      if (!slot.confirm()) {
        const { result, isError } = await ctx.executeTool("bash", input, { signal, onUpdate });
        return { ...result, isError } as BashResult;
      }
      if (isNested(id)) return plain.execute(id, input, signal, onUpdate, ctx);
      const call = new BashCall(input.command, input.timeout !== undefined, timerClock);
      const operations = { exec: (...args: Parameters<typeof local.exec>) => call.run(local.exec, ...args) };
      const watched = kit.createBashToolDefinition(cwd, { commandPrefix, operations });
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
      const shown = result.content.map((part) => (part.type === "text" ? part.text : "")).join("");
      call.passOnEarlier(result.details?.fullOutputPath, shown);
      return {
        content: [{ type: "text", text: movedResult(shown, call.monitor, Date.now()) }],
        details: result.details,
      };
    },
  };
  return tool as unknown as ToolDefinition;
}
