import * as fc from "fast-check";
import { expect, test } from "vitest";
import { clean } from "../../src/text/clean.ts";
import { cleanText, cut, cutBytes, oneLine, visible } from "../../src/text/text.ts";

const PIECES = [
  "\x1b",
  "[",
  "]",
  "m",
  "31",
  ";",
  "\x07",
  "\r",
  "\n",
  "\t",
  "\\",
  "a",
  "word ",
  "界",
  "😀",
  "\u009b",
  "\u202e",
  "\0",
  "\x7f",
  "K",
  "G",
];
const output = fc.oneof(
  fc.uint8Array({ maxLength: 200 }).map(Buffer.from),
  fc.array(fc.constantFrom(...PIECES), { maxLength: 60 }).map((pieces) => Buffer.from(pieces.join(""))),
);

test.each([
  ["colours", "\x1b[1;31mFAIL\x1b[0m: x", "FAIL: x"],
  ["a title, ended either way", "a\x1b]0;title\x07b\x1b]2;t\x1b\\c", "abc"],
  ["a link, but not its words", "\x1b]8;;http://x\x1b\\here\x1b]8;;\x1b\\", "here"],
  ["a device string", "a\x1bPq#0;2\x1b\\b", "ab"],
  ["a string that never ends, up to the line's end", "a\x1b]0;open\nb", "a\nb"],
  ["a reset and a character set", "\x1bca\x1b(Bb", "ab"],
  ["earlier states of a line", "downloading 99%\rdone\n", "done\n"],
  ["CRLF", "a\r\nb\r\r\n", "a\nb\n"],
  ["a return with nothing after it", "50%\r", "50%"],
  ["an erased line", "spinner\r\x1b[K\nnext", "\nnext"],
  ["Node's way to return", "old\x1b[1Gnew", "new"],
  ["tabs", "a\tb\n界\tc\t", "a       b\n界      c       "],
  ["other controls", "a\x07\b\0\x7f", String.raw`a\x07\x08\x00\x7f`],
  ["controls beyond ASCII", "\u009b31m\u202eabc\u2028", String.raw`\u009b31m\u202eabc\u2028`],
  ["a byte order mark", "\ufeff{}", "{}"],
])("cleans %s", (_, input, expected) => {
  expect(cleanText(input)).toBe(expected);
});

test("invalid UTF-8 becomes U+FFFD", () => {
  expect(clean(Buffer.from([0x61, 0xff, 0x62, 0xe7, 0x95]))).toBe("a\ufffdb\ufffd");
});

test("with colours kept, nothing else is", () => {
  const input = Buffer.from("\x1b[31mold\r\x1b[32mnew\x1b[0m\x1b[2J\x1b[>4;2m\tx\r\x1b[0m\n");
  expect(clean(input, true)).toBe("\x1b[32mnew\x1b[0m     x\x1b[0m\n");
});

test("no control survives, and every newline does", async () => {
  const newlines = (text) => text.split("\n").length;
  await fc.assert(
    fc.property(output, (bytes) => {
      const text = clean(bytes);
      expect(text).not.toMatch(/[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e]/);
      expect(newlines(text)).toBe(newlines(bytes.toString("latin1")));
      expect(cleanText(text)).toBe(text);
      expect(clean(bytes, true).replace(/\x1b\[[\d;:]*m/g, "")).not.toMatch(/[\0-\x09\x0b-\x1f\x7f-\x9f]/);
    }),
  );
});

test("plain text is left as it is", async () => {
  const plain = fc.string({ unit: "grapheme" }).filter((text) => !/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u.test(text));
  await fc.assert(fc.property(plain, (text) => cleanText(text) === text));
});

test("no cut splits a character or passes its limit", async () => {
  await fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), fc.integer({ min: 4, max: 30 }), (text, limit) => {
      expect(cut(text, limit).isWellFormed()).toBe(true);
      expect(cut(text, limit).length).toBeLessThanOrEqual(limit);
      expect(Buffer.byteLength(cutBytes(text, limit))).toBeLessThanOrEqual(limit);
      expect(text.startsWith(cutBytes(text, limit).replace(/…$/, ""))).toBe(true);
    }),
  );
});

test("a name fits on one line, and text to approve hides nothing", () => {
  expect(oneLine("  make\n  test\x1b[2J ")).toBe("make ⏎ test");
  expect(visible("rm -rf x\recho hi")).toBe(String.raw`rm -rf x\u{d}echo hi`);
});
