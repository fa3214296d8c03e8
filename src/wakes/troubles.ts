import type { Need } from "../state/views.ts";
import type { Holds } from "./holds.ts";
import type { Queue } from "./queue.ts";
import type { Reserve } from "./reserve.ts";
import type { WakeSource } from "./source.ts";

const PROVIDER: Need = {
  item: "The model's provider",
  reason: "has failed, so wakes are held until it answers again",
  advice: "It is tried again now and then. To try at once, type /monitors unmute",
};
const RESERVE = {
  reason: "has used up its reserve of wakes, so it now gets one every 5 minutes",
  advice: "Any prompt of yours fills the reserve again.",
};

/** What keeps wakes from the agent, and needs the person. */
export class Troubles<News> {
  /**
   * The reserves that have been announced, each with the source that last waited for it, unless that was stopped. A
   * reserve regains a little now and then, which ends no trouble: it stays here until it is whole.
   */
  private readonly usedUp = new Map<Reserve, WakeSource<News> | undefined>();
  private isProviderAnnounced = false;

  constructor(
    private readonly queue: Queue<News>,
    private readonly holds: Holds,
  ) {}

  get current(): Need[] {
    const starved = [...new Set(this.usedUp.values())].flatMap((source) =>
      source && this.queue.knows(source) && !source.isMuted ? { item: source.label, ...RESERVE } : [],
    );
    return this.holds.isProviderFailing ? [PROVIDER, ...starved] : starved;
  }

  /** Those that have begun since the last call. */
  takeNew(now: number): Need[] {
    const fresh = this.holds.isProviderFailing && !this.isProviderAnnounced ? [PROVIDER] : [];
    this.isProviderAnnounced = this.holds.isProviderFailing;
    for (const reserve of this.usedUp.keys()) if (reserve.spent(now) === 0) this.usedUp.delete(reserve);
    for (const { source, reserve, at } of this.queue.inOrder) {
      if (!reserve || at <= now) continue;
      // A source that draws on two reserves can use up both at once.
      const isNew = !this.usedUp.has(reserve) && ![...this.usedUp.values()].includes(source);
      if (isNew) fresh.push({ item: source.label, ...RESERVE });
      this.usedUp.set(reserve, source);
    }
    return fresh;
  }

  /** The engine before this one has called the person for these. */
  takeAsAnnounced(now: number): void {
    const { sessionReserve } = this.queue;
    this.isProviderAnnounced = this.holds.isProviderFailing;
    if (sessionReserve.availableAt > now) this.usedUp.set(sessionReserve, undefined);
  }

  dropped(source: WakeSource<News>): void {
    for (const [reserve, starved] of this.usedUp) if (starved === source) this.usedUp.set(reserve, undefined);
  }

  userSpoke(): void {
    this.usedUp.clear();
  }
}
