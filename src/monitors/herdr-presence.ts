import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { herdrSocketPath } from "./herdr-socket.ts";

/** Whether Herdr is installed or running. */
export function hasHerdr(env: NodeJS.ProcessEnv): boolean {
  if (env.HERDR_SOCKET_PATH || env.HERDR_PANE_ID || existsSync(herdrSocketPath(env))) return true;
  return (env.PATH ?? "").split(delimiter).some((folder) => folder !== "" && existsSync(join(folder, "herdr")));
}
