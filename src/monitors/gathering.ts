import { shortenStacks } from "../diagnostics/long-stacks.ts";
import { SOURCE_BYTES } from "../wakes/excerpt.ts";
import { Batch, type SavedBatch } from "./news.ts";

const MOST_HELD_LENGTH = 128 * 1024;

/** A batch that is still growing. A trace comes in pieces, so new lines are held as text until someone looks. */
export class Gathering {
  private held: { text: string; matches: number; firstAt: number; lastAt: number } | undefined;

  constructor(private readonly gathered = new Batch()) {}

  get batch(): Batch {
    this.flush(true);
    return this.gathered;
  }

  get notices(): Batch["notices"] {
    return this.gathered.notices;
  }

  get ending(): Batch["ending"] {
    return this.gathered.ending;
  }

  get hasLines(): boolean {
    return this.held !== undefined || this.gathered.lines.lineCount > 0;
  }

  get isEmpty(): boolean {
    return !this.held && this.gathered.isEmpty;
  }

  /** What is held stays held, since the rest of its trace may yet come. */
  save(): SavedBatch {
    const copy = new Gathering(Batch.restore(structuredClone(this.gathered.save())));
    copy.held = this.held;
    return copy.batch.save();
  }

  add(text: string, matches: number, now: number): void {
    this.held ??= { text: "", matches: 0, firstAt: now, lastAt: now };
    this.held.text += text;
    this.held.matches += matches;
    this.held.lastAt = now;
    if (this.held.text.length > MOST_HELD_LENGTH) this.flush(false);
  }

  private flush(mayShorten: boolean): void {
    if (!this.held) return;
    const { text, ...heard } = this.held;
    this.held = undefined;
    this.gathered.count(heard);
    const same = (line: string): string => line;
    const isTooLong = mayShorten && text.length > SOURCE_BYTES;
    this.gathered.lines.add(isTooLong ? shortenStacks(text.split("\n"), same, same).join("\n") : text);
  }
}
