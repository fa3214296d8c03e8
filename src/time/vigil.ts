import type { Cancel, Clock } from "./clock.ts";

/** Lets a loop sleep until something moves, its time is up, or it is aborted. */
export class Vigil {
  isLate: boolean;
  private next = Promise.withResolvers<void>();
  private readonly cancels: Cancel[];

  /** `limitMs` may be infinite. */
  constructor(onMove: (listener: () => void) => Cancel, limitMs: number, clock: Clock, signal: AbortSignal) {
    this.isLate = limitMs === 0;
    signal.addEventListener("abort", this.nudge);
    this.cancels = [onMove(this.nudge), () => signal.removeEventListener("abort", this.nudge)];
    if (!Number.isFinite(limitMs)) return;
    const timeIsUp = (): void => {
      this.isLate = true;
      this.nudge();
    };
    this.cancels.push(clock.after(limitMs, timeIsUp));
  }

  /** Returns at once if anything has happened since it last returned. */
  async sleep(): Promise<void> {
    await this.next.promise;
    this.next = Promise.withResolvers<void>();
  }

  end(): void {
    for (const cancel of this.cancels) cancel();
  }

  private readonly nudge = (): void => this.next.resolve();
}
