// A monitor as the journal and the kept file hold it. A change here is a change of both formats.
import type { Cause } from "../output/cause.ts";
import type { MonitorView } from "../state/views.ts";
import type { SavedExcerpt } from "../wakes/excerpt.ts";
import type { Remark, SavedBatch } from "./news.ts";
import type { MonitorSpec } from "./spec.ts";

export interface SavedMonitor {
  view: MonitorView;
  spec: MonitorSpec;
  outbox: SavedOutbox;
  /** The session that started it, or took it along. */
  startedIn?: string;
  /** Since when no Pi has had it. */
  unattendedSince?: number;
  isDismissed?: boolean;
  cause?: Cause;
  /** The person is to be called once the agent has answered its end. */
  callsWhenAnswered?: boolean;
}

export interface SavedOutbox {
  drafted: SavedBatch;
  fresh: SavedBatch;
  /** The one session that its end may wake. */
  endIsFor?: string;
  note?: { id: string; remarks: Remark[] };
  backlog: SavedExcerpt;
  isSelfMade: boolean;
  cleared?: number;
}

/** Whether a finished monitor still has a wake for this session, or a note or lines for any. */
export function hasNewsFor({ outbox }: SavedMonitor, sessionId: string): boolean {
  const hasEnding = (outbox.fresh.ending ?? outbox.drafted.ending) !== undefined;
  const hasLines = [outbox.fresh, outbox.drafted].some(({ lines }) => lines.head.length + lines.tail.length > 0);
  return outbox.note !== undefined || (hasEnding ? outbox.endIsFor === sessionId : hasLines);
}
