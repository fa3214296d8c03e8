// What a source hands to the inbox, and the one message that the agent gets.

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
  /** Pi has recorded its latest draft, in these words. */
  delivered(text: string): void;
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

/** One source's news in words. */
export interface Section {
  title: string;
  text: string;
  /** How much of the text is a command's output. */
  outputBytes: number;
  brief?: Brief;
}

/** What the person is shown under a section's title, until they expand it. */
export interface Brief {
  /** Our own words, or the user's. */
  items?: string[];
  output?: string[];
}

export interface Message {
  text: string;
  titles: string[];
  /** In the order of the titles. */
  briefs?: Brief[];
}

/** Puts news into the words that the model reads. */
export interface Writer<News> {
  section(news: News): Section;
  message(sections: Section[]): Message;
  /** Follows a wake that met a provider error. */
  reminder: Message;
  /** Stands in for a wake of which nothing is left. */
  withdrawal: Message;
}

export interface Digest extends Message, RunRules {
  id: string;
  fires?: Fire[];
  /** In a revision: the keys of the sources that have been stopped since the first version. */
  withdrawn?: string[];
}

/** What a section adds to a message. */
export function sectionBytes({ text }: Section): number {
  return Buffer.byteLength(text) + "\n\n".length;
}
