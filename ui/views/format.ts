import { countdown } from "../../src/state/describe.ts";
import type { LoopView, MonitorView, Progress, Usage } from "../../src/state/views.ts";
import type { Theme, Tone } from "../theme.ts";

/** Short of a full cell, so that the rows of a list do not run into each other. */
const SPARKS = "▁▂▃▄▅▆";

/** A state as a glyph and a word, so that it reads without colour too. */
export interface Badge {
  glyph: string;
  word: string;
  tone: Tone;
}

export function monitorBadge({ phase, isWaitingForInput }: MonitorView): Badge {
  if (phase.status === "running") {
    if (phase.step === "live" && isWaitingForInput) return { glyph: "?", word: "waiting", tone: "warning" };
    if (phase.step === "live") return { glyph: "●", word: "running", tone: "success" };
    return { glyph: "○", word: phase.step === "backoff" ? "crashed" : "stopping", tone: "warning" };
  }
  if (phase.status === "completed") return { glyph: "✓", word: "completed", tone: "accent" };
  if (phase.status === "stopped") return { glyph: "■", word: "stopped", tone: "muted" };
  const code = phase.status === "error" && phase.exit.code !== undefined ? ` ${phase.exit.code}` : "";
  return { glyph: "✗", word: phase.status + code, tone: "error" };
}

export function loopBadge({ status, isDue }: LoopView): Badge {
  if (status === "paused") return { glyph: "‖", word: "paused", tone: "warning" };
  return { glyph: "↻", word: isDue ? "due" : "active", tone: "accent" };
}

export function nextFire({ nextFireAt, isDue }: LoopView, now: number): string {
  return nextFireAt === undefined ? (isDue ? "now" : "") : `in ${countdown(nextFireAt, now)}`;
}

export function progressBar({ current = 0, total }: Progress, cells: number, theme: Theme): string {
  const share = total ? Math.min(current / total, 1) : 0;
  const full = Math.floor(share * cells);
  return `${theme.accent("━".repeat(full))}${theme.border("─".repeat(cells - full))} ${`${Math.floor(share * 100)}%`.padStart(4)}`;
}

/** Each second's output, against the busiest of them. A silent second is empty. */
export function sparkline(activity: number[], cells: number): string {
  const seconds = activity.slice(-cells);
  const most = Math.max(...seconds);
  return seconds.map((bytes) => (bytes === 0 ? " " : SPARKS[Math.ceil((bytes / most) * SPARKS.length) - 1])).join("");
}

/** `950`, `12k`, `1.2M`. Nothing for none. */
export function compact(count: number): string {
  if (count < 1000) return count > 0 ? String(count) : "";
  const [value, unit] = count < 999_500 ? [count / 1e3, "k"] : [count / 1e6, "M"];
  return `${value.toFixed(value < 9.95 ? 1 : 0)}${unit}`;
}

export function cpuShare(usage: Usage | undefined): string {
  return usage?.cpuPercent === undefined ? "" : `${Math.round(usage.cpuPercent)}%`;
}

export function timeOfDay(at: number): string {
  return new Date(at).toTimeString().slice(0, 8);
}
