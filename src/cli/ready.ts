// What `run --ready` does before and after the start.
import type { Project } from "../client/project.ts";
import { isKeptTwin, refuseTakenPort } from "../client/taken-port.ts";
import { type MonitorRequest, specOf } from "../monitors/spec.ts";
import { describeEnding, describeReady } from "../state/describe.ts";

export async function refuseIfPortIsTaken(project: Project, request: MonitorRequest): Promise<void> {
  const spec = specOf(request, process.cwd());
  if (typeof spec.ready?.port === "number")
    await refuseTakenPort(project, spec.ready.port, (holder) => isKeptTwin(holder, request, spec));
}

/** Throws, with the cause, unless the monitor becomes ready. */
export async function untilReady(project: Project, id: string): Promise<void> {
  const monitor = await (await project.engineOf(id)).awaitStart(id);
  const { phase, ready, headline } = monitor;
  if (ready?.isReached) return console.error(`pi-monitors: Monitor ${id} is ${describeReady(monitor)}.`);
  if (phase.status === "running") throw new Error(`Monitor ${id} runs, but there is no way to tell when it is ready.`);
  const cause = headline?.isError ? `\n${headline.text}` : "";
  throw new Error(
    `Monitor ${id} ended before it was ready (${describeEnding(phase)}). "pi-monitors logs ${id}" shows its output.${cause}`,
  );
}
