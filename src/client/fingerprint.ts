import { createHash } from "node:crypto";
import { tmpdir } from "node:os";
import { inheritedState } from "../process/inherited-state.ts";
import { realPath } from "../system/paths.ts";

/** The variables that apply to a whole engine. Each command gets all the others from its own caller. */
const ENGINE_SETTINGS = ["PI_MONITORS_MAX_LOG_BYTES", "PI_MONITORS_NOTIFY", "PI_LOOP_DEBUG"];

/**
 * A hash of all that an engine would take from this process. Callers with the same fingerprint can share an engine,
 * since it treats their commands just as one of their own would.
 */
export async function engineFingerprint(bundle: string): Promise<string> {
  // The program tells the `pi-monitors` command from a Pi, whose dashboard can start engines too.
  const program = realPath(process.argv[1] ?? process.execPath);
  const variables = [...ENGINE_SETTINGS, ...variablesOfNotifyCommand()].map((name) => process.env[name]);
  const facts = [program, bundle, tmpdir(), variables, await inheritedState()];
  return createHash("sha256").update(JSON.stringify(facts)).digest("hex");
}

/** With no Pi open, the notify command runs in the engine's environment, so the variables that it uses must agree. */
function variablesOfNotifyCommand(): string[] {
  const command = process.env.PI_MONITORS_NOTIFY;
  if (!command) return [];
  return ["PATH", ...(command.match(/(?<=\$\{?)\w+/g) ?? [])];
}
