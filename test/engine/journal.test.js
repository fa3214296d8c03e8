import { appendFileSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Journal } from "../../src/engine/journal.ts";
import { keptFolder } from "../../src/registry/kept-file.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { scratchFolder } from "../support/scratch-folder.js";

function setUp() {
  const folder = scratchFolder();
  const journal = new Journal(folder);
  return {
    folder,
    journal,
    path: join(folder, "journal"),
    stored: () => Object.fromEntries(new Journal(folder).read()),
  };
}

function step(journal, values) {
  for (const [key, value] of Object.entries(values)) journal.edit(key, () => value);
  journal.flush();
}

test("the last value of each key comes back, and only its user can read the file", () => {
  const { journal, path, stored } = setUp();
  step(journal, { a: 1, b: "two\nlines", c: [3] });
  step(journal, { a: { deep: "é" }, c: undefined });
  expect(stored()).toEqual({ a: { deep: "é" }, b: "two\nlines" });
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("wherever its last line is torn, that whole step is lost and no other, and the next engine writes on", () => {
  const { folder, journal, path, stored } = setUp();
  step(journal, { a: 1, b: 1 });
  const { size } = statSync(path);
  step(journal, { a: "界", b: undefined });
  const whole = readFileSync(path);
  for (let length = size; length < whole.length - 1; length++) {
    writeFileSync(path, whole.subarray(0, length));
    const next = new Journal(folder);
    next.read();
    step(next, { c: 3 });
    expect(stored()).toEqual({ a: 1, b: 1, c: 3 });
  }
});

test("garbage between its lines costs nothing", async () => {
  const garbage = fc.oneof(
    fc.uint8Array(),
    fc.json(),
    fc.constantFrom('{"version":2,"set":{"a":9}}', '{"version":1}', '{"version":1,"set":"text"}'),
  );
  const { journal, path, stored } = setUp();
  step(journal, { a: 1 });
  const first = readFileSync(path);
  await fc.assert(
    fc.property(garbage, (bytes) => {
      writeFileSync(path, first);
      appendFileSync(path, bytes);
      appendFileSync(path, '\n{"version":1,"set":{"b":2}}\n');
      expect(stored()).toEqual({ a: 1, b: 2 });
    }),
  );
});

test("ten megabytes of edits leave a file of little more than one", () => {
  const { journal, path, stored } = setUp();
  const text = "x".repeat(20_000);
  step(journal, { quiet: true });
  for (let n = 1; n <= 500; n++) {
    step(journal, { busy: [n, text] });
    expect(statSync(path).size).toBeLessThan(1_200_000);
  }
  expect(stored()).toEqual({ quiet: true, busy: [500, text] });
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("while it cannot be written nothing throws, and the next flush catches up with no new edit", () => {
  const { journal, path, stored } = setUp();
  step(journal, { a: 1, b: 1 });
  rmSync(path);
  mkdirSync(join(path, "in the way"), { recursive: true });
  step(journal, { b: undefined, c: 2 });
  step(journal, { d: 3 });
  rmSync(path, { recursive: true });
  journal.flush();
  expect(stored()).toEqual({ a: 1, c: 2, d: 3 });
});

test("it comes back whole after its folder has been cleaned away", () => {
  const { folder, journal, stored } = setUp();
  step(journal, { a: 1 });
  rmSync(folder, { recursive: true });
  step(journal, { b: 2 });
  expect(stored()).toEqual({ a: 1, b: 2 });
});

test("no value of an environment variable reaches the journal or the kept file", async () => {
  const rig = await Rig.start({ env: { SESSION_SECRET: "hush-1" } });
  await rig.run("sleep 300", { keep: true, env: { CALLER_SECRET: "hush-2" } });
  await rig.call.createLoop({ trigger: "5m", prompt: "look", check: "true" });
  for (const path of [join(rig.folder, "journal"), join(keptFolder(rig.engine.boot), "kept.json")]) {
    expect(readFileSync(path, "utf8")).toContain("sleep 300");
    expect(readFileSync(path, "utf8")).not.toContain("hush");
    expect(readFileSync(path, "utf8")).not.toContain(process.env.PATH);
    expect(statSync(path).mode & 0o777).toBe(0o600);
  }
});

test("the next engine delivers a waiting end and its lines with their prompts, once", async () => {
  const first = await Rig.start();
  await first.runToEnd("echo ERROR one; exit 3", { match: "ERROR", prompt: "Look", onDone: "Fix it" });
  const second = await first.successor();
  const text = second.wake();
  for (const part of ["exit code 3", "Look", "Fix it"]) expect(text).toContain(part);
  expect(fenced(text)).toContain("ERROR one");
  expect((await second.successor()).wake()).toBeUndefined();
});
