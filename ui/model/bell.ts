import type { SessionFeed } from "../../src/client/session-feed.ts";
import { loopLabel, monitorLabel } from "../../src/state/describe.ts";
import type { Need, Snapshot } from "../../src/state/views.ts";

/** Rings for what comes to need the person where no Pi has a terminal to ring. */
export class Bell {
  private readonly known = new WeakMap<SessionFeed, Set<string>>();

  constructor(private readonly ring: (project: string, needs: Need[]) => void) {}

  /** What was there already when a session came into view has been announced before. */
  update(feeds: SessionFeed[]): void {
    for (const feed of feeds) {
      if (!feed.snapshot || feed.target.listing?.hasTerminal) continue;
      const needs = needsOf(feed.snapshot);
      const known = this.known.get(feed);
      this.known.set(feed, new Set(needs.map(textOf)));
      const fresh = needs.filter((need) => known?.has(textOf(need)) === false);
      if (fresh.length > 0) this.ring(feed.target.project, fresh);
    }
  }
}

function needsOf({ monitors, loops, wakes }: Snapshot): Need[] {
  return [
    ...monitors.flatMap((monitor) =>
      monitor.needsYou ? { item: monitorLabel(monitor), reason: monitor.needsYou } : [],
    ),
    ...loops.flatMap((loop) => (loop.needsYou ? { item: loopLabel(loop), reason: loop.needsYou } : [])),
    ...(wakes.needs ?? []),
  ];
}

function textOf({ item, reason }: Need): string {
  return `${item} ${reason}`;
}
