import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { tailOf, tailOfRun, unknownTailOf } from "../../src/output/tail.ts";
import { Pager } from "../../ui/model/pager.ts";
import { mount } from "../support/dashboard.js";
import { monitorView } from "../support/draw.js";
import { fenced } from "../support/fenced.js";
import { logWith, Rig } from "../support/fixtures.js";

const frame = (step) => `\x1b[2Kweb ${step}\n\x1b[2Kdb ${step}\n`;
const frames = (count) => Array.from({ length: count }, (_, step) => frame(step + 1)).join("\x1b[2A");
const isEmulatorLoaded = () =>
  Object.keys(createRequire(import.meta.url).cache).some((path) => path.includes("@xterm"));

function pagerOn(content, width, height, screen) {
  const log = logWith(content).view();
  const pager = new Pager({});
  const looks = () => {
    pager.layOut(monitorView({ log, screen }), width, height);
    return pager.looks;
  };
  return { pager, looks };
}

// This must be the file's first test, as a library stays loaded.
test("the emulator is loaded only for output that is drawn over", async () => {
  const rig = await Rig.start();
  await rig.runToEnd(String.raw`printf '\033[31mred\033[0m\n1\r\033[K2\n'; exit 1`);
  expect([fenced(rig.wake()), isEmulatorLoaded()]).toEqual([["red\n2"], false]);
  tailOf(logWith(frames(2)).view(), 5, 1000);
  expect(isEmulatorLoaded()).toBe(true);
});

test.each([2, 5000])("a tail of %i frames is the last one", (count) => {
  const log = logWith(`${frames(count)}done\n`).view();
  const lines = [`web ${count}`, `db ${count}`, "done"];
  expect(tailOf(log, 3, 32_000).lines).toEqual(lines);
  expect(tailOfRun(log, 20, 32_000)).toEqual(lines);
  expect(unknownTailOf(log, 0, 20, 32_000, () => false).lines).toEqual(lines);
});

test("a tail with a frame in it has no more lines than were asked for", () => {
  const log = logWith(`${"earlier\n".repeat(100)}${frames(3)}`).view();
  const tail = { lines: ["earlier", "web 3", "db 3"], earlierBytes: 99 * 8 };
  expect(tailOf(log, 3, 32_000)).toEqual(tail);
  expect(unknownTailOf(log, 0, 3, 32_000, () => false)).toEqual(tail);
});

test("a tail that is cut within a display that has erased itself is empty", () => {
  expect(tailOf(logWith(`${"x".repeat(100)}\n\x1b[A\x1b[2K`).view(), 5, 50).lines).toEqual([]);
});

test("a full screen that has been left is gone, also when its start lies before the tail", () => {
  const log = logWith(`before\n\x1b[?1049h${"~\n".repeat(100)}\x1b[?1049lafter\n`).view();
  expect(tailOf(log, 9, 1000).lines).toEqual(["before", "after"]);
  expect(tailOf(log, 9, 100).lines).toEqual(["after"]);
});

test("a wake and the preview hold the last frame", async () => {
  const rig = await Rig.start();
  rig.write("frames", frames(30));
  await rig.runToEnd("cat frames", { onDone: "Go on" });
  expect(fenced(rig.wake())).toEqual(["web 30\ndb 30"]);
  const { dashboard } = await mount(rig);
  expect(dashboard.state.body.overview.panel.lines).toEqual(["web 30", "db 30"]);
});

test("the pager shows the last frame while it follows, wrapped like any other line", () => {
  const { pager, looks } = pagerOn(`${frames(9)}0123456789abc\n`, 10, 3);
  expect(looks()).toEqual(["db 9", "0123456789", "abc"]);
  pager.toggleWrap();
  expect(looks()).toEqual(["web 9", "db 9", "0123456789"]);
  pager.scroll(-1);
  expect(looks()).toBeUndefined();
});

test("of a screen that is too tall, the pager shows the part with the cursor", () => {
  const lines = ["a", "b", "c", "d"];
  expect(pagerOn("x", 10, 2, { lines, row: 1, column: 1 }).looks()).toEqual(["a", "b"]);
  expect(pagerOn("x", 10, 2, { lines, row: 9, column: 1 }).looks()).toEqual(["c", "d"]);
});

test("the last frame of a full screen has its wrapped rows joined", () => {
  const line = "x".repeat(250);
  expect(tailOf(logWith(`\x1b[?1049h${line}`).view(), 5, 1000).lines).toEqual([line]);
});

test("a tail with a frame in it marks a first line whose start it lacks", () => {
  const log = logWith(`${"x".repeat(100)}end\n${frames(2)}`).view();
  const maxBytes = "end\n".length + frames(2).length;
  expect(tailOf(log, 9, maxBytes).lines).toEqual(["…end", "web 2", "db 2"]);
  expect(tailOfRun(log, 9, maxBytes)).toEqual(["…end", "web 2", "db 2"]);
});
