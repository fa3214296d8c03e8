import { MINUTE, SECOND } from "../time/duration.ts";

/**
 * `free`: ends, and schedules that were asked for. `metered`: draws on the reserve.
 * `paced`: draws on the reserve, and slows down while its source keeps producing.
 */
export type Pace = "free" | "metered" | "paced";

/** Lines printed together arrive together: a wake waits for a lull, but not for long. */
const LULL_MS = 12;
const LONGEST_BURST_MS = 25;
const FIRST_GAP_MS = SECOND;
const LONGEST_GAP_MS = 120 * SECOND;
const QUIET_MS = 30 * SECOND;
const RESERVE = 30;
const REGAIN_MS = 5 * MINUTE;

/** A wait that doubles while something keeps producing, and that a quiet spell ends and resets. Times are awake time. */
export class Gap {
  lastProducedAt = Number.NEGATIVE_INFINITY;
  private ms = 0;
  private beganAt = 0;

  get endsAt(): number {
    return Math.min(this.beganAt + this.ms, this.lastProducedAt + QUIET_MS);
  }

  produced(now: number): void {
    if (now - this.lastProducedAt >= QUIET_MS) this.reset();
    this.lastProducedAt = now;
  }

  widen(now: number): void {
    [this.beganAt, this.ms] = [now, Math.min(this.ms * 2 || FIRST_GAP_MS, LONGEST_GAP_MS)];
  }

  reset(): void {
    this.ms = 0;
  }
}

/** How often one source may wake the agent. */
export class Pacer {
  readonly gap = new Gap();
  /** When the reserve will be whole again. Each wake moves it later. */
  private refilledAt = Number.NEGATIVE_INFINITY;

  /** When a wake that has waited from `since` may go, and what it waits for until then. */
  due(pace: Pace, since: number): { at: number; waitsFor: "pacing" | "reserve" } {
    const burstOver = Math.min(since + LONGEST_BURST_MS, this.gap.lastProducedAt + LULL_MS);
    const paced = pace === "paced" ? Math.max(burstOver, this.gap.endsAt) : since;
    const regained = pace === "free" ? since : this.refilledAt - (RESERVE - 1) * REGAIN_MS;
    return regained > Math.max(paced, since)
      ? { at: regained, waitsFor: "reserve" }
      : { at: paced, waitsFor: "pacing" };
  }

  woke(pace: Pace, now: number): void {
    if (pace !== "free") this.refilledAt = Math.max(this.refilledAt, now) + REGAIN_MS;
    if (pace === "paced") this.gap.widen(now);
  }

  refill(): void {
    this.refilledAt = Number.NEGATIVE_INFINITY;
  }
}
