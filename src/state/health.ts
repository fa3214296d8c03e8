// What a glance at a session should tell. Pi's footer and the dashboard count in the same way.
import { MINUTE } from "../time/duration.ts";
import { loopLabel, monitorLabel } from "./describe.ts";
import type { LoopView, MonitorView, Need, WakesView } from "./views.ts";

/** For this long, an error that a running command has printed counts as its state. */
const FRESH_ERROR_MS = 5 * MINUTE;

/** A failure that has been tried again since is history. */
export function hasFailed({ phase, isSuperseded }: Pick<MonitorView, "phase" | "isSuperseded">): boolean {
  return (phase.status === "error" || phase.status === "down") && !isSuperseded;
}

/** It runs, but the last that it had to say was an error. */
export function hasErrors({ phase, headline }: MonitorView, now: number): boolean {
  if (phase.status !== "running" || !headline?.isError) return false;
  return headline.isOnScreen === true || now - headline.at < FRESH_ERROR_MS;
}

/** All that the person is needed for. */
export function needsIn(monitors: MonitorView[], loops: LoopView[], wakes: WakesView | undefined): Need[] {
  return [
    ...monitors.flatMap((each) => (each.needsYou ? { item: monitorLabel(each), reason: each.needsYou } : [])),
    ...loops.flatMap((each) => (each.needsYou ? { item: loopLabel(each), reason: each.needsYou } : [])),
    ...(wakes?.needs ?? []),
  ];
}
