// A command that is waited for on a port would seem ready at once if someone else served there already.
import { isGoodStatus, portOfUrl, statusOfUrl } from "../monitors/ready-url.ts";
import type { MonitorSpec } from "../monitors/spec.ts";
import { isPortTaken } from "../process/ports.ts";
import { monitorLabel } from "../state/describe.ts";
import { isSameJob, jobOf } from "../state/job.ts";
import type { MonitorView } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { SECOND } from "../time/duration.ts";
import type { Project } from "./project.ts";

const ANSWER_LIMIT_MS = 2 * SECOND;

/** Starting a kept job again returns the monitor that runs it, so that one may have the port. */
export function refuseStartOnTakenPort(project: Project, spec: MonitorSpec, keep: boolean): Promise<void> {
  const isKeptTwin = (holder: MonitorView): boolean => keep && holder.keep && isSameJob(holder, jobOf(spec));
  return refuseTakenPort(project, spec.ready ?? {}, isKeptTwin);
}

/** Restarting a finished kept job returns the kept monitor that runs it, if there is one, so that may have the port too. */
export function refuseRestartOnTakenPort(project: Project, monitor: MonitorView): Promise<void> {
  const isKeptTwin = (holder: MonitorView): boolean =>
    monitor.phase.status !== "running" && monitor.keep && holder.keep && isSameJob(holder, monitor);
  return refuseTakenPort(project, monitor.ready ?? {}, (holder) => holder.id === monitor.id || isKeptTwin(holder));
}

async function refuseTakenPort(
  project: Project,
  ready: { port?: number | "any"; url?: string },
  mayHoldIt: (monitor: MonitorView) => boolean,
): Promise<void> {
  const port = ready.url === undefined ? ready.port : portOfUrl(ready.url);
  if (typeof port !== "number" || !(await isServed(port, ready.url))) return;
  const running = (await project.snapshot()).monitors.filter(({ phase }) => phase.status === "running");
  const holder =
    running.find(({ ports }) => ports?.includes(port)) ??
    running.find((monitor) => monitor.ready?.isReached && monitor.ready.port === port);
  if (holder && mayHoldIt(holder)) return;
  const advice =
    holder && !holder.isPrivate
      ? `by ${monitorLabel(holder)}, so nothing was started. Use that one, restart it, or stop it first.`
      : "by another program, so nothing was started. Use another port, or find out whose it is.";
  throw new Error(`Port ${port} is already taken, ${advice}`);
}

/** A proxy may hold a URL's port for good, and answer with an error until the command behind it is up. */
async function isServed(port: number, url: string | undefined): Promise<boolean> {
  if (url !== undefined) return isGoodStatus(await statusOfUrl(url, AbortSignal.timeout(ANSWER_LIMIT_MS)));
  return isPortTaken(port).catch((error) => {
    debug("the ports cannot be listed, so the wait for ready will say so", error);
    return false;
  });
}
