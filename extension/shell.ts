import { delimiter, join } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Shell } from "../src/process/invocation.ts";
import { expandHome } from "../src/system/paths.ts";
import type { Kit } from "./kit.ts";

/** The shell, the settings and the environment of Pi's bash tool. Pi exports only the first. */
export function shellOf(pi: ExtensionAPI, ctx: ExtensionContext, kit: Kit): Shell {
  const { shellPath, shellCommandPrefix } = pi.getSettings();
  const { shell, args } = kit.getShellConfig(shellPath && expandHome(shellPath));
  const ownTools = join(kit.getAgentDir(), "bin");
  const paths = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const env = {
    ...process.env,
    PATH: (paths.includes(ownTools) ? paths : [ownTools, ...paths]).join(delimiter),
    PI_SESSION_ID: ctx.sessionManager.getSessionId(),
    PI_SESSION_FILE: ctx.sessionManager.getSessionFile(),
    PI_PROVIDER: ctx.model?.provider,
    PI_MODEL: ctx.model?.id,
    PI_REASONING_LEVEL: ctx.thinkingLevel,
  };
  return { path: shell, args, prefix: shellCommandPrefix, env };
}
