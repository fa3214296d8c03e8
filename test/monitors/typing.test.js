import * as fc from "fast-check";
import { expect, test } from "vitest";
import { strokesOf } from "../../src/monitors/terminal/input.ts";
import { NOTHING_TYPED, typeOn } from "../../src/monitors/terminal/typed-line.ts";
import { sequencesOf } from "../../src/process/key-names.ts";

/** What the guards see of the last of these calls. */
function seenAfter(...inputs) {
  let typed = { line: NOTHING_TYPED };
  for (const input of inputs) typed = typeOn(typed.line, strokesOf(input, false));
  return typed.forms;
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
  expect(() => strokesOf({ text: "a", keys: `Up ${name}` }, false)).toThrow(new RegExp(`no key .${name}.`));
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
  expect(strokesOf(input, false)).toEqual(strokes);
});

test("a blank in place of a key is refused, and not taken for Enter", () => {
  expect(() => strokesOf({ keys: " " }, false)).toThrow(/Space/);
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
