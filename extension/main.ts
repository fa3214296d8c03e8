import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { autoStart } from "./auto-start.ts";
import { registerLoopCommand } from "./commands/loop.ts";
import { registerMonitorsCommand } from "./commands/monitors.ts";
import type { Kit } from "./kit.ts";
import { registerWakeCard } from "./renderers.ts";
import { Session } from "./session.ts";
import { loopTools } from "./tools/loops.ts";
import { monitorTools } from "./tools/monitors.ts";

/** Called anew for each session and each reload, while this module is evaluated only once: so it keeps no state. */
export function activate(pi: ExtensionAPI, kit: Kit): void {
  const session = new Session(pi, kit);
  for (const tool of [...monitorTools(session), ...loopTools(session)]) pi.registerTool(tool);
  registerMonitorsCommand(session);
  registerLoopCommand(session);
  registerWakeCard(pi, kit);

  pi.on("session_start", async (event, ctx) => {
    await session.open(event, ctx);
    // Not awaited: a dialog that is awaited here makes Pi exit in RPC mode.
    if (event.reason === "startup" && session.isAttended) session.inBackground(autoStart(session));
  });
  pi.on("session_shutdown", ({ reason }) => session.close(reason));
  pi.on("session_before_switch", ({ targetSessionFile }) => session.confirmLeaving(targetSessionFile));
  pi.on("session_before_fork", () => session.confirmLeaving());
}
