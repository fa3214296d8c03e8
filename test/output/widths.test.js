import xterm from "@xterm/headless";
import { expect, test } from "vitest";
import { lastFrameOf } from "../../src/output/last-frame.ts";
import { pictureOf } from "../../src/output/picture.ts";
import { Screen } from "../../src/output/screen.ts";

function screenWith(...chunks) {
  const screen = new Screen(() => {});
  for (const chunk of chunks) screen.write(Buffer.from(chunk));
  return screen;
}

const WIDTHS = [
  ["an emoji", "🚀", 2],
  ["an emoji of Unicode 14", "🫠", 2],
  ["a symbol", "✔", 1],
  ["a symbol that is shown as an emoji", "⚠\ufe0f", 2],
  ["an emoji with a skin tone", "👍🏽", 2],
  ["joined emoji", "👨\u200d👩\u200d👧", 2],
  ["a flag", "🇩🇪", 2],
  ["a Chinese character", "界", 2],
  ["a rare Chinese character", "𠀀", 2],
  ["a half-width kana", "ｱ", 1],
  ["a letter with a combining accent", "e\u0301", 1],
  ["a letter with a zero-width space", "a\u200b", 1],
  ["a line of a box", "─", 1],
];

test.each(WIDTHS)("the width of %s", (_, text, columns) => {
  expect(screenWith(text).current.buffer.active.cursorX).toBe(columns);
});

test.each(WIDTHS)("the width of %s that comes a byte at a time", (_, text, columns) => {
  const screen = screenWith();
  const cursors = [...Buffer.from(text)].map((byte) => {
    screen.write(Buffer.of(byte));
    return screen.current.buffer.active.cursorX;
  });
  expect(cursors.at(-1)).toBe(columns);
});

test("every emoji that Node knows takes two columns", () => {
  const characters = Array.from({ length: 0x20000 }, (_, codePoint) => String.fromCodePoint(codePoint));
  const emoji = characters.filter((each) => /\p{Emoji_Presentation}/u.test(each) && !/\p{Emoji_Component}/u.test(each));
  const screen = screenWith();
  const narrow = emoji.filter((each) => {
    screen.write(Buffer.from(`\r${each}`));
    return screen.current.buffer.active.cursorX !== 2;
  });
  expect(narrow).toEqual([]);
});

test("text that is put into a column behind emoji lands there", () => {
  expect(screenWith("\x1b[?1049h🚀 🚀 wait\x1b[7Gdone").view.lines).toEqual(["🚀 🚀 done"]);
});

test("the last frame of a log has the same widths", () => {
  expect(lastFrameOf(Buffer.from("🚀 界 wait\n\x1b[A\x1b[7Gdone\n"))).toEqual(["🚀 界 done"]);
});

test("a picture keeps its columns in a terminal that gives an emoji only one", async () => {
  const [row] = pictureOf(screenWith("🚀⚠\ufe0f界e\u0301|")).rows;
  const older = new xterm.Terminal({ allowProposedApi: true });
  await new Promise((written) => older.write(row, written));
  const line = older.buffer.active.getLine(0);
  const cells = [0, 2, 4, 6, 7].map((column) => line.getCell(column).getChars());
  expect(cells).toEqual(["🚀", "⚠\ufe0f", "界", "e\u0301", "|"]);
});
