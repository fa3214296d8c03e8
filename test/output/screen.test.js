import * as fc from "fast-check";
import { expect, test } from "vitest";
import { linesIn, newEmulator } from "../../src/output/emulator.ts";
import { Screen } from "../../src/output/screen.ts";
import { asItLooks } from "../../ui/model/as-it-looks.ts";

const rows = (count, from = 1) => Array.from({ length: count }, (_, n) => `row ${from + n}\r\n`).join("");

function screenWith(...texts) {
  const answers = [];
  const screen = new Screen((answer) => answers.push(answer));
  const write = (text) => screen.write(Buffer.from(text));
  for (const text of texts) write(text);
  return { screen, answers, write };
}

function replyTo(before, after) {
  const { screen, write } = screenWith(before);
  screen.beginReply();
  write(after);
  return screen.reply();
}

test.each([
  ["the cursor", "one\r\nab\x1b[6n", "\x1b[2;3R"],
  ["the attributes", "\x1b[c", "\x1b[?1;2c"],
  ["the size", "\x1b[18t", "\x1b[8;50;200t"],
  ["the background", "\x1b]11;?\x07", "\x1b]11;rgb:0000/0000/0000\x1b\\"],
  ["the text's colour", "\x1b]10;?\x1b\\", "\x1b]10;rgb:e5e5/e5e5/e5e5\x1b\\"],
])("a query for %s is answered while no one looks, however it is torn", (_, query, answer) => {
  expect(screenWith(query).answers).toEqual([answer]);
  expect(screenWith(...query).answers).toEqual([answer]);
  for (let cut = 1; cut < query.length; cut++)
    expect(screenWith(query.slice(0, cut), query.slice(cut)).answers).toEqual([answer]);
});

test("the answers and the screen do not depend on how the output is cut", async () => {
  const text = ["abc", "界é", "\r\n", "\r", "\x1b[31m", "\x1b[K"];
  const commands = ["\x1b[6n", "\x1b[2A", "\x1b[3;4H", "\x1b[?1049h", "\x1b[?1049l", "\x1b[?25l"];
  const output = fc.array(fc.constantFrom(...text, ...commands), { maxLength: 20 });
  const stateOf = ({ screen, answers }) => [[...answers], screen.isCursorShown, screen.view, screen.surroundings];
  await fc.assert(
    fc.property(output, fc.integer({ min: 1, max: 9 }), (parts, size) => {
      const bytes = Buffer.from(parts.join(""));
      const torn = screenWith();
      for (let at = 0; at < bytes.length; at += size) torn.write(bytes.subarray(at, at + size));
      expect(stateOf(torn)).toEqual(stateOf(screenWith(bytes)));
    }),
    { numRuns: 60 },
  );
});

test.each([
  ["short lines", rows(70_000)],
  ["coloured lines", rows(40_000).replaceAll("row", "\x1b[32m界\x1b[0m")],
  ["lines that wrap", rows(2000).replaceAll("row", "x".repeat(450))],
  ["one line that is written over", `${rows(3)}${"\rworking".repeat(90_000)}`],
])("a flood of %s leaves what the emulator alone would", (_, flood) => {
  const bytes = Buffer.from(`${flood}$ `);
  const { screen, write } = screenWith();
  for (let at = 0; at < bytes.length; at += 4093) write(bytes.subarray(at, at + 4093));
  const plain = newEmulator({ scrollback: 300 });
  plain._core.writeSync(bytes);
  expect(linesIn(screen.current.buffer.active, 0)).toEqual(linesIn(plain.buffer.active, 0));
});

test("a flood that no one looks at takes little memory", () => {
  const { screen } = screenWith();
  const chunk = Buffer.from(rows(5000));
  for (let count = 0; count < 1000; count++) screen.write(chunk);
  expect(screen.waiting.length).toBeLessThan(1024 * 1024);
  expect(screen.surroundings.lines.at(-1)).toBe("row 5000");
});

test("a full screen is a view with the cursor's place, until the program leaves it", () => {
  const { screen, write } = screenWith("$ vim\r\n");
  expect(screen.view).toBeUndefined();
  write("\x1b[?1049h\x1b[Htitle\x1b[3;2Hbody");
  expect(screen.view).toMatchObject({ lines: ["title", "", " body"], row: 3, column: 6 });
  write("\x1b[?1049l");
  expect(screen.view).toBeUndefined();
});

test.each([0, 70, 1000])("after %i lines, a reply is what has been drawn since", (count) => {
  const before = rows(count);
  const whole = (...lines) => ({ lines, isWhole: true });
  expect(replyTo(`${before}> `, "6*7\r\n42\r\n> ")).toEqual(whole("> 6*7", "42", ">"));
  expect(replyTo(`${before}Pick\r\n> a\r\n  b\r\n`, "\x1b[2A  a\r\n> b\r\n")).toEqual(whole("  a", "> b"));
  expect(replyTo(`${before}$ `, `vim\r\n\x1b[?1049h${rows(80)}\x1b[?1049l$ `)).toEqual(whole("$ vim", "$"));
  expect(replyTo(`${before}$ vim\r\n\x1b[?1049h\x1b[Htext`, "\x1b[?1049l$ ")).toEqual(whole("$"));
  const long = rows(60, 5001).trim().split("\r\n");
  expect(replyTo(`${before}$ `, `\x1b[H\x1b[2J\x1b[3J${rows(60, 5001)}`)).toEqual(whole(...long));
});

test.each([3, 60, 500])("after %i rows, a reply that resets the terminal is all that it then shows", (count) => {
  const reply = replyTo(`${rows(count)}press Enter`, "\r\n\x1bcrun 2\r\npassed\r\npress Enter");
  expect(reply).toEqual({ lines: ["run 2", "passed", "press Enter"], isWhole: true });
});

test("a prompt that was covered by a full screen is no reply when that closes", () => {
  expect(replyTo("Press ENTER\x1b[?1049hediting", "\x1b[?1049l").lines).toEqual([]);
});

test.each([400, 90_000])("a reply of %i lines is known not to be whole", (count) => {
  const { screen, write } = screenWith("> ");
  screen.beginReply();
  for (let from = 1; from <= count; from += 100) write(rows(100, from));
  const { lines, isWhole } = screen.reply();
  expect([lines.at(-1), isWhole]).toEqual([`row ${count}`, false]);
});

test.each(["b", "S", "T", "L", "M", "I", "Z"])("a command %s with an absurd count is ignored", (final) => {
  const screen = new Screen(() => {});
  screen.write(Buffer.from(`one\x1b[2000000000${final} two`));
  expect(screen.surroundings.lines).toEqual(["one two"]);
});

const FULL_SCREEN = "\x1b[?1049h\x1b[H";
const WRAPPED = `${"x".repeat(194)} ghp_0123456789`;

test.each([
  ["the alternate screen", FULL_SCREEN],
  ["the normal screen", "\x1b[H"],
])("a view of %s joins wrapped rows, and places the cursor in the joined lines", (_, start) => {
  const { screen } = screenWith(`${start}${WRAPPED}\r\n${WRAPPED}`);
  expect(screen.view).toMatchObject({ lines: [WRAPPED, WRAPPED], row: 2, column: WRAPPED.length + 1 });
});

test("a row is joined to one in which its first, wide character did not fit", () => {
  const line = `${"x".repeat(199)}界y`;
  expect(screenWith(FULL_SCREEN + line).screen.view.lines).toEqual([line]);
});

test("short lines that are drawn over a wrapped one are not joined", () => {
  const { screen } = screenWith(`${FULL_SCREEN}${WRAPPED}\x1b[1;1Hone\x1b[K\x1b[2;1Htwo\x1b[K`);
  expect(screen.view.lines).toEqual(["one", "two"]);
});

test("rows that were wrapped in a person's narrow terminal stay joined after it is handed back", () => {
  const { screen, write } = screenWith(FULL_SCREEN);
  screen.current.resize(66, 24);
  write(WRAPPED);
  screen.current.resize(200, 50);
  expect(screen.view.lines).toEqual([WRAPPED]);
});

test.each([
  ["is whole if the scrollback has its start", "", WRAPPED],
  ["is marked as cut on the alternate screen", FULL_SCREEN, `…${WRAPPED.slice(200)}`],
])("a line that has half scrolled off a view %s", (_, start, firstLine) => {
  const { screen } = screenWith(`${start}${WRAPPED}\r\n${rows(48)}\x1b[50;1H`);
  expect(screen.view.lines[0]).toBe(firstLine);
});

test("a reply begins at the start of a wrapped prompt", () => {
  expect(replyTo(`${WRAPPED} ok? `, "y\r\ndone").lines).toEqual([`${WRAPPED} ok? y`, "done"]);
});

test("what stands before the cursor is all of a wrapped prompt", () => {
  expect(screenWith(`${WRAPPED} ok? `).screen.surroundings.beforeCursor).toBe(`${WRAPPED} ok? `);
});

test("the dashboard shows a wrapped line of a full screen in its rows", () => {
  const { view } = screenWith(FULL_SCREEN + WRAPPED).screen;
  expect(asItLooks(undefined, view, 10)).toEqual([WRAPPED.slice(0, 200), WRAPPED.slice(200)]);
});
