import { AUTOMATIC, MESSAGE_BYTES, type Section, sectionBytes } from "./digest.ts";

const ROOM_BYTES = MESSAGE_BYTES - AUTOMATIC.length - 200;

/** Something that reaches the model with its next request, and starts no turn. */
export interface Note extends Section {
  id: string;
}

/** The notes that the model has yet to get. They fit in one message, so the oldest give way to a count. */
export class Notes {
  private readonly bySubject = new Map<string, Note>();
  private omitted: { id: string; count: number } | undefined;

  constructor(private readonly changed: () => void) {}

  get pending(): Note[] {
    const notes = [...this.bySubject.values()];
    if (!this.omitted) return notes;
    const title = `Older notes left out: ${this.omitted.count}. MonitorList shows what runs`;
    return [{ id: this.omitted.id, title, paragraphs: [] }, ...notes];
  }

  /** A newer note on the same subject takes the place of the older one. */
  post(subject: string, section: Section): void {
    this.bySubject.delete(subject);
    this.bySubject.set(subject, { ...section, id: crypto.randomUUID() });
    let bytes = [...this.bySubject.values()].reduce((sum, note) => sum + sectionBytes(note), 0);
    for (const [oldest, note] of this.bySubject) {
      if (bytes <= ROOM_BYTES) break;
      bytes -= sectionBytes(note);
      this.bySubject.delete(oldest);
      this.omitted = { id: note.id, count: (this.omitted?.count ?? 0) + 1 };
    }
    this.changed();
  }

  withdraw(subject: string): void {
    if (this.bySubject.delete(subject)) this.changed();
  }

  delivered(ids: string[]): void {
    for (const [subject, { id }] of this.bySubject) {
      if (ids.includes(id)) this.bySubject.delete(subject);
    }
    if (this.omitted && ids.includes(this.omitted.id)) this.omitted = undefined;
    this.changed();
  }
}
