import { existsSync } from "node:fs";
import type { AutoStart } from "../src/settings/auto-start.ts";
import { isSameJob, jobOf } from "../src/state/job.ts";
import { messageOf, quote } from "../src/system/errors.ts";
import { settingsPath } from "../src/system/paths.ts";
import type { Session } from "./session.ts";

/** Starts the user's own watcher, and those of the project that the user has approved and Pi trusts. */
export async function autoStart(session: Session): Promise<void> {
  const command = process.env.PI_MONITORS_AUTO_START?.trim();
  if (command) await start(session, { command });
  for (const entry of await approvedEntries(session)) {
    if (entry.command !== command || Object.keys(entry).length > 1) await start(session, entry);
  }
}

async function approvedEntries(session: Session): Promise<AutoStart[]> {
  const { cwd, ui } = session.ctx;
  if (!existsSync(settingsPath(cwd))) return [];
  if (!session.ctx.isProjectTrusted()) {
    session.notify("This project's watchers were not started, because Pi does not trust the project.");
    return [];
  }
  const { readAutoStart } = await import("../src/settings/auto-start.ts");
  const { approve, describeAutoStart, isApproved } = await import("../src/settings/approvals.ts");
  const entries = readAutoStart(cwd);
  if (entries.length === 0 || isApproved(cwd, entries)) return entries;
  const question = `.pi/monitors.json asks to run these whenever Pi starts in this folder:\n\n${describeAutoStart(entries)}`;
  if (!(await ui.confirm("Start this project's watchers?", question, { signal: session.closing }))) {
    session.notify("This project's watchers were not started. To approve them later, run: pi-monitors trust");
    return [];
  }
  approve(cwd, entries);
  return entries;
}

async function start(session: Session, entry: AutoStart): Promise<void> {
  try {
    const request = { ...entry, watch: true, startedBy: "user" } as const;
    const job = jobOf(await (await session.host.own()).call.checkMonitor(request));
    const { monitors } = await session.project.snapshot();
    const isRunning = monitors.some((monitor) => monitor.phase.status === "running" && isSameJob(monitor, job));
    if (!isRunning) await session.project.start(request, session.shell);
  } catch (error) {
    session.notify(`${quote(entry.command)} could not be auto-started: ${messageOf(error)}`, "error");
  }
}
