import { expect, test } from "vitest";
import { Masking } from "../../extension/masking.ts";
import { textOf } from "../../src/agent/message.ts";
import { FakeClock } from "../support/fake-clock.js";

const output = (text, more) => ({ text, kind: "lines", command: "make", hasFailed: false, ...more });
const maskingWith = (change) =>
  new Masking(() => ({ isEmpty: false, run: async ({ text }) => change(text) }), new FakeClock());
const maskedText = async (change, paragraph) => (await maskingWith(change).paragraphs([paragraph]))[0].text;

test("with no hook, the paragraphs are the same objects", async () => {
  const paragraphs = ["ours", output("theirs")];
  expect(await new Masking(() => ({ isEmpty: true }), new FakeClock()).paragraphs(paragraphs)).toBe(paragraphs);
});

test("where the hooks cannot be run, no output passes", async () => {
  const paragraphs = await new Masking(() => undefined, new FakeClock()).paragraphs(["ours", output("secret")]);
  expect(paragraphs).toEqual(["ours", expect.stringMatching(/withheld.*this version of Pi/)]);
});

test.each([
  ["at its end", `${"a ".repeat(60)}key=ghp_half…`, `${"a ".repeat(60)}…`],
  ["before a count of repeats", `${"a ".repeat(60)}ghp_half… [3 times]`, `${"a ".repeat(60)}… [3 times]`],
  ["in a password", `${"a ".repeat(60)}pg://u:pw!a#…`, `${"a ".repeat(60)}…`],
  ["at its start", "…half_of_it and more", "… and more"],
  ["nowhere, as the ellipsis is the command's", "Loading…", "Loading…"],
])("a word is dropped where a line was cut: %s", async (_, line, expected) => {
  expect(await maskedText((text) => text, output(line))).toBe(expected);
});

test("a hook's answer is cleaned", async () => {
  expect(await maskedText(() => "\x1b]0;title\x07plain", output("x"))).toBe("plain");
});

test("a hook cannot make a message much larger", async () => {
  const text = await maskedText(() => Array.from({ length: 9000 }, (_, n) => n).join("\n"), output("x".repeat(100)));
  expect(text.length).toBeLessThanOrEqual(700);
});

test("a hook sees lines without their numbers, which come back unless it has removed a line", async () => {
  const numbered = output("KEY=1\nother", { lineNumbers: [7, 9] });
  const masked = await maskingWith((text) => text.replace(/^KEY=.*/m, "KEY=?")).paragraphs([numbered]);
  expect(textOf(masked)).toContain("7: KEY=?\n9: other");
  const shortened = await maskingWith((text) => text.replace(/^KEY=.*\n/m, "")).paragraphs([numbered]);
  expect(textOf(shortened)).toContain(">\nother\n<");
});

test("a hook sees a diff's lines without their marks, which come back", async () => {
  const diff = output("@@ line 1 @@\n a\n-TOKEN=old\n+TOKEN=new", { isDiff: true });
  const masked = await maskedText((text) => text.replace(/^TOKEN=.*/gm, "TOKEN=?"), diff);
  expect(masked).toBe("@@ line 1 @@\n a\n-TOKEN=?\n+TOKEN=?");
});

test("a diff whose lines a hook has removed says that it has lost its marks", async () => {
  const masked = await maskedText((text) => text.replace("old\n", ""), output("-old\n+new", { isDiff: true }));
  expect(masked).toMatch(/^\[A hook has changed.*\]\nnew$/);
});

const FULL = "Qk0r".repeat(16);
const hideKeys = (text) => text.replace(/-----BEGIN (.*PRIVATE KEY)-----[\s\S]*?-----END \1-----/g, "[key]");

test.each([
  [
    "its start",
    `${FULL}\nAb==\n-----END EC PRIVATE KEY-----`,
    "[part of a key]\n[part of a key]\n-----END EC PRIVATE KEY-----",
  ],
  ["its end", `-----BEGIN PRIVATE KEY-----\n${FULL}`, "-----BEGIN PRIVATE KEY-----\n[part of a key]"],
  ["both ends", `before\n${FULL}`, "before\n[part of a key]"],
  ["nothing", `-----BEGIN PRIVATE KEY-----\n${FULL}\n-----END PRIVATE KEY-----`, "[key]"],
])("a key that has lost %s is hidden, if a hook hides whole keys", async (_, text, expected) => {
  expect(await maskedText(hideKeys, output(text))).toBe(expected);
});

test("base64 stays if no hook hides keys, and a hash stays anyway", async () => {
  expect(await maskedText((text) => text, output(FULL))).toBe(FULL);
  expect(await maskedText(hideKeys, output("0a".repeat(32)))).toBe("0a".repeat(32));
});

test("an abort withholds the output that a hook is still at, and keeps our words", async () => {
  const run = (_, signal) => new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  const masking = new Masking(() => ({ isEmpty: false, run }), new FakeClock());
  const paragraphs = await masking.paragraphs(["ours", output("secret")], AbortSignal.abort());
  expect(paragraphs).toEqual(["ours", expect.stringMatching(/withheld.*aborted/)]);
});
