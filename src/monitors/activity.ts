import { SECOND } from "../time/duration.ts";

const SECONDS_KEPT = 16;

/** How many bytes came in each of the last seconds. It needs no timer, so a quiet monitor costs nothing. */
export class Activity {
  private readonly seconds = new Map<number, number>();
  lastAt: number | undefined;

  add(bytes: number, now: number): void {
    const second = Math.floor(now / SECOND);
    this.seconds.set(second, (this.seconds.get(second) ?? 0) + bytes);
    this.lastAt = now;
    if (this.seconds.size > SECONDS_KEPT) this.seconds.delete(this.seconds.keys().next().value ?? second);
  }

  view(now: number): number[] {
    const first = Math.floor(now / SECOND) - SECONDS_KEPT + 1;
    return Array.from({ length: SECONDS_KEPT }, (_, index) => this.seconds.get(first + index) ?? 0);
  }
}
