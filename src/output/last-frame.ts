// Output that was drawn over by moving the cursor, as it looked in the end.
import { linesIn, newEmulator } from "./emulator.ts";

const GOES_BACK = /\x1b\[(?:\d*[AF]|\?(?:1049|1047|47)[hl])/;
const ALTERNATE_SCREEN = /\x1b\[\?(?:1049|1047|47)([hl])/;
/** How much output is played through the emulator for one read. */
export const REPLAYED_BYTES = 256 * 1024;
const MOST_ROWS = 2500;

export function isRedrawn(bytes: Buffer): boolean {
  return bytes.includes(0x1b) && GOES_BACK.test(bytes.toString("latin1"));
}

export function lastFrameOf(bytes: Buffer): string[] {
  const emulator = newEmulator({ scrollback: MOST_ROWS, convertEol: true });
  try {
    // What comes before the end of a full screen that began earlier was drawn on that screen.
    const first = ALTERNATE_SCREEN.exec(bytes.toString("latin1"));
    emulator._core.writeSync(bytes.subarray(first?.[1] === "l" ? first.index + first[0].length : 0));
    const { normal, active } = emulator.buffer;
    return [...linesIn(normal, 0), ...(active.type === "alternate" ? linesIn(active, 0) : [])];
  } finally {
    emulator.dispose();
  }
}
