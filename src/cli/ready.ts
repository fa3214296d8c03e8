// What `run --ready` and `restart` do before and after the start.
import type { Project } from "../client/project.ts";
import { refuseStartOnTakenPort } from "../client/taken-port.ts";
import { type MonitorRequest, specOf } from "../monitors/spec.ts";
import type { Start } from "../protocol/calls.ts";
import { describeEnding, describeReady } from "../state/describe.ts";

export function refuseIfPortIsTaken(project: Project, request: MonitorRequest): Promise<void> {
  return refuseStartOnTakenPort(project, specOf(request, process.cwd()), request.keep === true);
}

/** Throws, with the cause, unless the monitor becomes ready. */
export async function untilReady(project: Project, id: string, limitMs?: number): Promise<void> {
  const start = await (await project.engineOf(id)).awaitStart(id, limitMs);
  const { ready, phase } = start.monitor;
  // A command such as `docker compose up -d` ends well as soon as its server is ready.
  const isWell = phase.status === "running" || phase.status === "completed";
  if (!ready?.isReached || ready.hasStoppedListening || !isWell) {
    throw new Error(`Monitor ${id} ${describeFailure(start)}`);
  }
  console.error(`pi-monitors: Monitor ${id} is ${describeReady(start.monitor)}.`);
}

function describeFailure({ monitor: { id, phase, ready, headline }, problem }: Start): string {
  const seeLog = `"pi-monitors logs ${id}" shows its output.`;
  if (phase.status !== "running") {
    const when = ready?.isReached ? "as soon as it was ready" : "before it was ready";
    return `ended ${when} (${describeEnding(phase)}). ${seeLog}${headline?.isError ? `\n${headline.text}` : ""}`;
  }
  if (problem?.kind === "ready-failed") return `runs, but there is no way to tell when it is ready. ${problem.reason}`;
  if (ready?.hasStoppedListening) return `runs, but has stopped listening. ${seeLog}`;
  const cause = problem?.cause.text ?? headline?.text;
  return `is not ready, and runs on. ${seeLog}${cause ? `\n${cause}` : ""}`;
}
