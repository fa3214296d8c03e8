import { Pattern } from "../output/pattern.ts";
import type { Stream } from "../process/run.ts";
import type { Clock } from "../time/clock.ts";
import { Frames } from "./frames.ts";
import { type Findings, Listener } from "./listener.ts";
import type { Outbox } from "./outbox.ts";
import type { MonitorSpec } from "./spec.ts";

/** The listeners for one run. A command's two streams draw on one screen, so they share its frames. */
export function listenersFor(
  { match, kind }: MonitorSpec,
  findings: Findings,
  outbox: Outbox,
  clock: Clock,
): Record<Stream, Listener> {
  const pattern = match === undefined ? undefined : new Pattern(match);
  const frames = kind === "command" ? framesFor(findings, outbox, clock) : undefined;
  return {
    stdout: new Listener(pattern ?? (kind === "watcher" ? "all" : "none"), findings, clock, frames),
    stderr: new Listener(pattern ?? "none", findings, clock, frames),
  };
}

function framesFor(findings: Findings, outbox: Outbox, clock: Clock): Frames {
  return new Frames({
    tell: (text, matches) => findings.heard(text, matches),
    withdraw: () => outbox.withdrawLines(),
    reinstate: () => outbox.reinstate(),
    hasActed: () => outbox.hasAgentActed,
    awake: () => clock.awake(),
  });
}
