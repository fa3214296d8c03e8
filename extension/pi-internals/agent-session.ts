import type { AgentSession, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { debug } from "../../src/system/debug.ts";

/**
 * The `AgentSession` that `pi` belongs to, or undefined if this version of Pi does not give it away. No API returns
 * it, but `pi.getActiveTools()` calls one of its methods, which is wrapped for the length of that one call.
 */
export function findAgentSession(pi: ExtensionAPI, { prototype }: typeof AgentSession): AgentSession | undefined {
  const original = prototype.getActiveToolNames;
  let found: AgentSession | undefined;
  try {
    prototype.getActiveToolNames = function (this: AgentSession) {
      found = this;
      return original.call(this);
    };
    try {
      pi.getActiveTools();
    } finally {
      prototype.getActiveToolNames = original;
    }
  } catch (error) {
    debug("Pi's AgentSession could not be found", error);
  }
  return found;
}
