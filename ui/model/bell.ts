import type { SessionFeed } from "../../src/client/session-feed.ts";
import { needsIn } from "../../src/state/health.ts";
import type { Need } from "../../src/state/views.ts";
import type { Group } from "./list.ts";

/** Rings for what comes to need the person where no Pi has a terminal to ring. */
export class Bell {
  /** The items of each session that need the person. */
  private readonly known = new WeakMap<SessionFeed, Set<string>>();

  constructor(private readonly ring: (project: string, needs: Need[]) => void) {}

  /** What was there already when a session came into view has been announced before. */
  update(groups: Group[]): void {
    for (const { feed, monitors, loops } of groups) {
      if (!feed.snapshot || feed.target.listing?.hasTerminal) continue;
      const needs = needsIn(monitors, loops, feed.snapshot.wakes);
      const known = this.known.get(feed);
      this.known.set(feed, new Set(needs.map(({ item }) => item)));
      const fresh = needs.filter(({ item }) => known?.has(item) === false);
      if (fresh.length > 0) this.ring(feed.target.project, fresh);
    }
  }
}
