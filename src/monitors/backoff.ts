import type { Clock } from "../time/clock.ts";
import { MINUTE, SECOND } from "../time/duration.ts";

const DELAYS_MS = [2, 6, 18, 30].map((seconds) => seconds * SECOND);
const HEALTHY_UPTIME_MS = MINUTE;

/** The pauses between the runs of a watcher that crashes. */
export class Backoff {
  private crashes = 0;
  private endWait: (() => void) | undefined;

  constructor(private readonly clock: Clock) {}

  /** How long to wait after this crash. There is no answer once it has crashed too often in a row. */
  delayAfterCrash(uptimeMs: number): number | undefined {
    if (uptimeMs >= HEALTHY_UPTIME_MS) this.crashes = 0;
    return DELAYS_MS[this.crashes++];
  }

  async wait(ms: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const cancel = this.clock.after(ms, resolve);
    this.endWait = resolve;
    await promise;
    cancel();
  }

  cutShort(): void {
    this.endWait?.();
  }
}
