import * as fc from "fast-check";
import { expect, test } from "vitest";
import { strokesOf } from "../../src/monitors/terminal/input.ts";
import { NOTHING_TYPED, typeOn } from "../../src/monitors/terminal/typed-line.ts";
import { sequencesOf } from "../../src/process/key-names.ts";

/** What the guards see of the last of these calls. */
function seenAfter(...inputs) {
  let last = { typed: NOTHING_TYPED };
  for (const input of inputs) last = typeOn(last.typed, input);
  return last.forms;
}

test.each([
  ["Down  Down Enter", ["\x1b[B", "\x1b[B", "\r"]],
  ["C-c ^d C-Space C-[ C-?", ["\x03", "\x04", "\0", "\x1b", "\x7f"]],
  ["Escape Space Tab BSpace BTab S-Tab", ["\x1b", " ", "\t", "\x7f", "\x1b[Z", "\x1b[Z"]],
  ["y Y - ^ C 😀", ["y", "Y", "-", "^", "C", "😀"]],
  ["M-x M-- C-M-a S-a", ["\x1bx", "\x1b-", "\x1b\x01", "A"]],
  ["F1 F12 PgDn DC C-Left S-F5", ["\x1bOP", "\x1b[24~", "\x1b[6~", "\x1b[3~", "\x1b[1;5D", "\x1b[15;2~"]],
])("the keys %s", (keys, sequences) => {
  expect(sequencesOf(keys, false)).toEqual(sequences);
});

test("arrows follow the cursor mode, unless they have a modifier", () => {
  expect(sequencesOf("Up Home C-Up PgUp", true)).toEqual(["\x1bOA", "\x1bOH", "\x1b[1;5A", "\x1b[5~"]);
});

test.each(["Dwon", "yes", "C-", "F13", "C-é", "constructor"])("the unknown key %s refuses the call", (name) => {
  expect(() => strokesOf({ text: "a", keys: `Up ${name}` }, {})).toThrow(new RegExp(`no key .${name}.`));
});

test("any one character is its own key", async () => {
  const character = fc.string({ unit: "binary", minLength: 1, maxLength: 1 }).filter((text) => /\S/.test(text));
  await fc.assert(fc.property(character, (key) => void expect(sequencesOf(key, false)).toEqual([key])));
});

test.each([
  [{ text: "a" }, ["a", "\r"]],
  [{ text: "a\n", keys: "" }, ["a", "\r"]],
  [{ text: "" }, ["\r"]],
  [{ text: "", keys: "y" }, ["y"]],
  [{ text: "a", keys: "Tab" }, ["a", "\t"]],
  [{ text: "\x03" }, ["\x03"]],
  [{ text: "", end: true }, ["\x04"]],
  [{ text: "a", end: true }, ["a", "\r", "\x04"]],
])("what %j sends", (input, strokes) => {
  expect(strokesOf(input, {})).toEqual(strokes);
});

test("a blank in place of a key is refused, and not taken for Enter", () => {
  expect(() => strokesOf({ keys: " " }, {})).toThrow(/Space/);
});

test("the guards see a line across calls, and nothing from before the last Enter", () => {
  expect(seenAfter({ keys: "t o u" }, { text: "ch", keys: "Space" }, { text: "x" })).toEqual(["touch x"]);
  expect(seenAfter({ text: "ls" }, { keys: "a Enter b" })).toEqual(["a", "b"]);
  expect(seenAfter({ keys: "l s" }, { text: "" })).toEqual(["ls"]);
  expect(seenAfter({ keys: "l s" }, { keys: "C-c" })).toEqual([]);
  expect(seenAfter({ keys: "Down Enter" })).toEqual([]);
});

test.each([
  "l x BSpace s",
  "l 😀 BSpace s",
  "s Home l",
  "s Left l",
  "l 😀 s Left Left DC",
  "😀 s Home Right BSpace l",
  "x C-u l s",
  "x C-c l s",
  "x y C-w l s",
  "l s x C-b C-k",
])("the guards see what the editor makes of %s", (keys) => {
  expect(seenAfter({ keys }, { keys: "Enter" })).toContain("ls");
});

test("the guards see the same line, however it is spread over calls", async () => {
  const key = fc.constantFrom("a", "b", "😀", "Space", "Left", "Right", "Home", "End", "BSpace", "DC", "C-w");
  await fc.assert(
    fc.property(fc.array(key, { maxLength: 20 }), (some) => {
      const all = [...some, "Enter"];
      const seen = seenAfter(...all.map((keys) => ({ keys })));
      expect(seen).toEqual(seenAfter({ keys: all.join(" ") }));
      expect(seen.every((form) => form.isWellFormed())).toBe(true);
    }),
  );
});

const PASTES = { bracketedPasteMode: true };

test.each([
  [{ text: "a\n\tb" }, ["a", "\r", "\tb", "\r"]],
  [{ text: "a\nb\n" }, ["a", "\r", "b", "\r"]],
  [{ text: "a\n\n" }, ["a", "\r", "\r"]],
  [{ text: "\nb" }, ["\r", "b", "\r"]],
  [{ text: "a\nb", keys: "Tab" }, ["a", "\r", "b", "\t"]],
  [{ text: "a\nb", end: true }, ["a", "\r", "b", "\r", "\x04"]],
])("%j is typed line by line", (input, strokes) => {
  expect(strokesOf(input, {})).toEqual(strokes);
});

test.each([
  [{ text: "a\n\n\tb" }, ["\x1b[200~a\r\r\tb\x1b[201~", "\r"]],
  [{ text: "a\nb\n" }, ["\x1b[200~a\rb\r\x1b[201~", "\r"]],
  [{ text: "a\nb", keys: "Escape" }, ["\x1b[200~a\rb\x1b[201~", "\x1b"]],
  [{ text: ":wq\n" }, [":wq", "\r"]],
])("what %j sends to a program that has asked for pastes", (input, strokes) => {
  expect(strokesOf(input, PASTES)).toEqual(strokes);
});

test.each(["\r\n", "\r"])("lines that end in %j are the same as those that end in a newline", (ending) => {
  const text = "a\n\n b\n";
  for (const modes of [{}, PASTES])
    expect(strokesOf({ text: text.replaceAll("\n", ending) }, modes)).toEqual(strokesOf({ text }, modes));
});

test.each([
  ["\x1b[201~", "1b"],
  ["\x9b201~", "9b"],
  ["\x15", "15"],
  ["\x7f", "7f"],
  ["\0", "00"],
])("several lines with %j are refused", (control, code) => {
  expect(() => strokesOf({ text: `a\nb${control}c` }, PASTES)).toThrow(
    `Line 2 of text holds the control character \\x${code}`,
  );
});

test("the limit on a line is for each line, and not for all together", () => {
  const line = "x".repeat(1000);
  expect(strokesOf({ text: `${line}\n`.repeat(10) }, {})).toHaveLength(20);
  expect(() => strokesOf({ text: `a\n${line.repeat(5)}` }, {})).toThrow("Line 2 of text is 5000 bytes long");
});

test("too many lines are refused", () => {
  expect(() => strokesOf({ text: "a\n".repeat(1001) }, {})).toThrow("text has 1001 lines, and the limit is 1000");
});

test("the guards see several lines as a whole, and each by itself", () => {
  expect(seenAfter({ text: "cd a\r\n\r\nls \\\r\n-l" })).toEqual(["cd a\n\nls \\\n-l", "cd a", "ls \\", "-l"]);
});

test.each([
  ["what was typed before them", [{ keys: "l" }, { text: "s\npwd" }]],
  ["two that are joined afterwards", [{ text: "l\nx", keys: "BSpace" }, { keys: "BSpace s Enter" }]],
  ["what is put before the first", [{ text: "s\npwd", keys: "Home" }, { text: "l" }]],
  ["what is put before the last", [{ text: "pwd\ns", keys: "Home" }, { text: "l" }]],
  ["a line that imitates a paste", [{ text: "\x1b[200~x\x15ls\x1b[201~" }]],
])("with several lines, the guards see %s", (_, inputs) => {
  expect(seenAfter(...inputs)).toContain("ls");
});
