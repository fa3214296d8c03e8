// Which sessions a dashboard shows.
import { send } from "../process/send.ts";
import { liveListings } from "../registry/listings.ts";
import { allTargets, candidateTargets, type Target, type Wish } from "./find.ts";
import { keyOf } from "./session-feed.ts";

/** Between `/new` and its session, a Pi has none. It is given this long before another Pi is considered. */
const SWITCH_MS = 3000;

export interface Sources {
  /** The session that is meant at the start. `all` if none is, and nothing while the one that is meant is not open. */
  first(): Promise<Target | "all" | undefined>;
  all(): Promise<Target[]>;
  /** Those that are there for as long as the dashboard is, whether or not they are listed. */
  fixed?: Target[];
}

/** One session, which it follows through reloads and switches, or else all. */
export class Scope {
  private chosen: Target | "all" | undefined;
  private lostAt: number | undefined;

  constructor(private readonly sources: Sources) {}

  static wished(wish: Wish, isAll: boolean): Scope {
    const first = async (): Promise<Target | "all" | undefined> => {
      const near = isAll ? [] : await candidateTargets(wish);
      if (near.length === 1) return near[0];
      if (isAll || near.length > 1) return "all";
      // With nothing to show at all, the first Pi to open may yet be this folder's.
      return wish.id || (await allTargets()).length === 0 ? undefined : "all";
    };
    return new Scope({ first, all: allTargets });
  }

  /** For the dashboard inside a session's own Pi. */
  static within(own: Target): Scope {
    const all = async (): Promise<Target[]> => [
      own,
      ...(await allTargets()).filter((each) => keyOf(each) !== keyOf(own)),
    ];
    return new Scope({ first: async () => own, all, fixed: [own] });
  }

  static among(fixed: Target[]): Scope {
    return new Scope({ first: async () => "all", all: async () => fixed, fixed });
  }

  get isAll(): boolean {
    return this.chosen === "all";
  }

  /** With no target, every session. */
  set(target: Target | undefined): void {
    this.chosen = target ?? "all";
  }

  async locate(): Promise<Target[]> {
    const before = this.chosen;
    const found = typeof before === "object" ? await this.findAgain(before) : (before ?? (await this.sources.first()));
    // The user may have chosen otherwise meanwhile.
    if (this.chosen === before) this.chosen = found ?? before;
    if (found === "all") return this.sources.all();
    return found ? [found] : [];
  }

  /** It stays with that Pi or, once that is gone, with that project. */
  private async findAgain(last: Target): Promise<Target | "all" | undefined> {
    if (this.sources.fixed?.includes(last)) return last;
    const pi = last.listing;
    const samePi = pi ? (await liveListings()).filter(({ pid, place }) => pid === pi.pid && place === pi.place) : [];
    const listing = samePi.find(({ id }) => id === pi?.id) ?? samePi[0];
    this.lostAt = listing ? undefined : (this.lostAt ?? performance.now());
    if (listing) return { project: listing.project, listing };
    if (pi && send(pi.pid, 0) && performance.now() - (this.lostAt ?? 0) < SWITCH_MS) return undefined;
    const [same, another] = (await this.sources.all()).filter(({ project }) => project === last.project);
    return same && !another ? same : "all";
  }
}
