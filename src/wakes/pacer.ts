import { SECOND } from "../time/duration.ts";
import { Reserve } from "./reserve.ts";

/**
 * How freely a piece of news may wake the agent, from the freest down.
 * - `earned`: the end of long work, which draws on no reserve.
 * - `free`: other ends, and schedules. They draw on the session's reserve if their source was made in a wake's run.
 * - `metered`: draws on its source's own reserve as well.
 * - `paced`: is metered, and slows down while its source keeps producing.
 */
export type Pace = (typeof PACES)[number];

const PACES = ["earned", "free", "metered", "paced"] as const;

export function isFreer(pace: Pace, other: Pace): boolean {
  return PACES.indexOf(pace) < PACES.indexOf(other);
}

/** Lines printed together arrive together: a wake waits for a lull, but not for long. */
const LULL_MS = 12;
export const LONGEST_BURST_MS = 25;
const FIRST_GAP_MS = SECOND;
const LONGEST_GAP_MS = 120 * SECOND;
const QUIET_MS = 30 * SECOND;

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
    this.beganAt = now;
    this.ms = Math.min(this.ms * 2 || FIRST_GAP_MS, LONGEST_GAP_MS);
  }

  reset(): void {
    this.ms = 0;
  }
}

/** How often one source may wake the agent. */
export class Pacer {
  readonly gap = new Gap();
  readonly reserve = new Reserve();

  /** When a wake that has waited from `since` may go, if there is enough in reserve. */
  dueAt(pace: Pace, since: number): number {
    if (pace !== "paced") return since;
    const burstOver = Math.min(since + LONGEST_BURST_MS, this.gap.lastProducedAt + LULL_MS);
    return Math.max(burstOver, this.gap.endsAt);
  }
}
