// What a source hands to the inbox, and the one message that the agent gets.
import type { Section } from "./section.ts";

/** No message is larger than this, unless the prompts of one source are. */
export const MESSAGE_BYTES = 24_000;

/** Something that wakes the agent. `News` is what it has to tell, as data. */
export interface WakeSource<News> {
  /** Names it in the journal: `monitor:1`. */
  readonly key: string;
  /** Names it for people: `Monitor #1 (npm test)`. */
  readonly label: string;
  /** May be delivered during a run. */
  readonly urgent?: boolean;
  /** Shares its message with no other source. */
  readonly alone?: boolean;
  /** It was made in a wake's run, so the agent may be waking itself with it. */
  readonly isSelfMade?: boolean;
  /** Its news waits for as long as this holds. */
  readonly isMuted?: boolean;
  /** The awake time until which its paced news is still taking shape. */
  readonly notBefore?: number;
  /** What it has to tell now, if anything. It keeps that until `delivered` is called. */
  draft(): Draft<News> | undefined;
  /** Pi has recorded its latest draft, which showed these lines of output. */
  delivered(shownLines: string[]): void;
  /** The run that dealt with that draft is over. A provider error does not count. */
  answered?(outcome: "completed" | "aborted"): void;
  /** That draft could not be sent under its rules. */
  withheld?(reason: string): void;
}

export interface Draft<News> {
  news: News;
  rules?: RunRules;
  fire?: Fire;
}

export interface RunRules {
  /** Present for a read-only wake, with the one loop that it may update. */
  readOnly?: { updatableLoopId?: string };
  /** The run must fire no loop on Pi's lifecycle, which would feed itself. */
  fromLifecycle?: boolean;
}

/** Which wake of which loop a message holds. It is stored with the message, as a receipt that outlasts everything. */
export interface Fire {
  loopId: string;
  number: number;
  /** How many events it tells of. Without that, it stands for all that were pending. */
  events?: number;
}

/** Puts news into the words that the model reads. */
export interface Writer<News> {
  section(news: News): Section;
  /** What a section adds to a message. */
  bytesOf(section: Section): number;
  /** What a message has left for its sections. */
  roomBytes: number;
  /** Follows a wake that met a provider error. */
  reminder: Section;
}

/** One source's share of a wake. */
export interface DigestPart {
  /** The source's key. */
  key: string;
  section: Section;
  fire?: Fire;
}

/** How many more bytes fit into a wake: in all, and of output. */
export interface Room {
  bytes: number;
  outputBytes: number;
}

/** One wake, as data. */
export interface Digest extends RunRules {
  id: string;
  parts: DigestPart[];
  /** What is left for the news of the session's other engines. A wake that must go alone has none. */
  room?: Room;
  /** One of its sources was made in a wake's run, so it draws on the session's reserve. */
  usesSessionReserve?: boolean;
  /** The keys of the sources that have been stopped since it was composed. */
  withdrawn?: string[];
}

/** What the inboxes have to know of a wake that Pi has recorded. */
export type Receipt = Pick<Digest, "id" | "withdrawn" | "usesSessionReserve">;

export function partsToSend({ parts, withdrawn = [] }: Digest): DigestPart[] {
  return parts.filter(({ key }) => !withdrawn.includes(key));
}
