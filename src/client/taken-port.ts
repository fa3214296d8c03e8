import type { MonitorRequest, MonitorSpec } from "../monitors/spec.ts";
import { isPortTaken } from "../process/ports.ts";
import { monitorLabel } from "../state/describe.ts";
import type { MonitorView } from "../state/views.ts";
import type { Project } from "./project.ts";

/** Throws if someone listens on the port that a new command is waited for on, since it would seem ready at once. */
export async function refuseTakenPort(
  project: Project,
  port: number,
  mayHoldIt: (monitor: MonitorView) => boolean,
): Promise<void> {
  if (!(await isPortTaken(port))) return;
  const running = (await project.snapshot()).monitors.filter(({ phase }) => phase.status === "running");
  const holder =
    running.find(({ ports }) => ports?.includes(port)) ??
    running.find(({ ready }) => ready?.isReached && ready.port === port);
  if (holder && mayHoldIt(holder)) return;
  const advice = holder
    ? `by ${monitorLabel(holder)}, so nothing was started. Use that one, restart it, or stop it first.`
    : "by another program, so nothing was started. Use another port, or find out whose it is.";
  throw new Error(`Port ${port} is already taken, ${advice}`);
}

/** Starting a kept monitor again returns the one that runs, which may well have the port. */
export function isKeptTwin(monitor: MonitorView, { keep }: MonitorRequest, { target, cwd }: MonitorSpec): boolean {
  return keep === true && monitor.keep && monitor.command.trim() === target.trim() && monitor.cwd === cwd;
}
