// Pi hands its own modules only to a .ts entry, and transpiles whatever imports them: so this file stays tiny.
import { AgentSession, copyToClipboard, getAgentDir, getShellConfig } from "@earendil-works/pi-coding-agent";
import * as tui from "@mariozechner/pi-tui";
import { Type } from "typebox";
import { load } from "../loader/load.js";

export default async function piMonitors(pi: unknown): Promise<void> {
  const { module, install } = await load("extension");
  module.activate(pi, { install, tui, Type, AgentSession, copyToClipboard, getAgentDir, getShellConfig });
}
