import { constants } from "node:os";
import { isAbsolute } from "node:path";
import { whoAsks } from "../client/asker.ts";
import { attach } from "../client/attach.ts";
import type { Project } from "../client/project.ts";
import { describeKeptTwin, describeTwin } from "../client/twins.ts";
import type { LoopAction } from "../loops/scheduler.ts";
import { describeEnvironment } from "../monitors/environment.ts";
import type { MonitorRequest } from "../monitors/spec.ts";
import type { WaitWish } from "../monitors/waiting.ts";
import { defaultShell } from "../process/default-shell.ts";
import { quoteForShell } from "../process/quoting.ts";
import { describeEnding, describeLackOfPty, plural } from "../state/describe.ts";
import { MAX_TEXT_BYTES, READY_WAIT_MS } from "../state/limits.ts";
import type { Ending } from "../state/views.ts";
import { messageOf } from "../system/errors.ts";
import { realPath, settingsPath } from "../system/paths.ts";

/** As timeout(1) has it. */
const TIMED_OUT = 124;

/** The command gets this shell's folder and environment, as it would if it were typed here. */
export async function run(project: Project, words: string[], options: MonitorRequest): Promise<void> {
  const command = words.length === 1 ? words[0] : words.map(quoteForShell).join(" ");
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== ""));
  const shell = defaultShell();
  const request = { ...given, command, cwd: folderAsTyped(), env: shell.env, startedBy: whoAsks() };
  if (options.ready) await (await import("./ready.ts")).refuseIfPortIsTaken(project, request);
  const { monitor, twinId, wasRunning } = await project.start(request, shell);
  console.log(monitor.id);
  if (wasRunning) console.error(`pi-monitors: ${describeKeptTwin(monitor.id)}`);
  if (monitor.lacksPty) console.error(`pi-monitors: ${describeLackOfPty(monitor)}`);
  if (twinId) console.error(`pi-monitors: ${describeTwin(twinId)}`);
  if (options.ready && monitor.ready) await (await import("./ready.ts")).untilReady(project, monitor.id);
}

export function restart(project: Project, id: string): Promise<void> {
  return project.holdingEngineOf(id, () => restartAndWait(project, id));
}

async function restartAndWait(project: Project, id: string): Promise<void> {
  const engine = await project.engineOf(id);
  const monitor = await engine.awaitMonitor(id, -1);
  if (monitor.ready) await (await import("../client/taken-port.ts")).refuseRestartOnTakenPort(project, monitor);
  const { environment, keptTwin, twinId } = await project.restart(monitor, defaultShell(), whoAsks());
  if (environment)
    console.error(`pi-monitors: Monitor ${id} is restarted. ${describeEnvironment(environment, "this shell")}`);
  if (keptTwin) console.error(`pi-monitors: Monitor ${id} is not restarted. ${describeKeptTwin(keptTwin.id)}`);
  if (twinId) console.error(`pi-monitors: ${describeTwin(twinId)}`);
  // A bash call that has turned out to be a server gets its `ready` in the restart.
  const running = keptTwin ?? (await engine.awaitMonitor(id, -1));
  if (running.ready) await (await import("./ready.ts")).untilReady(project, running.id, READY_WAIT_MS);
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
  if (phase?.status === "stopped" && (phase.exit.neededSigkill || phase.exit.unconfirmed))
    console.error(`pi-monitors: Monitor ${id}: ${describeEnding(phase)}`);
}

/** One that cannot be stopped is reported, and spares none of the others. */
export async function stopAll(project: Project): Promise<void> {
  const running = (await project.snapshot()).monitors.filter(({ phase }) => phase.status === "running");
  const outcomes = await Promise.allSettled(running.map(({ id }) => stop(project, id)));
  const failures = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? messageOf(outcome.reason) : []));
  const stopped = plural(running.length - failures.length, "monitor");
  console.error(`pi-monitors: ${running.length > 0 ? `Stopped ${stopped}.` : "No monitor is running."}`);
  if (failures.length > 0) throw new Error([...new Set(failures)].join("\n"));
}

export async function mute(project: Project, id: string, isMuted: boolean): Promise<void> {
  await (await project.engineOf(id)).muteMonitor(id, isMuted);
}

export async function wait(project: Project, id: string, wish: WaitWish): Promise<void> {
  const { monitor, line, isLate } = await (await project.readerOf(id)).waitFor(id, wish);
  const { phase } = monitor;
  if (line !== undefined) {
    console.log(line);
  } else if (isLate || phase.status === "running") {
    const lack = wish.match === undefined ? "" : ", and no line has matched";
    console.error(`pi-monitors: Time is up${lack}. Monitor ${id} is still running.`);
    process.exitCode = TIMED_OUT;
  } else if (wish.match !== undefined) {
    console.error(`pi-monitors: Monitor ${id} has ended (${describeEnding(phase)}), and no line matched.`);
    process.exitCode = failureCodeOf(phase);
  } else if (phase.status !== "completed") {
    if (phase.status === "stopped" || phase.exit.code === undefined)
      console.error(`pi-monitors: Monitor ${id}: ${describeEnding(phase)}`);
    process.exitCode = failureCodeOf(phase);
  }
}

/** Never 0. A command that is stopped has not succeeded, however politely it leaves. */
function failureCodeOf({ exit: { code, signal } }: Ending): number {
  return code || (signal ? 128 + constants.signals[signal as NodeJS.Signals] : 1);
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

/** The current folder with the links that the shell came through, so that a restart follows them anew. */
function folderAsTyped(): string {
  const { PWD } = process.env;
  return PWD && isAbsolute(PWD) && realPath(PWD) === process.cwd() ? PWD : process.cwd();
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
