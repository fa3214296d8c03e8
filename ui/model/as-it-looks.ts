import { redrawnTailOf } from "../../src/output/tail.ts";
import type { LogView, ScreenView } from "../../src/state/views.ts";

let last: { key: string; lines: string[] | undefined } | undefined;

/** At most `count` lines of a full screen, or of a display that redraws itself. Nothing for output that reads as its log does. */
export function asItLooks(log: LogView, screen: ScreenView | undefined, count: number): string[] | undefined {
  if (screen) {
    const { lines, row } = screen.wrapped ?? screen;
    const first = Math.max(Math.min(row, lines.length) - count, 0);
    return lines.slice(first, first + count);
  }
  // This is asked for each key, and emulating takes milliseconds.
  const key = [log.path, log.end, log.restarts?.length, count].join();
  if (last?.key !== key) last = { key, lines: redrawnTailOf(log, count) };
  return last.lines;
}
