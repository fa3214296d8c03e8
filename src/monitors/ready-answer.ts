// How a wait for `ready` has turned out.
import type { MonitorView } from "../state/views.ts";
import type { Section } from "../wakes/section.ts";
import type { StartProblem } from "./serving.ts";
import type { Ready } from "./spec.ts";

export type ReadyAnswer = StillRunning | EndedEarly;

export interface StillRunning {
  hasEnded: false;
  monitor: MonitorView;
  answeredAt: number;
  wanted: Ready | undefined;
  /** Present if it is not ready, and waiting on would be in vain. */
  problem?: StartProblem;
  /** The status with which its URL has last answered. */
  lastStatus?: number;
  /** The lines that have fitted its `match`, if it is not ready. */
  matches: string;
  /** Its first lines if it is ready, and otherwise its last. */
  lines: string;
  /** `lines` hold the matches and the problem's errors too. Otherwise those are left out of them. */
  linesHoldAll: boolean;
  hasPrinted: boolean;
}

interface EndedEarly {
  hasEnded: true;
  monitor: MonitorView;
  /** What would have woken the agent. */
  wake: Section;
}
