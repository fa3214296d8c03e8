import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Pattern, searchPattern } from "../../src/output/pattern.ts";

const fitting = (pattern, lines) => {
  const text = `${lines.join("\n")}\n`;
  return pattern.lineStarts(text).map((start) => text.slice(start, text.indexOf("\n", start)));
};

test("a block fits exactly where its lines do", async () => {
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
  await fc.assert(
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

test.each([
  ["\\<error\\>", "an error came", "errors"],
  ["[[:<:]]error[[:>:]]", "an error came", "errors"],
  ["HERE\\Z", "came HERE", "HEREZ"],
  ["\\Aerror(?!s)", "error", "Aerror"],
  ["done\\n", "all done", "done soon"],
  ["\\Qa.b\\E(?!c)", "a.b", "axb"],
  ["id=\\K\\d+", "id=7", "id=K"],
  ["(?im)^error(?!s)", "ERROR", "ERRORS"],
  ["error(?i)", "ERROR", "fine"],
  ["^(?i)error", "ERROR", "an error"],
  ["(?P<x>a)(?P=x)", "aa", "ab"],
  ["^a{,2}b", "aab", "aaab"],
  ["[:digit:] left", "3 left", "d left"],
  ["[[:upper:]]+(?=:)", "AB:", "ab:"],
  ["\\[[^]]+\\] up", "[db] up", "[] up"],
  ["\\pL\\x{263a}", "é☺", "1☺"],
  ["FAIL\\tpkg", "FAIL pkg", "FAILpkg"],
  ["$HOME", "no $HOME here", "HOME"],
  ["Array\\<T\\>", "Array<T>", "Array T"],
  ["a -\\> b", "a -> b", "a - b"],
  ["api-1 +\\| ERROR", "api-1 | ERROR", "ERROR"],
  ["\\s\\|\\s", "a | b", "a b"],
  ["^\\|ERROR\\|", "|ERROR|", "ERROR"],
  ["/api/v1/", "GET /api/v1/x", "api/v1"],
  ["GET /api/", "GET /api/x", "GET api"],
  ["/static/img", "/static/img/a", "static"],
  ['"level":"error"', '{"level":"error"}', "level:error"],
  ["exit\\(1\\)", "exit(1)", "exit1"],
  ["\\(\\d+ms\\)", "ok (3ms)", "3ms"],
  ["C\\+\\+", "C++", "CC"],
  ["Continue\\? \\(y/n\\)\\?", "Continue? (y/n)?", "Continue"],
  ["/search\\?q=", "/search?q=a", "/searcq="],
  ["src/.*\\.ts", "src/a.ts", "src/a.js"],
  ["error.*failed", "error: it failed", "failed"],
  ["(\\e\\[\\d+m)?error", "error", "fine"],
])("%s fits %j and not %j", (source, line, other) => {
  expect(fitting(new Pattern(source), [line, other])).toEqual([line]);
});

test.each([
  ["/error/", "error", "[/]error/"],
  ["/a|b/g", "a|b", "[/]a|b/g"],
  ["/^a\\/b$/i", "(?i)^a\\/b$", "[/]^a\\/b$/i"],
  ["(?i)/error/", "(?i)error", "(?i)[/]error/"],
  ["'error'", "error", "[']error'"],
  ['r"\\d+"', "\\d+", 'r["]\\d+"'],
  ["warn\\|error", "warn|error", "warn[|]error"],
  ["error: \\|warning:", "error: |warning:", "error: [|]warning:"],
  ["\\(a\\)", "(a)", "[(]a[)]"],
  ["\\(ab\\)\\1", "(ab)\\1", "[(]ab[)]\\1"],
  ["\\d\\+", "\\d+", "\\d[+]"],
  ["colou\\?r", "colou?r", "colou[?]r"],
  ["[0-9]\\{3\\}", "[0-9]{3}", "[0-9][{]3[}]"],
  ["a\\h+b", "a[ ]+b", "a[0-9a-fA-F]+b"],
  ["\\(ab\\)*c", "(ab)*c", "[(]ab[)]*c"],
  ["*.ts", ".*\\.ts", "\\*\\.ts"],
  ["src/**/*.{ts,js}", "src/.*\\.(ts|js)", "src/\\*\\*/\\*\\.\\{ts,js\\}"],
  ["test_*.py", "test_.*\\.py", "test_\\*\\.py"],
  ["v[!0-9]", "v[^0-9]", "v[0-9!]"],
  ["\\\\d+ failed", "\\d+ failed", "[\\\\]d+ failed"],
  ["[ERROR]", "\\[ERROR\\]", "(E|R|O)"],
])("%s is refused with the spellings %s and %s, which are accepted", (source, ...spellings) => {
  for (const spelling of spellings) {
    expect(() => new Pattern(source)).toThrow(`"${spelling}" `);
    expect(new Pattern(spelling).source).toBe(spelling);
  }
});

test.each([
  ["\\e\\[31m", /escape sequence/],
  ["\\x1b\\[31m", /escape sequence/],
  ["a\\nb", /line break/],
  ["C:\\Users", /"\\U"/],
  ["[\\h]", /"\\h"/],
  ["[[:digits:]]", /"\[:digits:\]"/],
  ["string[]", /empty set/],
])("%s could never fit, and is refused with its cause", (source, cause) => {
  expect(() => new Pattern(source)).toThrow(cause);
});

test("a search finds any text literally", async () => {
  const part = fc.constantFrom(..."\\/\"'|()[]{}<>*+?.^$:!,1abhnQZ ", "(?i)", "[:digit:]", "\\p{L}", "😀");
  await fc.assert(
    fc.property(fc.array(part, { minLength: 1, maxLength: 8 }), (parts) => {
      const query = parts.join("");
      expect(fitting(searchPattern(query), [`x${query}x`])).toEqual([`x${query}x`]);
    }),
  );
});

test("a search with two readings finds both, but plain text finds only itself", () => {
  expect(fitting(searchPattern("a\\|b"), ["a", "b", "c"])).toEqual(["a", "b"]);
  expect(fitting(searchPattern("/api/"), ["api", "/api/"])).toEqual(["/api/"]);
  expect(fitting(searchPattern("[ERROR]"), ["OK", "[ERROR]"])).toEqual(["[ERROR]"]);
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

test.each(["/error|src/main/", "error\\|warn|fatal"])("%s has two readings, and is refused", (source) => {
  expect(() => new Pattern(source)).toThrow(/Write "/);
});
