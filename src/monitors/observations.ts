import type { Outcome, Progress } from "../state/views.ts";
import type { Health } from "./health.ts";
import type { Findings } from "./listener.ts";
import type { Outbox } from "./outbox.ts";
import { isSameOutcome } from "./records.ts";

interface Observed {
  outbox: Outbox;
  health(): Health;
  now(): number;
  /** What it prints while it is being stopped on purpose is no longer wanted. */
  isUnwanted(): boolean;
  /** A line has fitted its pattern, which for an unfinished line is some time after the output came. */
  heard(): void;
  progressed(): void;
  /** It has reported an outcome that is new. */
  signalled(outcome: Outcome): void;
}

/** What a monitor's output has shown since it was started. News in it goes on to the agent and to the person. */
export class Observations implements Findings {
  /** Some line has fitted its pattern. */
  hasHeard = false;
  progress: Progress | undefined;
  outcome: Outcome | undefined;

  constructor(private readonly monitor: Observed) {}

  /** `outcome` is a state that is known already, and so no news. */
  reset(outcome?: Outcome, progress?: Progress): void {
    this.hasHeard = false;
    this.outcome = outcome;
    this.progress = progress;
  }

  heard(text: string, matches: number): void {
    this.hasHeard = true;
    if (!this.monitor.isUnwanted()) this.monitor.outbox.postLines(text, matches);
    this.monitor.heard();
  }

  sighted(text: string): void {
    if (!this.monitor.isUnwanted()) this.monitor.health().matched(text, this.monitor.now());
  }

  sightedMore(text: string): void {
    this.monitor.health().traceWentOn(text);
  }

  screenWasCleared(): void {
    this.monitor.health().screenWasCleared();
  }

  traceIsGrowing(): void {
    this.monitor.outbox.settling.traceIsGrowing();
  }

  progressed(progress: Progress): void {
    const isEmpty = Object.values(progress).every((value) => value === undefined);
    if (!isEmpty) this.progress = { ...this.progress, ...progress };
    this.monitor.progressed();
  }

  reported(outcome: Outcome): void {
    if (isSameOutcome(outcome, this.outcome)) return;
    this.outcome = outcome;
    this.monitor.signalled(outcome);
  }

  patternFailed(reason: string): void {
    this.monitor.outbox.postNotice({ kind: "pattern-failed", reason });
  }
}
