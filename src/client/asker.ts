import type { Outsider } from "../monitors/spec.ts";

/** Who runs this `pi-monitors` command. Pi gives the variable to the commands of its bash tool, and we give it to monitors. */
export function whoAsks(): Outsider {
  return process.env.PI_SESSION_ID ? "script" : "user";
}
