import { describePhase, monitorLabel } from "../state/describe.ts";
import { isId, parseId } from "../state/limits.ts";
import { quote } from "../system/errors.ts";
import { oneLine } from "../text/text.ts";
import type { Project } from "./project.ts";

const MOST_NAMED = 12;

/** The id of the monitor that has this id or this description. */
export async function idOf(project: Project, given: string, asker: "user" | "agent" = "user"): Promise<string> {
  if (isId(given)) return parseId("monitor", given);
  const snapshot = await project.snapshot();
  const { takenAt } = snapshot;
  const monitors = snapshot.monitors.filter(({ isPrivate }) => asker === "user" || !isPrivate);
  const exact = monitors.filter(({ name }) => name === oneLine(given));
  const named = exact.length > 0 ? exact : monitors.filter(({ name }) => folded(name) === folded(oneLine(given)));
  // Whoever has run the same job again means the new run.
  const current = named.filter(({ isSuperseded }) => !isSuperseded);
  const fitting = current.length > 0 ? current : named.slice(-1);
  const [only, another] = fitting;
  if (only && !another) return only.id;
  const shown = (only ? fitting : monitors.filter(({ isSuperseded }) => !isSuperseded)).slice(-MOST_NAMED);
  const lines = shown.map((monitor) => `\n  ${monitorLabel(monitor)}: ${describePhase(monitor, takenAt)}`).join("");
  if (only) throw new Error(`${fitting.length} monitors are called ${quote(given)}. Give the id of one:${lines}`);
  throw new Error(
    `No monitor is called ${quote(given)}. ${lines ? `These are here:${lines}` : "There are no monitors."}`,
  );
}

function folded(name: string): string {
  return name.normalize().toLowerCase().replace(/\s+/g, " ");
}
