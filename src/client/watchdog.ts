import type { Cancel, Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";

export const PATIENCE_SECONDS = 10;

/**
 * Notices an engine that has stopped answering. Some calls rightly take long, so while any is open the engine is
 * pinged. Silence is counted in beats of a timer, and none of those falls in a sleep or under Ctrl+Z.
 */
export class Watchdog {
  private openCalls = 0;
  private silentBeats = 0;
  private cancelBeat: Cancel | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly ping: () => void,
    private readonly bark: () => void,
  ) {}

  async watch<T>(call: Promise<T>): Promise<T> {
    if (this.openCalls++ === 0) this.awaitBeat();
    try {
      return await call;
    } finally {
      this.silentBeats = 0;
      if (--this.openCalls === 0) this.cancelBeat?.();
    }
  }

  private awaitBeat(): void {
    this.cancelBeat = this.clock.after(SECOND, () => this.beat());
  }

  private beat(): void {
    this.silentBeats++;
    if (this.silentBeats >= PATIENCE_SECONDS) {
      this.bark();
      return;
    }
    if (this.silentBeats === 1) this.ping();
    this.awaitBeat();
  }
}
