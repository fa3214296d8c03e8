import { NEWLINE } from "../text/clean.ts";
import { Alarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";

const PATIENCE_MS = 30;
const MOST_HELD_BYTES = 512 * 1024;

/** Merges two streams into one log without tearing lines: one waits, briefly, while the other is in mid-line. */
export class Interleaver {
  /** The stream whose line the log ends in. */
  private speaker: string | undefined;
  private held: { stream: string; chunks: Buffer[]; bytes: number } | undefined;
  private readonly patience: Alarm;

  constructor(
    private readonly append: (chunk: Buffer) => void,
    clock: Clock,
    /** The rest of the line may have been printed, and only not be read yet. */
    isReadingPaused: () => boolean = () => false,
  ) {
    this.patience = new Alarm(clock, () => (isReadingPaused() ? this.patience.setIn(PATIENCE_MS) : this.flush()));
  }

  write(stream: string, chunk: Buffer): void {
    if (this.speaker !== undefined && this.speaker !== stream) {
      this.hold(stream, chunk);
      return;
    }
    const end = (this.held && chunk.lastIndexOf(NEWLINE) + 1) || chunk.length;
    this.put(stream, chunk.subarray(0, end));
    if (this.speaker === undefined) this.flush();
    if (end < chunk.length) this.write(stream, chunk.subarray(end));
  }

  flush(): void {
    const { held } = this;
    if (!held) return;
    this.held = undefined;
    this.patience.clear();
    for (const chunk of held.chunks) this.put(held.stream, chunk);
  }

  private hold(stream: string, chunk: Buffer): void {
    if (!this.held) this.patience.setIn(PATIENCE_MS);
    this.held ??= { stream, chunks: [], bytes: 0 };
    this.held.chunks.push(Buffer.from(chunk));
    this.held.bytes += chunk.length;
    if (this.held.bytes > MOST_HELD_BYTES) this.flush();
  }

  private put(stream: string, chunk: Buffer): void {
    this.speaker = chunk.at(-1) === NEWLINE ? undefined : stream;
    this.append(chunk);
  }
}
