import { constants } from "node:os";
import { attach } from "../client/attach.ts";
import type { Project } from "../client/project.ts";
import type { LoopAction } from "../loops/scheduler.ts";
import type { MonitorRequest, Outsider } from "../monitors/spec.ts";
import { defaultShell } from "../process/default-shell.ts";
import { quoteForShell } from "../process/quoting.ts";
import { describeEnding, plural } from "../state/describe.ts";
import { MAX_TEXT_BYTES } from "../state/limits.ts";
import { settingsPath } from "../system/paths.ts";

/** The command gets this shell's folder and environment, as it would if it were typed here. */
export async function run(project: Project, words: string[], options: MonitorRequest): Promise<void> {
  const command = words.length === 1 ? words[0] : words.map(quoteForShell).join(" ");
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== ""));
  const shell = defaultShell();
  const request = { ...given, command, cwd: process.cwd(), env: shell.env, startedBy: whoAsks() };
  const { monitor, twinId, wasRunning } = await project.start(request, shell);
  console.log(monitor.id);
  if (wasRunning)
    console.error(`pi-monitors: Monitor ${monitor.id} is identical, kept and running, so nothing new was started.`);
  if (twinId) console.error(`pi-monitors: Monitor ${twinId} is identical and still running.`);
}

export async function restart(project: Project, id: string): Promise<void> {
  await (await project.engineOf(id)).restartMonitor(id, defaultShell(), whoAsks());
}

export async function input(project: Project, id: string, text: string, end: boolean): Promise<void> {
  await (await project.engineOf(id)).typeInto(id, { text, end });
}

export async function takeOver(project: Project, id: string): Promise<void> {
  const engine = await project.engineOf(id);
  const signalled = new AbortController();
  for (const signal of ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"] as const) {
    process.once(signal, () => {
      process.exitCode = 128 + constants.signals[signal];
      signalled.abort();
    });
  }
  const outcome = await attach(engine, id, process, signalled.signal);
  console.error(`pi-monitors: Monitor ${id} ${outcome === "ended" ? "has ended" : "runs on"}.`);
}

export async function manageLoop({ engines }: Project, id: string, action: LoopAction): Promise<void> {
  await (await engines.own()).call.manageLoop(id, action, whoAsks() === "user" ? "user" : "agent");
}

export async function stop(project: Project, id: string): Promise<void> {
  const phase = (await (await project.readerOf(id)).stop(id))?.phase;
  if (phase?.status === "stopped" && phase.exit.neededSigkill)
    console.error(`pi-monitors: Monitor ${id}: ${describeEnding(phase)}`);
}

export async function wait(project: Project, id: string): Promise<void> {
  const { phase } = await (await project.readerOf(id)).awaitMonitor(id);
  if (phase.status === "running" || phase.status === "completed") return;
  const { code, signal } = phase.exit;
  if (phase.status === "stopped" || code === undefined)
    console.error(`pi-monitors: Monitor ${id}: ${describeEnding(phase)}`);
  // A command that is stopped has not succeeded, however politely it leaves.
  process.exitCode = code || (signal ? 128 + constants.signals[signal as NodeJS.Signals] : 1);
}

export async function emit(project: Project, event: string, payload = ""): Promise<void> {
  const count = await (await project.engines.own()).call.emit(event, payload === "-" ? await readPayload() : payload);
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

/** Pi gives this variable to the commands of its bash tool, and we give it to monitors. */
function whoAsks(): Outsider {
  return process.env.PI_SESSION_ID ? "script" : "user";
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
