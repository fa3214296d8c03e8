import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";

export const TRACE_LULL_MS = 80;
export const LONGEST_TRACE_MS = 600;
/** Time for a program such as `tsc --watch` to notice an edit, and clear its screen. */
export const REACTION_MS = SECOND;

/** Holds a monitor's lines back for a moment, where its next output is likely to complete them or to take them back. */
export class Settling {
  /** In awake time. */
  until = Number.NEGATIVE_INFINITY;
  clearsItsScreen = false;
  private traceBeganAt: number | undefined;

  constructor(private readonly clock: Clock) {}

  traceIsGrowing(): void {
    const now = this.clock.awake();
    this.traceBeganAt ??= now;
    this.until = Math.max(this.until, Math.min(now + TRACE_LULL_MS, this.traceBeganAt + LONGEST_TRACE_MS));
  }

  agentActed(): void {
    if (this.clearsItsScreen) this.until = this.clock.awake() + REACTION_MS;
  }

  linesWereSent(): void {
    this.traceBeganAt = undefined;
  }
}
