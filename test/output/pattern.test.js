import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Pattern, searchPattern } from "../../src/output/pattern.ts";

const fitting = (pattern, lines) => {
  const text = `${lines.join("\n")}\n`;
  return pattern.lineStarts(text).map((start) => text.slice(start, text.indexOf("\n", start)));
};

test("a block fits exactly where its lines do", () => {
  const sources = [
    "a",
    "^a$",
    "a\\s+b",
    "^$",
    "a(?!\\s*b)",
    "(?<!\\s)b",
    "^[^a]*$",
    "a|b$",
    "a.*b",
    "\\bb\\b",
    "(a)\\1",
  ];
  fc.assert(
    fc.property(
      fc.constantFrom(...sources),
      fc.array(fc.stringMatching(/^[ab ]{0,4}$/), { minLength: 1 }),
      (source, lines) => {
        expect(fitting(new Pattern(source), lines)).toEqual(lines.filter((line) => new RegExp(source).test(line)));
      },
    ),
  );
});

test.each([
  ["(?i)error", "ERROR"],
  ["[[:digit:]]+ failed", "3 failed"],
  ["(?P<word>fail)ed", "3 failed"],
  ["\\p{Script=Han}", "界"],
  ["^[😀😁]$", "😁"],
])("reads %s as its author meant", (source, line) => {
  expect(fitting(new Pattern(source), [line, "other]"])).toEqual([line]);
});

test("a catastrophic pattern still finds its lines", () => {
  expect(fitting(new Pattern("^(a+)+$"), [`${"a".repeat(60)}!`, "aaa"])).toEqual(["aaa"]);
});

test("a catastrophic pattern that no linear engine can run says so", () => {
  expect(() => fitting(new Pattern("^(?=a)(a+)+$"), [`${"a".repeat(60)}!`])).toThrow(/takes too long/);
});

test("a broken pattern is refused by name", () => {
  expect(() => new Pattern("(oops")).toThrow(/"\(oops" is not a regular expression: Unterminated group/);
});

test("a pattern between slashes, with a flag, is refused rather than missed", () => {
  expect(() => new Pattern("/error/i")).toThrow('Write "(?i)error"');
  expect(fitting(searchPattern("/usr/i"), ["/usr/include"])).toEqual(["/usr/include"]);
});

test("a search has smart case, and finds its text whether or not that is an expression", () => {
  const lines = ["Error", "error", "call(x)", "a[0", "eror"];
  expect(fitting(searchPattern("error"), lines)).toEqual(["Error", "error"]);
  expect(fitting(searchPattern("Error"), lines)).toEqual(["Error"]);
  expect(fitting(searchPattern("call(x)"), lines)).toEqual(["call(x)"]);
  expect(fitting(searchPattern("a[0"), lines)).toEqual(["a[0"]);
  expect(fitting(searchPattern("^er+or"), lines)).toEqual(["Error", "error", "eror"]);
});
