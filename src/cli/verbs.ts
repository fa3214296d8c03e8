import { constants } from "node:os";
import type { Client } from "../engine/client.ts";
import { MAX_TEXT_BYTES } from "../limits.ts";
import type { MonitorRequest } from "../monitors/spec.ts";
import { settingsPath } from "../paths.ts";
import { quoteForShell } from "../process/quoting.ts";
import { describeEnding, plural } from "../store/describe.ts";

/** The command gets this shell's folder and environment, as it would if it were typed here. */
export async function run(client: Client, words: string[], options: MonitorRequest): Promise<void> {
  const command = words.length === 1 ? words[0] : words.map(quoteForShell).join(" ");
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== ""));
  const env = { ...process.env, PI_SESSION_ID: undefined };
  const { monitor, twinId } = await client.call.startMonitor({
    ...given,
    command,
    cwd: process.cwd(),
    env,
    isFromUser: true,
  });
  console.log(monitor.id);
  if (twinId) console.error(`pi-monitors: Monitor ${twinId} is identical and still running.`);
}

export async function stop(client: Client, id: string): Promise<void> {
  const phase = (await client.call.stopMonitor(id, "user"))?.phase;
  if (phase?.status === "stopped" && phase.exit.neededSigkill)
    console.error(`pi-monitors: Monitor ${id}: ${describeEnding(phase)}`);
}

export async function wait(client: Client, id: string): Promise<void> {
  const { phase } = await client.call.awaitMonitor(id);
  if (phase.status === "running" || phase.status === "completed") return;
  const { code, signal } = phase.exit;
  if (phase.status === "stopped" || code === undefined)
    console.error(`pi-monitors: Monitor ${id}: ${describeEnding(phase)}`);
  // A command that is stopped has not succeeded, however politely it leaves.
  process.exitCode = code || (signal ? 128 + constants.signals[signal as NodeJS.Signals] : 1);
}

export async function emit(client: Client, event: string, payload = ""): Promise<void> {
  const count = await client.call.emit(event, payload === "-" ? await readPayload() : payload);
  console.log(`${plural(count, "loop")} fired`);
}

export async function trust(folder: string): Promise<void> {
  const { readAutoStart } = await import("../settings/auto-start.ts");
  const { approve, describeAutoStart } = await import("../settings/approvals.ts");
  const entries = readAutoStart(folder);
  if (entries.length === 0)
    throw new Error(`There are no auto-start commands in ${settingsPath(folder)}. Run this in the project's folder.`);
  approve(folder, entries);
  console.log(describeAutoStart(entries));
  console.error("Approved. These start with Pi in this folder, until they change.");
}

async function readPayload(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > MAX_TEXT_BYTES)
      throw new Error("The payload is over the limit of 64 KB. Put it in a file, and send the file's path.");
  }
  return new TextDecoder().decode(bytes);
}
