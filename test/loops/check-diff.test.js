import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { findEdits, renderEdits } from "../../src/loops/line-diff.ts";
import { SECOND } from "../../src/time/duration.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";

const table = (length, ...failed) =>
  Array.from({ length }, (_, n) => `job-${n}: ${failed.includes(n) ? "FAILED" : "pending"}\n`).join("");
const changedLines = (wake) => fenced(wake)[0].match(/^[-+].*/gm);

/** A loop whose agent has been told of `first`. */
async function toldOf(first) {
  const rig = await Rig.start();
  await rig.loops.create({ trigger: "10s", prompt: "Look", check: "cat state; exit $(cat code)" });
  const runs = vi.spyOn(rig.launcher, "start");
  rig.tick = async (state, code = 0) => {
    rig.write("state", state);
    rig.write("code", String(code));
    rig.clock.advance(10 * SECOND);
    await (await runs.mock.results.at(-1).value).ended;
    await new Promise(setImmediate);
  };
  await rig.tick(first);
  expect(rig.wake(0)).toMatch(/exit code 0\.\n<untrusted-output>/);
  return rig;
}

test("a change amid 20,000 lines is shown with its context", async () => {
  const rig = await toldOf(table(20_000));
  await rig.tick(table(20_000, 9000));
  expect(fenced(rig.wake(0))).toEqual([
    "@@ line 8999 @@\n job-8998: pending\n job-8999: pending\n-job-9000: pending\n+job-9000: FAILED\n job-9001: pending\n job-9002: pending",
  ]);
});

test.each([
  ["there are 20 lines", table(20), table(20, 3), 0, /code 0\.\n<untrusted-output>\njob-0/],
  ["there are 21 lines", table(21), table(21, 3), 0, /1 line added, 1 removed/],
  ["only the exit code changed", table(30), table(30), 2, /code 2\.\nOnly the exit code changed[^<]*$/],
  ["all changed", table(5000), table(5000).toUpperCase(), 0, /Too much changed.*\n.*\nJOB-0/],
  [
    "many changed",
    table(5000),
    table(5000).replaceAll("0: pending", "0: ok"),
    0,
    /500 lines added[\s\S]*lines left out …/,
  ],
  ["a change is past the limit", table(150_000), table(150_000, 149_999), 0, /changed after line[\s\S]*FAILED/],
  [
    "a huge output changed early",
    table(150_000),
    `new\n${table(150_000)}`,
    0,
    /Only the first.*1 line added, 0 removed/,
  ],
  [
    "a long line changed late",
    `${table(30)}${"x".repeat(9000)}a`,
    `${table(30)}${"x".repeat(9000)}b`,
    0,
    /-…x+a\n\+…x+b/,
  ],
])("a check's wake when %s", async (_, before, after, code, expected) => {
  const rig = await toldOf(before);
  await rig.tick(after, code);
  expect(rig.wake(0)).toMatch(expected);
});

test.each([
  ["confirm", ["-job-20: pending", "+job-20: FAILED"]],
  ["release", ["-job-5: pending", "+job-5: FAILED", "-job-20: pending", "+job-20: FAILED"]],
])("the diff is against what the agent got, after a %s of the wake in flight", async (fate, expected) => {
  const rig = await toldOf(table(40));
  await rig.tick(table(40, 5));
  const { id } = rig.take();
  await rig.tick(table(40, 5, 12));
  await rig.tick(table(40, 5, 20));
  if (fate === "confirm") rig.inbox.confirm({ id });
  else rig.inbox.release(id);
  if (fate === "confirm") rig.inbox.runEnded("completed", 0);
  expect(changedLines(rig.wake(0))).toEqual(expected);
});

test("edits turn the earlier lines into the later ones, and their diff fits 4 KB", async () => {
  const line = fc.oneof(fc.constantFrom("", "a", "b", "é".repeat(900)), fc.string({ unit: "grapheme" }));
  const lines = fc.array(line, { maxLength: 80, size: "max" });
  await fc.assert(
    fc.property(lines, lines, (before, after) => {
      const edits = findEdits(before, after);
      const patched = [...before];
      for (const { oldAt, removed, added } of edits.toReversed())
        expect(patched.splice(oldAt, removed.length, ...added)).toEqual(removed);
      expect(patched).toEqual(after);
      expect(Buffer.byteLength(renderEdits(edits, after))).toBeLessThanOrEqual(4096);
    }),
  );
});
