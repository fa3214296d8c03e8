import type { Hold } from "../state/views.ts";
import { MINUTE, SECOND } from "../time/duration.ts";

export type RunOutcome = "completed" | "aborted" | "error";

const ABORT_HOLD_MS = 5 * MINUTE;
const FIRST_RETRY_MS = 10 * SECOND;
const LONGEST_RETRY_MS = 15 * MINUTE;

/** The reasons to send no wake at all. Times are awake time. */
export class Holds {
  private muted = false;
  private abort: { until: number; userHasSpoken: boolean } | undefined;
  private provider: { until: number; waitMs: number } | undefined;

  /** From a wake's first provider error until a run ends well, also while a reminder is being tried. */
  get isProviderFailing(): boolean {
    return this.provider !== undefined;
  }

  /** The hold that lasts longest. */
  current(now: number): Hold | undefined {
    if (this.muted) return { cause: "muted" };
    const aborted = this.abort?.until ?? now;
    const provider = this.provider?.until ?? now;
    if (Math.max(aborted, provider) <= now) return undefined;
    return aborted >= provider ? { cause: "aborted", until: aborted } : { cause: "provider", until: provider };
  }

  /** Unmuting is the user's "now", so it ends every wait. */
  mute(muted: boolean): void {
    this.muted = muted;
    if (muted) return;
    this.abort = undefined;
    this.provider = undefined;
  }

  userSpoke(): void {
    if (this.abort) this.abort.userHasSpoken = true;
  }

  runEnded(outcome: RunOutcome, now: number): void {
    if (outcome === "aborted") this.abort = { until: now + ABORT_HOLD_MS, userHasSpoken: false };
    else if (this.abort?.userHasSpoken) this.abort = undefined;
    if (outcome === "completed") this.provider = undefined;
  }

  wakeFailed(now: number): void {
    const waitMs = Math.min(this.provider ? this.provider.waitMs * 2 : FIRST_RETRY_MS, LONGEST_RETRY_MS);
    this.provider = { until: now + waitMs, waitMs };
  }
}
