import type { Project } from "../client/project.ts";
import { describePhase, monitorLabel } from "../state/describe.ts";
import { isId, parseId } from "../state/limits.ts";
import type { MonitorView } from "../state/views.ts";
import { quote } from "../system/errors.ts";
import { oneLine } from "../text/text.ts";

const MOST_NAMED = 12;

/** The id of the monitor that has this id or this description. */
export async function idOf(project: Project, given: string): Promise<string> {
  if (isId(given)) return parseId("monitor", given);
  const { monitors, takenAt } = await project.snapshot();
  const exact = monitors.filter(({ name }) => name === oneLine(given));
  const named = exact.length > 0 ? exact : monitors.filter(({ name }) => folded(name) === folded(oneLine(given)));
  const fitting = named.filter((monitor) => !named.some((other) => hasTakenPlaceOf(other, monitor)));
  const [only, another] = fitting;
  if (only && !another) return only.id;
  const shown = (only ? fitting : monitors).slice(-MOST_NAMED);
  const lines = shown.map((monitor) => `\n  ${monitorLabel(monitor)}: ${describePhase(monitor, takenAt)}`).join("");
  if (only) throw new Error(`${fitting.length} monitors are called ${quote(given)}. Give the id of one:${lines}`);
  throw new Error(
    `No monitor is called ${quote(given)}. ${lines ? `These are here:${lines}` : "There are no monitors."}`,
  );
}

/** Whoever has run the same command again means the new run. */
function hasTakenPlaceOf(later: MonitorView, earlier: MonitorView): boolean {
  const isSameJob = later.command === earlier.command && later.cwd === earlier.cwd;
  return (
    isSameJob && earlier.phase.status !== "running" && later.startedAt >= earlier.phase.endedAt && later !== earlier
  );
}

function folded(name: string): string {
  return name.normalize().toLowerCase().replace(/\s+/g, " ");
}
