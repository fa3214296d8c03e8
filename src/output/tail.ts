import type { LogView } from "../state/views.ts";
import { messageOf } from "../system/errors.ts";
import { characterStart, clean, NEWLINE } from "../text/clean.ts";
import { LogReader } from "./log-reader.ts";

export interface Tail {
  lines: string[];
  /** How much of the log comes before these lines. */
  earlierBytes: number;
}

/** The last `count` lines of a log, cleaned, from its last `maxBytes`. A line that began before those starts with `…`. */
export function tailOf(log: LogView, count: number, maxBytes: number, unsaved?: Buffer): Tail {
  if (unsaved?.length) return { lines: linesOf(unsaved).slice(-count), earlierBytes: log.end - log.start };
  try {
    return LogReader.with(log, (reader) => {
      const from = reader.startOfLastLines(count, Math.max(reader.start, reader.end - maxBytes));
      const before = Math.min(from - reader.start, 4);
      const bytes = reader.read(from - before, reader.end);
      const lines = linesOf(bytes.subarray(characterStart(bytes, before)));
      if (before > 0 && bytes[before - 1] !== NEWLINE && lines.length > 0) lines[0] = `…${lines[0]}`;
      return { lines, earlierBytes: from - reader.start };
    });
  } catch (error) {
    return { lines: [`[${messageOf(error)}]`], earlierBytes: 0 };
  }
}

function linesOf(bytes: Buffer): string[] {
  return bytes.length === 0 ? [] : clean(bytes).replace(/\n$/, "").split("\n");
}
