// Pi hands its own modules only to a .ts entry, and transpiles whatever imports them: so this file stays tiny.
import {
  AgentSession,
  copyToClipboard,
  createBashToolDefinition,
  createLocalBashOperations,
  type ExtensionAPI,
  getAgentDir,
  getShellConfig,
} from "@earendil-works/pi-coding-agent";
import * as tui from "@mariozechner/pi-tui";

export default async function piMonitors(pi: ExtensionAPI): Promise<void> {
  const sayAtStart = (message: string): unknown =>
    pi.on("session_start", (_, ctx) => (ctx.hasUI ? ctx.ui.notify(message, "error") : console.error(message)));
  // Pi refuses to start if an extension throws, so even the loader is imported in here.
  try {
    const complaint = (await import("../loader/system.js")).complaintAboutSystem();
    if (complaint) return void sayAtStart(`pi-monitors: ${complaint}`);
    const { load } = await import("../loader/entry.js");
    const { module, install } = await load("extension");
    module.activate(pi, {
      install,
      tui,
      AgentSession,
      copyToClipboard,
      createBashToolDefinition,
      createLocalBashOperations,
      getAgentDir,
      getShellConfig,
    });
  } catch (error) {
    const cause = error instanceof Error ? error.message : error;
    sayAtStart(`pi-monitors could not load, so monitors and loops are off. ${cause}\n/reload tries again.`);
  }
}
