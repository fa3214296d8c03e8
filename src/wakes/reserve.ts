import { MINUTE } from "../time/duration.ts";

const WAKES = 30;
const REGAIN_MS = 5 * MINUTE;

/** A stock of wakes, which bounds what an unattended session can spend. Times are awake time. */
export class Reserve {
  /** When it will be whole again. Each wake moves this later. */
  private wholeAt = Number.NEGATIVE_INFINITY;

  /** The time from which it holds at least one wake. */
  get availableAt(): number {
    return this.wholeAt - (WAKES - 1) * REGAIN_MS;
  }

  /** How many wakes it lacks, counting one that is partly regained. */
  spent(now: number): number {
    return Math.max(Math.ceil((this.wholeAt - now) / REGAIN_MS), 0);
  }

  draw(now: number): void {
    this.wholeAt = Math.max(this.wholeAt, now) + REGAIN_MS;
  }

  refill(): void {
    this.wholeAt = Number.NEGATIVE_INFINITY;
  }
}
