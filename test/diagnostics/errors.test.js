import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Errors } from "../../src/diagnostics/errors.ts";
import { kindOf, lineAt } from "../../src/diagnostics/lines.ts";
import { CUES, STRONG_CUES, STRONG_WORDS } from "../../src/diagnostics/rules.ts";
import { summarize } from "../../src/diagnostics/summary.ts";
import { findCause } from "../../src/output/cause.ts";
import { WordSieve } from "../../src/output/word-sieve.ts";
import { clean } from "../../src/text/clean.ts";
import { logWith } from "../support/fixtures.js";
import { ROOT } from "../support/world.js";

const FOLDER = join(ROOT, "test/fixtures/failures");
const CAUSES = JSON.parse(readFileSync(join(FOLDER, "causes.json"), "utf8"));
const ROOM = 3396;
const logOf = (name) => readFileSync(join(FOLDER, `${name}.log`));
const causeOf = (content, room = ROOM) => findCause(logWith(content).view(), room, () => true);
const lines = (count, line) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join("");
const quiet = (count) => lines(count, (n) => `copied item number ${n} to its folder`);

test.each(Object.entries(CAUSES))(
  "the errors of %s hold its cause, also behind a service's name",
  async (name, needed) => {
    const prefixed = clean(logOf(name)).replace(/^(?=.)/gm, "build-1  | ");
    for (const content of [logOf(name), prefixed]) {
      const { text } = await causeOf(content);
      expect(needed.filter((each) => !text.includes(each))).toEqual([]);
    }
  },
);

test("every line that begins an error holds a cue, or it would never be looked at", () => {
  const all = Object.keys(CAUSES).flatMap((name) => clean(logOf(name)).split("\n"));
  const heads = all.filter((line) => kindOf(lineAt(line, 0)));
  expect(heads.length).toBeGreaterThan(100);
  expect(heads.filter((line) => !CUES.test(line))).toEqual([]);
});

test.each([
  "  ✓ handles error (3 ms)",
  "test_api.py::test_error_page PASSED [ 10%]",
  "--- PASS: TestFailsGracefully (0.00s)",
  "test parse::fails_on_error ... ok",
  "Found 0 errors. Watching for file changes.",
  "gcc -Wall -Werror -c error.c -o error.o",
  "compiling src/error.ts",
  "src/error.c:3:7: warning: unused variable 'error' [-Wunused-variable]",
  "app.py:5: DeprecationWarning: this will raise an error: soon",
  "2027-01-02 10:00:00 INFO retried after error: timeout",
  "not ok 3 - parses dates # TODO not written yet",
])("%s is no error", async (line) => {
  expect(await causeOf(`${line}\n`)).toBeUndefined();
});

test("repeats are folded with their places, and neither they nor look-alikes push a different error out", async () => {
  const repeats = lines(500, (n) => `v${n}.ts(2,8): error TS2339: Property 'name' does not exist.`);
  const alike = lines(500, (n) => `w${n}.ts(1,1): error TS2304: Cannot find name 'thing${n}'.`);
  const { text, leftOut } = await causeOf(`${repeats}${alike}zone.ts(1,26): error TS2551: Did you mean 'floor'?\n`);
  expect(text).toMatch(/^v0\.ts.*\n {2}\[the same 499 more times: v1\.ts\(2,8\), /);
  expect(text).toContain("zone.ts(1,26)");
  expect(leftOut).toBe(500 - text.match(/TS2304/g).length);
});

test("errors that passing tests print do not push a failed test out", async () => {
  const word = (n) => n.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit]);
  const noise = lines(300, (n) => `Error: simulated ${word(n)} outage\n    at retry (src/net.js:${n + 1}:3)`);
  const failure = " FAIL  cart.test.js > total\nAssertionError: expected 100 to be 120\n ❯ cart.test.js:3:21\n";
  expect((await causeOf(noise + failure)).text).toContain(failure.trimEnd());
});

test("an error is found whole wherever it lies in a long log", async () => {
  const error = 'Traceback (most recent call last):\n  File "job.py", line 3, in <module>\n    load()\nKeyError: 7';
  const filler = quiet(200_000);
  // Blocks are 96 KB, and the middle of a log is searched more coarsely than its ends.
  for (const near of [0, 96 * 1024 - 80, 96 * 1024 - 40, 14 * 96 * 1024 - 60, 3.3e6, 4.5e6, 6e6, filler.length]) {
    const at = filler.lastIndexOf("\n", near) + 1;
    const cause = await causeOf(`${filler.slice(0, at)}${error}\n${filler.slice(at)}`);
    expect(cause).toEqual({ text: error, leftOut: 0, isSure: true, skippedBytes: 0 });
  }
});

test("a log that is all errors gives its first and its last, and says what it has skipped", async () => {
  const flood = lines(100_000, (n) => `2027-01-02 10:00:00 ERROR request ${n} was refused`);
  const cause = await causeOf(`${flood}main.c:1:1: error: the last straw\n`);
  expect(cause.text).toMatch(/request 0 was refused[\s\S]*the last straw$/);
  expect(cause.skippedBytes).toBeGreaterThan(1e6);
});

test("any mix of real lines is summed up within its room, in lines that were printed", async () => {
  const pool = Object.keys(CAUSES).flatMap((name) => clean(logOf(name)).split("\n"));
  const stretch = fc.tuple(fc.nat(pool.length), fc.nat(30)).map(([at, count]) => pool.slice(at, at + count));
  const property = fc.property(
    fc.array(stretch, { maxLength: 40, size: "max" }),
    fc.integer({ min: 200, max: 4000 }),
    (stretches, room) => {
      const errors = new Errors();
      errors.read(`${stretches.flat().join("\n")}\n`);
      const { text, leftOut } = summarize(errors, room);
      const printed = new Set(stretches.flat().map((line) => line.trimEnd()));
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(room);
      expect(leftOut).toBeGreaterThanOrEqual(0);
      expect(text.split("\n").filter((line) => line && !printed.has(line) && !/…$|^ {2}\[the same/.test(line))).toEqual(
        [],
      );
    },
  );
  await fc.assert(property, { numRuns: 150 });
});

test("a strong word is found at any offset, between any neighbours", async () => {
  const sieve = new WordSieve(STRONG_WORDS);
  const filler = fc.string({ unit: fc.constantFrom(..."bq \n:[7"), minLength: 4 });
  const property = fc.property(filler, fc.constantFrom(...STRONG_WORDS), filler, (before, word, after) => {
    expect(sieve.some(Buffer.from(before + word + after), STRONG_CUES)).toBe(true);
    expect(sieve.some(Buffer.from(`${before}0 errors${after}`), STRONG_CUES)).toBe(false);
  });
  await fc.assert(property, { numRuns: 2000 });
});
