import type { Cancel, Clock } from "./clock.ts";

/** Rings once at a deadline in awake time. Moving the deadline later costs no timer, so it suits hot paths. */
export class Alarm {
  private deadline: number | undefined;
  private timer: { at: number; cancel: Cancel } | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly ring: () => void,
  ) {}

  get isSet(): boolean {
    return this.deadline !== undefined;
  }

  setIn(ms: number): void {
    this.setAt(this.clock.awake() + ms);
  }

  setAt(deadline: number): void {
    this.deadline = deadline;
    if (this.timer && this.timer.at <= deadline) return;
    this.timer?.cancel();
    this.timer = { at: deadline, cancel: this.clock.after(deadline - this.clock.awake(), () => this.check()) };
  }

  clear(): void {
    this.timer?.cancel();
    this.timer = undefined;
    this.deadline = undefined;
  }

  private check(): void {
    const { deadline = 0 } = this;
    this.clear();
    if (this.clock.awake() < deadline) this.setAt(deadline);
    else this.ring();
  }
}
