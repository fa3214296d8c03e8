import type { Section } from "./section.ts";

/** More than fit in a message. Past it the oldest give way, and the message says that some are left out. */
const MOST_NOTES = 500;

/** Something that reaches the model with its next request, and starts no turn. */
export interface Note extends Section {
  id: string;
  /** The key of the source that it is about. */
  subject: string;
}

/** The notes that the model has yet to get. */
export class Notes {
  private readonly bySubject = new Map<string, Note>();

  constructor(private readonly changed: () => void) {}

  /** Oldest first. */
  get pending(): Note[] {
    return [...this.bySubject.values()];
  }

  /** A newer note on the same subject takes the place of the older one. */
  post(note: Note): void {
    this.bySubject.delete(note.subject);
    this.bySubject.set(note.subject, note);
    const [oldest = ""] = this.bySubject.keys();
    if (this.bySubject.size > MOST_NOTES) this.bySubject.delete(oldest);
    this.changed();
  }

  withdraw(subject: string): void {
    if (this.bySubject.delete(subject)) this.changed();
  }

  /** Returns the subjects of those notes. */
  delivered(ids: string[]): string[] {
    const subjects = this.pending.filter(({ id }) => ids.includes(id)).map(({ subject }) => subject);
    for (const subject of subjects) this.withdraw(subject);
    return subjects;
  }
}
