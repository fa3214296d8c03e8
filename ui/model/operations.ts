// What keys have an engine do, to the monitor, the loop or the session that is selected.
import { attach } from "../../src/client/attach.ts";
import type { Client } from "../../src/client/client.ts";
import type { Project } from "../../src/client/project.ts";
import { refuseRestartOnTakenPort } from "../../src/client/taken-port.ts";
import { describeKeptTwin, describeTwin } from "../../src/client/twins.ts";
import type { LoopAction } from "../../src/loops/scheduler.ts";
import { describeEnvironment } from "../../src/monitors/environment.ts";
import { defaultShell } from "../../src/process/default-shell.ts";
import { projectName } from "../../src/state/describe.ts";
import type { Dashboard } from "./dashboard.ts";
import { keyOfMonitor } from "./list.ts";

export async function stopMonitor(dashboard: Dashboard): Promise<void> {
  const id = dashboard.monitor?.id ?? "";
  await (await projectOf(dashboard).readerOf(id)).stop(id);
}

export async function restartMonitor(dashboard: Dashboard): Promise<void> {
  const id = dashboard.monitor?.id ?? "";
  const project = projectOf(dashboard);
  // The dashboard's own copy has its long texts cut, and so could not be compared with other jobs.
  const monitor = await (await project.engineOf(id)).awaitMonitor(id, -1);
  await refuseRestartOnTakenPort(project, monitor);
  const { environment, keptTwin, twinId } = await project.restart(monitor, defaultShell(), "user");
  if (keptTwin) dashboard.warn(`Monitor #${id} is not restarted. ${describeKeptTwin(keptTwin.id)}`);
  if (!environment) return;
  const used = describeEnvironment(environment, "this dashboard");
  if (twinId) dashboard.warn(`${describeTwin(twinId)} ${used}`);
  else if (environment.source === "first") dashboard.say(used, "muted");
  else dashboard.warn(used);
}

export async function changeMonitor(
  dashboard: Dashboard,
  change: (engine: Client["call"], id: string) => Promise<unknown>,
): Promise<void> {
  const id = dashboard.monitor?.id ?? "";
  await change(await projectOf(dashboard).engineOf(id), id);
}

export async function manageLoop(dashboard: Dashboard, action: LoopAction): Promise<void> {
  const id = dashboard.loop?.id ?? "";
  await (await projectOf(dashboard).engines.own()).call.manageLoop(id, action, "user");
}

export async function toggleKeep(dashboard: Dashboard): Promise<void> {
  const keep = !dashboard.monitor?.keep;
  await changeMonitor(dashboard, (engine, id) => engine.updateMonitor(id, { keep }));
  sayInPager(dashboard, keep ? "It is kept, and runs on after Pi ends." : "It is no longer kept.");
}

export async function toggleMute(dashboard: Dashboard): Promise<void> {
  const isMuted = !dashboard.monitor?.isMuted;
  await changeMonitor(dashboard, (engine, id) => engine.muteMonitor(id, isMuted));
  sayInPager(dashboard, isMuted ? "It is muted, so its wakes wait." : "It wakes the agent again.");
}

/** In the list, the row shows it. */
function sayInPager(dashboard: Dashboard, message: string): void {
  if (dashboard.pager) dashboard.say(message, "muted");
}

export function takeOver(dashboard: Dashboard): Promise<void> {
  const { place } = dashboard;
  return changeMonitor(dashboard, (engine, id) => place.lendTerminal((signal) => attach(engine, id, process, signal)));
}

export async function copyLogPath(dashboard: Dashboard): Promise<void> {
  await dashboard.place.copy(dashboard.monitor?.log.path ?? "");
  dashboard.say("Copied the log's path.", "muted");
}

/** The session is the one that was selected when the question was asked, whatever happens to the list meanwhile. */
export function askForCommand(dashboard: Dashboard): void {
  const { feed } = dashboard;
  if (!feed) return;
  // With no Pi open, only a kept monitor can run.
  const keep = feed.target.listing === undefined;
  async function submit(command: string): Promise<void> {
    if (!feed || command.trim() === "") return;
    const { monitor } = await feed.project.start({ command, keep, startedBy: "user" }, defaultShell());
    dashboard.overview.selectWhenListed(keyOfMonitor(feed, monitor.id));
  }
  dashboard.ask({ label: `${keep ? "Run and keep" : "Run"} in ${projectName(feed.target.project)}: `, submit });
}

/** The line goes to the monitor that it was begun for, even if the pager closes meanwhile. */
export function askForInput(dashboard: Dashboard): void {
  const project = projectOf(dashboard);
  const id = dashboard.monitor?.id ?? "";
  dashboard.ask({ label: "input: ", submit: async (text) => (await project.engineOf(id)).typeInto(id, { text }) });
}

export function switchScope({ sessions, feed }: Dashboard): void {
  sessions.show(sessions.showsAll ? feed?.target : undefined);
}

function projectOf({ feed }: Dashboard): Project {
  if (feed) return feed.project;
  throw new Error("The dashboard is not connected to a session.");
}
