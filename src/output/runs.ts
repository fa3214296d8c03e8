// A log holds all runs of its command. Where one ends and the next begins is known only from its view.
import type { LogView } from "../state/views.ts";

/** Stands between two runs wherever output is shown. */
export const RESTART_MARK = "──── restarted ────";

export function startOfCurrentRun({ restarts, start }: LogView): number {
  return Math.max(restarts?.at(-1) ?? 0, start);
}

/** The restarts from `from` on and before `to`. */
export function restartsWithin({ restarts = [] }: Pick<LogView, "restarts">, from: number, to: number): number[] {
  return restarts.filter((offset) => offset >= from && offset < to);
}

/** The parts of `bytes`, which lie at `offset` in a log. A restart stands between each part and the next. */
export function splitAtRestarts(bytes: Buffer, offset: number, restarts: number[]): Buffer[] {
  const edges = [0, ...restarts.map((restart) => restart - offset), bytes.length];
  return edges.slice(1).map((edge, index) => bytes.subarray(edges[index], edge));
}
