import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Shelf } from "../../src/client/shelf.ts";
import { keptFilesOf, keptFolder } from "../../src/registry/kept-file.ts";
import { FakeClock } from "../support/fake-clock.js";
import { livePresence, Rig, scratchHome } from "../support/fixtures.js";
import { scratchFolder } from "../support/scratch-folder.js";

/** The folders of an engine that has been killed. A fixture calls them `/engine` and `/project`. */
function leftBehind() {
  scratchHome();
  const folder = scratchFolder();
  const cwd = scratchFolder();
  writeFileSync(join(folder, "1.log"), "ERROR one\n");
  writeFileSync(join(folder, "2.log"), "2 failed\n");
  writeFileSync(join(folder, "3.log"), "built\n");
  const fixture = (name) =>
    readFileSync(join(import.meta.dirname, "../fixtures", name), "utf8")
      .replaceAll("/engine", folder)
      .replaceAll("/project", cwd);
  return { folder, cwd, fixture };
}

function withKeptFile() {
  const { folder, cwd, fixture } = leftBehind();
  const kept = keptFolder({ project: cwd, folder });
  mkdirSync(kept, { recursive: true });
  writeFileSync(join(kept, "kept.json"), fixture("kept-v1.json"));
  return { folder, cwd, saved: JSON.parse(fixture("kept-v1.json")) };
}

test("a journal of format 1 opens whole, and all that waited in it is delivered, once", async () => {
  const { folder, cwd, fixture } = leftBehind();
  writeFileSync(join(folder, "journal"), fixture("journal-v1.jsonl"));
  await livePresence(join(folder, "bell"));
  const rig = await Rig.start({ folder, cwd, id: "session-1" });
  expect(rig.snapshot()).toMatchObject({
    monitors: [
      { id: "1", name: "server", kind: "watcher", keep: true, cwd },
      { id: "2", name: "tests", keep: true, phase: { status: "error", exit: { code: 3 } } },
      { id: "3", name: "build", keep: false, phase: { status: "completed" } },
    ],
    loops: [{ id: "1", trigger: "build:done", prompt: "Read the report" }],
  });
  const text = rig.wake();
  const prompts = ["Look into it", "Fix the tests", "Deploy it", "Read the report"];
  for (const part of [...prompts, "ERROR one", "2 failed", "built", "build 412"]) expect(text).toContain(part);
  expect([rig.wake(), rig.warnings]).toEqual([undefined, []]);
});

test("a kept file of format 1 is listed and read with no engine", async () => {
  const { cwd } = withKeptFile();
  // Finished monitors are listed for seven days by the machine's clock.
  vi.setSystemTime(new FakeClock().now());
  onTestFinished(() => void vi.useRealTimers());
  const [file] = keptFilesOf(cwd);
  expect(await new Shelf(file).list()).toMatchObject([
    { view: { id: "1", name: "server" }, lastLines: ["ERROR one"] },
    { view: { id: "2", name: "tests" }, lastLines: ["2 failed"] },
  ]);
  const page = await new Shelf(file).readOutput("2", {});
  expect(page.monitor.phase.exit.code).toBe(3);
  expect(page.lines).toEqual([{ text: "2 failed" }]);
});

test("an engine takes up a kept file of format 1 whole, with no journal", async () => {
  const { folder, cwd, saved } = withKeptFile();
  const rig = await Rig.start({ folder, cwd, id: "session-1" });
  expect(rig.monitors.all.map(({ spec }) => spec)).toEqual(saved.monitors.map(({ spec }) => spec));
  const text = rig.wake();
  for (const part of ["Look into it", "ERROR one", "Fix the tests", "2 failed"]) expect(text).toContain(part);
  expect(rig.wake()).toBeUndefined();
});
