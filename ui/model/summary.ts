import { plural } from "../../src/state/describe.ts";
import { hasErrors, hasFailed, needsIn } from "../../src/state/health.ts";
import type { LoopView, MonitorView, WakesView } from "../../src/state/views.ts";
import type { Toned } from "../theme.ts";

const NONE = { needs: 0, failed: 0, withErrors: 0, waiting: 0, held: 0, running: 0, loops: 0 };

export type Counts = typeof NONE;

export function countsOf(
  monitors: MonitorView[],
  loops: LoopView[],
  wakes: WakesView | undefined,
  now: number,
): Counts {
  return {
    needs: needsIn(monitors, loops, wakes).length,
    failed: monitors.filter(hasFailed).length,
    withErrors: monitors.filter((monitor) => hasErrors(monitor, now)).length,
    waiting: monitors.filter(({ isWaitingForInput }) => isWaitingForInput).length,
    held: wakes?.hold ? 1 : 0,
    running: monitors.filter(({ phase }) => phase.status === "running").length,
    loops: loops.length,
  };
}

export function sumOf(all: Counts[]): Counts {
  const sum = { ...NONE };
  for (const name of Object.keys(sum) as (keyof Counts)[]) for (const counts of all) sum[name] += counts[name];
  return sum;
}

/** What matters most comes first, so a narrow place can leave off the end. */
export function summaryOf({ needs, failed, withErrors, waiting, held, running, loops }: Counts): Toned[] {
  const parts: (Toned | false)[] = [
    needs > 0 && { text: needs > 1 ? ` ▲ needs you (${needs}) ` : " ▲ needs you ", tone: "alert" },
    failed > 0 && { text: `${failed} failed`, tone: "error" },
    withErrors > 0 && { text: `${withErrors} with errors`, tone: "error" },
    waiting > 0 && { text: `${waiting} waiting`, tone: "warning" },
    held > 0 && { text: "wakes held", tone: "warning" },
    running > 0 && { text: `${running} running`, tone: "success" },
    loops > 0 && { text: plural(loops, "loop"), tone: "accent" },
  ];
  return parts.filter((part) => part !== false);
}
