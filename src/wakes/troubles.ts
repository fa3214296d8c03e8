import type { Need } from "../state/views.ts";
import type { Holds } from "./holds.ts";
import type { Queue } from "./queue.ts";
import type { WakeSource } from "./source.ts";

const PROVIDER: Need = {
  item: "The model's provider",
  reason: "has failed, so wakes are held for a while",
  advice: "To try again now, type /monitors unmute",
};
const RESERVE = {
  reason: "has used up its reserve of wakes, so it now gets one every 5 minutes",
  advice: "Any prompt of yours fills the reserve again.",
};

/** What keeps wakes from the agent, and needs the person. */
export class Troubles<News> {
  /** Its wake was the first to wait for a reserve. A reserve regains a little now and then, which ends no trouble. */
  private starved: WakeSource<News> | undefined;
  private isProviderAnnounced = false;

  constructor(
    private readonly queue: Queue<News>,
    private readonly holds: Holds,
  ) {}

  get current(): Need[] {
    const needs = this.holds.isProviderFailing ? [PROVIDER] : [];
    return this.starved ? [...needs, { item: this.starved.label, ...RESERVE }] : needs;
  }

  /** Those that have begun since the last call. */
  takeNew(now: number): Need[] {
    const fresh: Need[] = [];
    if (this.holds.isProviderFailing && !this.isProviderAnnounced) fresh.push(PROVIDER);
    this.isProviderAnnounced = this.holds.isProviderFailing;
    const wasStarved = this.starved !== undefined;
    const waiting = this.queue.inOrder.find(({ waitsFor, at }) => waitsFor === "reserve" && at > now)?.source;
    if (!this.starved || !this.queue.knows(this.starved)) this.starved = waiting;
    if (this.starved && !wasStarved) fresh.push({ item: this.starved.label, ...RESERVE });
    return fresh;
  }

  dropped(source: WakeSource<News>): void {
    if (this.starved === source) this.starved = undefined;
  }

  userSpoke(): void {
    this.starved = undefined;
  }
}
