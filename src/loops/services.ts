import type { EventEmitter } from "node:events";
import type { Launcher } from "../process/command.ts";
import type { Shell } from "../process/invocation.ts";
import type { Need } from "../state/views.ts";
import type { Clock } from "../time/clock.ts";
import type { InboxFor } from "../wakes/inbox.ts";
import type { LoopNews } from "./news.ts";

/** How loops say what has happened, without knowing who listens. */
export type Bus = EventEmitter<{
  /** What the journal holds of this loop has changed, or the loop is gone. */
  edited: [loopId: string];
  /** One of our own events, for loops and for other extensions. */
  event: [name: string, payload: Record<string, unknown>];
  /** The person is needed. */
  need: [need: Need];
  /** They are being called for these, which came up together. */
  announced: [needs: Need[]];
  /** Something that the user should be told. Of those with one `topic`, a session shows only the first. */
  warning: [message: string, topic?: string];
}>;

/** What a session's loops work with. */
export interface Services {
  clock: Clock;
  bus: Bus;
  inbox: InboxFor<LoopNews>;
  launcher: Pick<Launcher, "start">;
  session: { cwd: string; shell: Shell };
}
