// Our messages as Pi stores them in its session files, so their shape is a format.
import type { CustomMessageEntryDraft } from "@earendil-works/pi-coding-agent";
import type { Brief } from "../src/agent/brief.ts";
import { type Message, wakeMessage } from "../src/agent/message.ts";
import { type Digest, type Fire, partsToSend } from "../src/wakes/source.ts";

export const WAKE_TYPE = "pi-monitors";

export interface WakeDetails {
  /** A note has none. */
  digestId?: string;
  titles: string[];
  briefs?: Brief[];
  fires?: Fire[];
}

export function noteEntry({ text, titles, briefs }: Message): CustomMessageEntryDraft {
  return entryOf(text, { titles, briefs });
}

export function wakeEntry(digest: Digest): CustomMessageEntryDraft {
  const { text, titles, briefs } = wakeMessage(digest);
  const fires = partsToSend(digest).flatMap(({ fire }) => fire ?? []);
  return entryOf(text, { digestId: digest.id, titles, briefs, fires: fires.length > 0 ? fires : undefined });
}

function entryOf(content: string, details: WakeDetails): CustomMessageEntryDraft {
  return { type: "custom_message", customType: WAKE_TYPE, content, display: true, details };
}

/** Of a message or a session's entry, if it is one of ours. */
export function detailsOf(message: object): WakeDetails | undefined {
  const { customType, details } = message as Partial<CustomMessageEntryDraft>;
  return customType === WAKE_TYPE ? (details as WakeDetails | undefined) : undefined;
}
