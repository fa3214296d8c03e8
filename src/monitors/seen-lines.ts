import { lineAt } from "../diagnostics/lines.ts";
import { copyOf } from "../text/text.ts";
import { withoutRepeats } from "../wakes/excerpt.ts";

const MOST_LINES = 3000;
const COMPARED_LENGTH = 300;

/** When a conversation was last shown each line of output. It goes by the command, so it outlasts a rerun. */
export class SeenLines {
  private readonly seenAt = new Map<string, number>();

  add(command: string, lines: string[], now: number): void {
    for (const line of lines) {
      const key = copyOf(keyOf(command, line));
      this.seenAt.delete(key);
      this.seenAt.set(key, now);
    }
    for (const oldest of this.seenAt.keys()) {
      if (this.seenAt.size <= MOST_LINES) break;
      this.seenAt.delete(oldest);
    }
  }

  lastSeenAt(command: string, line: string): number | undefined {
    return this.seenAt.get(keyOf(command, line));
  }
}

/** A line that is printed again has a new time in front, which `lineAt` leaves out. */
function keyOf(command: string, line: string): string {
  const { source, body } = lineAt(withoutRepeats(line), 0);
  return [command.trim().slice(0, COMPARED_LENGTH), source, body.slice(0, COMPARED_LENGTH)].join("\n");
}
