import type { Shell } from "../process/invocation.ts";
import type { InboxFor } from "../wakes/inbox.ts";
import type { MonitorNews } from "./news.ts";
import type { SeenLines } from "./seen-lines.ts";

/** The open session that a monitor wakes. */
export interface Owner {
  /** Tells it from another Pi that has the same session open. */
  readonly holder: string;
  readonly sessionId: string;
  readonly inbox: InboxFor<MonitorNews>;
  /** How many tool calls its agent has made. */
  readonly toolCalls: number;
  /** When its agent last changed a file with the edit or the write tool. */
  readonly lastEditAt: number | undefined;
  readonly seenLines: SeenLines;
  readonly shell: Shell | undefined;
  /** Tells the session's loops and other extensions of one of our events. */
  publish(event: string, payload: Record<string, unknown>): void;
}
