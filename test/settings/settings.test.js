import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { approve, describeAutoStart, isApproved } from "../../src/settings/approvals.ts";
import { readAutoStart } from "../../src/settings/auto-start.ts";
import { parseLogCap } from "../../src/settings/log-cap.ts";
import { scratchHome } from "../support/fixtures.js";
import { scratchFolder } from "../support/scratch-folder.js";

function read(content, folder = scratchFolder()) {
  mkdirSync(join(folder, ".pi"), { recursive: true });
  writeFileSync(join(folder, ".pi/monitors.json"), content);
  return readAutoStart(folder);
}

const CLEAN = '{\n"autoStart": ["python3 café.py", {"command": "tail -F log", "match": "^E "}]\n}';

test.each([
  ["as it is", CLEAN],
  ["with a byte order mark and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
  ["with comments and trailing commas", `// mine\n${CLEAN.replace("}]", ", /* x */},],")}`],
  [
    "with other capitals and spaces",
    CLEAN.replace("autoStart", "autostart ").replace('"command": "', '"Command":\t" '),
  ],
  ["with empty options", CLEAN.replace('"match"', '"prompt": null, "cwd": "", "match"')],
])("the settings read the same %s", (_, content) => {
  expect(read(content)).toEqual([{ command: "python3 café.py" }, { command: "tail -F log", match: "^E " }]);
});

test.each([
  ['{\r\n  "autoStart": ["a" "b"]}', /:2:21: this is not JSON \(comma expected\)/],
  ['{"autoStart": [\n{"command": "a", "mach": "x"}]}', /:2:18: unknown key "mach"/],
  ['{"autoStart": "a"}', /:1:15: "autoStart" must be a list/],
  ['{"autoStart": [{"match": "x"}]}', /:1:16: this entry has no command/],
  ['{"autoStart": [{"command": "a", "match": "("}]}', /:1:16: match "\(" is not a regular expression/],
  ['{"autoStart": [], "autoStart": ["a"]}', /given twice/],
  [Buffer.from(CLEAN, "latin1"), /not UTF-8/],
  [Buffer.from(`\ufeff${CLEAN}`, "utf16le"), /not UTF-8/],
])("a broken file is reported with its place (%#)", (content, problem) => {
  expect(() => read(content)).toThrow(problem);
});

test("any JSON is read or is refused with its place", async () => {
  const folder = scratchFolder();
  await fc.assert(
    fc.property(fc.jsonValue(), fc.boolean(), (value, isNested) => {
      try {
        expect(read(JSON.stringify(isNested ? { autoStart: [value] } : value), folder).length).toBeLessThan(2);
      } catch (error) {
        expect(error.message).toMatch(/monitors\.json:1:\d+: /);
      }
    }),
  );
});

test("an approval is for one folder, by any of its names, and for exactly those entries", () => {
  scratchHome();
  const [folder, other] = [scratchFolder(), scratchFolder()];
  symlinkSync(folder, join(other, "link"));
  approve(folder, [{ command: "a" }]);
  const asked = [
    [folder, { command: "a" }],
    [join(other, "link"), { command: "a" }],
    [other, { command: "a" }],
    [folder, { command: "a", prompt: "new" }],
  ];
  expect(asked.map(([where, entry]) => isApproved(where, [entry]))).toEqual([true, true, false, false]);
});

test("the log cap is read as people write sizes", () => {
  expect([undefined, " ", "2000000", " 2_000_000 ", "2 mb", "1.5GiB"].map(parseLogCap)).toEqual([
    2 ** 31,
    2 ** 31,
    2e6,
    2e6,
    2e6,
    1.5 * 2 ** 30,
  ]);
  for (const text of ["lots", "0", "-5", "1,5GB"])
    expect(() => parseLogCap(text)).toThrow(/PI_MONITORS_MAX_LOG_BYTES is/);
});

test("keep is true or false, is shown when asking, and needs an approval of its own", () => {
  scratchHome();
  const withKeep = (value) => read(`{"autoStart": [{"command": "a", "keep": ${value}}]}`);
  expect(withKeep("true")).toEqual([{ command: "a", keep: true }]);
  expect(() => withKeep('"true"')).toThrow(/:1:41: "keep" must be true or false/);
  expect(describeAutoStart(withKeep("true"))).toBe("$ a\n    keep: true");
  const folder = scratchFolder();
  approve(folder, [{ command: "a" }]);
  expect(["true", "false", "null"].map((value) => isApproved(folder, withKeep(value)))).toEqual([false, true, true]);
});

test("without keep an approval has the text of format 1, so those given before still hold", () => {
  const approvals = join(scratchHome(), ".pi/monitors/approvals");
  const folder = scratchFolder();
  approve(folder, read(CLEAN));
  expect(readdirSync(approvals).map((name) => readFileSync(join(approvals, name), "utf8"))).toEqual([
    `{"version":1,"folder":"${folder}","autoStart":[{"command":"python3 café.py"},{"command":"tail -F log","match":"^E "}]}\n`,
  ]);
});
