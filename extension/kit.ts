import type * as agent from "@earendil-works/pi-coding-agent";
import type * as tui from "@mariozechner/pi-tui";
import type { Install } from "../src/system/paths.ts";

/** Pi's own modules, which the bundle gets from the entry instead of importing them. */
export interface Kit
  extends Pick<
    typeof agent,
    | "AgentSession"
    | "copyToClipboard"
    | "createBashToolDefinition"
    | "createLocalBashOperations"
    | "getAgentDir"
    | "getShellConfig"
  > {
  install: Install;
  tui: typeof tui;
}
