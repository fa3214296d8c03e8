// Our messages as Pi stores them in its session files, so their shape is a format.
import type { CustomMessageEntryDraft } from "@earendil-works/pi-coding-agent";
import type { Brief, Digest, Fire, Message } from "../src/wakes/source.ts";

export const WAKE_TYPE = "pi-monitors";

export interface WakeDetails {
  /** A note has none. */
  digestId?: string;
  titles: string[];
  briefs?: Brief[];
  fires?: Fire[];
}

export function entryOf({ id, text, titles, briefs, fires }: Message & Partial<Digest>): CustomMessageEntryDraft {
  const details: WakeDetails = { digestId: id, titles, briefs, fires: fires?.length ? fires : undefined };
  return { type: "custom_message", customType: WAKE_TYPE, content: text, display: true, details };
}

/** Of a message or a session's entry, if it is one of ours. */
export function detailsOf(message: object): WakeDetails | undefined {
  const { customType, details } = message as Partial<CustomMessageEntryDraft>;
  return customType === WAKE_TYPE ? (details as WakeDetails | undefined) : undefined;
}
