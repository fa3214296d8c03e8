// Figures and states in the few cells that a table has for them.
import { countdown, plural } from "../src/state/describe.ts";
import { hasErrors } from "../src/state/health.ts";
import type { Cost, LoopView, MonitorView, Usage } from "../src/state/views.ts";
import type { Tone } from "./theme.ts";

/** A state as a glyph and a word, so that it reads without colour too. */
export interface Badge {
  glyph: string;
  word: string;
  tone: Tone;
}

export function monitorBadge(monitor: MonitorView, now: number): Badge {
  const badge = badgeOfPhase(monitor, now);
  return monitor.needsYou ? { ...badge, glyph: "▲", tone: badge.tone === "error" ? "error" : "warning" } : badge;
}

function badgeOfPhase(monitor: MonitorView, now: number): Badge {
  const { phase } = monitor;
  if (phase.status === "running") {
    if (phase.step !== "live")
      return { glyph: "○", word: phase.step === "backoff" ? "crashed" : "stopping", tone: "warning" };
    if (monitor.isWaitingForInput) return { glyph: "?", word: "waiting", tone: "warning" };
    if (hasErrors(monitor, now)) return { glyph: "!", word: "running", tone: "error" };
    return { glyph: "●", word: "running", tone: "success" };
  }
  if (phase.status === "completed") return { glyph: "✓", word: "completed", tone: "muted" };
  if (phase.status === "stopped") return { glyph: "■", word: "stopped", tone: "muted" };
  const code = phase.status === "error" && phase.exit.code !== undefined ? ` ${phase.exit.code}` : "";
  return { glyph: "✗", word: phase.status + code, tone: monitor.isSuperseded ? "muted" : "error" };
}

export function loopBadge({ status, isDue, needsYou }: LoopView): Badge {
  if (needsYou) return { glyph: "▲", word: "paused", tone: "warning" };
  if (status === "paused") return { glyph: "‖", word: "paused", tone: "muted" };
  return { glyph: "↻", word: isDue ? "due" : "active", tone: "accent" };
}

export function nameOf({ name, keep }: MonitorView): string {
  return keep ? `${name} (kept)` : name;
}

/** `:3000 :9229`. */
export function describePortsBriefly(ports: number[] = []): string {
  return ports.map((port) => `:${port}`).join(" ");
}

export function nextFire({ nextFireAt, isDue }: LoopView, now: number): string {
  if (nextFireAt !== undefined) return `in ${countdown(nextFireAt, now).replace(/(?<=\d\d[a-z])\d+[a-z]$/, "")}`;
  return isDue ? "now" : "";
}

/** `950`, `12k`, `1.2M`. Nothing for none. */
export function compact(count: number): string {
  if (count < 1000) return count > 0 ? String(count) : "";
  const isThousands = count < 999_500;
  const value = count / (isThousands ? 1e3 : 1e6);
  return `${value.toFixed(value < 9.95 ? 1 : 0)}${isThousands ? "k" : "M"}`;
}

export function describeCost({ wakes, tokens }: Cost): string {
  if (wakes === 0) return "";
  return tokens > 0 ? `${plural(wakes, "wake")}, ${compact(tokens)} tokens` : plural(wakes, "wake");
}

export function cpuShare(usage: Usage | undefined): string {
  return usage?.cpuPercent === undefined ? "" : `${Math.round(usage.cpuPercent)}%`;
}

export function timeOfDay(at: number): string {
  return new Date(at).toTimeString().slice(0, 8);
}
