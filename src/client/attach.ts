import { setImmediate as nextTurn } from "node:timers/promises";
import type { Picture } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import type { Client } from "./client.ts";
import { DetachKey } from "./detach-key.ts";

/** The alternate screen, and no wrapping at the right edge. */
const ENTER = "\x1b[?1049h\x1b[?7l\x1b[2J";
const LEAVE = "\x1b[0m\x1b[?1l\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";

const HINT = " Ctrl+] hands it back ";

export interface PersonsTerminal {
  stdin: NodeJS.ReadStream;
  stdout: NodeJS.WriteStream;
}

/** Gives a person a monitor's terminal, until Ctrl+], its end or `signal`. Theirs is restored however that comes. */
export async function attach(
  engine: Client["call"],
  id: string,
  { stdin, stdout }: PersonsTerminal,
  signal?: AbortSignal,
): Promise<"detached" | "ended"> {
  if (!stdin.isTTY || !stdout.isTTY) throw new Error("Taking a monitor over needs a terminal.");
  await engine.takeOver(id, stdout.columns, stdout.rows);
  const detached = Promise.withResolvers<"detached">();
  const detach = (): void => detached.resolve("detached");
  let shown: string[] = [];
  let isOpen = true;
  let hasTyped = false;
  const detachKey = new DetachKey();
  const type = (text: string): void => {
    hasTyped = true;
    const end = detachKey.indexIn(text);
    const before = end < 0 ? text : text.slice(0, end);
    if (before !== "") engine.typeAsPerson(id, before).catch(detached.reject);
    if (end >= 0) detach();
  };
  const resize = (): void => {
    shown = [];
    engine.takeOver(id, stdout.columns, stdout.rows).catch(detached.reject);
  };
  const follow = async (): Promise<"ended"> => {
    for (
      let picture = await engine.nextPicture(id, -1);
      picture && isOpen;
      picture = await engine.nextPicture(id, picture.version)
    ) {
      const rows = hasTyped ? picture.rows : withHint(picture.rows, stdout.columns);
      stdout.write(changesOf({ ...picture, rows }, shown));
      shown = rows;
    }
    return "ended";
  };
  const wasRaw = stdin.isRaw;
  const restore = (): void => {
    isOpen = false;
    stdout.off("resize", resize).write(LEAVE);
    stdin.off("data", type).off("end", detach).pause();
    if (stdin.readable) stdin.setRawMode(wasRaw);
  };
  stdout.on("resize", resize).write(ENTER);
  stdin.setRawMode(true).setEncoding("utf8").on("data", type).on("end", detach).resume();
  process.once("exit", restore);
  signal?.addEventListener("abort", detach);
  if (signal?.aborted) detach();
  try {
    return await Promise.race([detached.promise, follow()]);
  } finally {
    process.off("exit", restore);
    signal?.removeEventListener("abort", detach);
    restore();
    await engine.handBack().catch((error) => debug("an engine that is gone has nothing to take back", error));
    // Node stops reading a moment after the pause, and whoever began to listen before then would never get a key.
    await nextTurn();
  }
}

/** In the bottom right corner, over whatever is there. */
function withHint(rows: string[], columns: number): string[] {
  return rows.with(-1, `${rows.at(-1)}\x1b[${Math.max(columns - HINT.length, 0) + 1}G\x1b[0;7m${HINT}\x1b[0m`);
}

function changesOf({ rows, cursor, hasApplicationKeys, bracketsPastes }: Picture, shown: string[]): string {
  const changes = rows.map((row, index) => (row === shown[index] ? "" : `\x1b[${index + 1}H\x1b[0m\x1b[2K${row}`));
  const modes = `\x1b[?1${hasApplicationKeys ? "h" : "l"}\x1b[?2004${bracketsPastes ? "h" : "l"}`;
  const place = cursor ? `\x1b[${cursor.row};${cursor.column}H\x1b[?25h` : "";
  return `\x1b[?2026h\x1b[?25l${changes.join("")}${modes}${place}\x1b[?2026l`;
}
