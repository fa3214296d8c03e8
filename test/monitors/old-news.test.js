import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/time/duration.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { puppet } from "../support/puppet.js";

const CLEAR = "\x1b[2J\x1b[3J\x1b[H";
const CLEARS = ["\x1b[2J", "\x1b[3J", "\x1bc"];

async function watching(options = { match: "ERROR" }) {
  const rig = await Rig.start();
  return { rig, ...(await puppet(rig, options)) };
}

test("a match that has waited comes with its age and the lines since, and a fresh one with neither", async () => {
  const { rig, print } = await watching();
  await print("ERROR one\nmended\n");
  expect(rig.wake()).toMatch(/\nLines:\n(?![\s\S]*mended)/);
  await print("ERROR two\n");
  rig.clock.advance(4 * SECOND);
  await print("ERROR three\nall is well\n");
  const text = rig.wake(2 * SECOND);
  expect(text).toContain("the first from 6s ago and the last from 2s ago");
  expect(fenced(text)).toEqual(["ERROR two\nERROR three", "all is well"]);
});

test("a watcher's line has its age", async () => {
  const { rig, print } = await watching({ watch: true });
  await print("event\n");
  expect(rig.wake(6 * SECOND)).toContain("Lines, from 6s ago:");
});

test.each(CLEARS)("%j withdraws the waiting matches, wherever it is torn", async (clear) => {
  const { rig, print } = await watching();
  for (let at = 0; at < clear.length; at++) {
    await print(`ERROR a${at}\n  at its trace\nERROR b${at}\n${clear.slice(0, at)}`);
    await print(`${clear.slice(at)}fine\n`);
    expect(rig.wake(MINUTE)).toBeUndefined();
    expect(rig.notes).toEqual([expect.stringContaining(`${2 * (at + 1)} matches were withdrawn`)]);
  }
  await print(`${clear}ERROR new\n`);
  expect(fenced(rig.wake())).toEqual(["ERROR new"]);
});

test.each([
  ["a clear of a part of the screen", { match: "ERROR" }, "\x1b[1;1H\x1b[0J"],
  ["a watcher's clear", { watch: true, match: "ERROR" }, CLEAR],
])("%s withdraws nothing", async (_, options, clear) => {
  const { rig, print } = await watching(options);
  await print("ERROR one\n");
  await print(`${clear}fine\n`);
  expect(fenced(rig.wake())).toEqual(["ERROR one"]);
  expect(rig.notes).toEqual([]);
});

test.each(["clear", "error"])(
  "an error on stderr beside a clear on stdout wakes, if the %s is read first",
  async (first) => {
    const { rig, print, printError } = await watching();
    if (first === "error") await printError("ERROR new\n");
    await print("\x1b[2J\n");
    await print("\x1b[3J\n");
    if (first === "clear") await printError("ERROR new\n");
    expect(fenced(rig.wake())).toEqual(["ERROR new"]);
    expect(rig.notes).toEqual([]);
  },
);

test("an older error on stderr is withdrawn by a clear on stdout", async () => {
  const { rig, print, printError } = await watching();
  await printError("ERROR old\n");
  rig.clock.advance(SECOND);
  await print(`${CLEAR}fine\n`);
  expect(rig.wake(MINUTE)).toBeUndefined();
  expect(rig.notes).toEqual([expect.stringContaining("1 match was withdrawn")]);
});

test("a clear leaves a wake that is on its way, and withdraws what came after it", async () => {
  const { rig, print } = await watching();
  await print("ERROR sent\n");
  rig.clock.advance(50);
  const digest = rig.take();
  await print("ERROR later\n");
  await print(`${CLEAR}fine\n`);
  await rig.call.confirm(digest);
  rig.inbox.runEnded("completed", 0);
  expect(fenced(digest.text)).toEqual(["ERROR sent"]);
  expect(rig.notes).toEqual([expect.stringContaining("1 match was withdrawn")]);
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("a waiting match that is drawn again wakes once, and is not called withdrawn", async () => {
  const { rig, print } = await watching();
  for (let frame = 0; frame < 3; frame++) await print(`${CLEAR}ERROR same\n`);
  expect(fenced(rig.wake())).toEqual(["ERROR same"]);
  expect(rig.notes).toEqual([]);
});

test.each([CLEAR, "\x1b[H", "\x1b[1A"])(
  "a match that is redrawn after %j wakes only after a tool call",
  async (redraw) => {
    const { rig, print } = await watching();
    const wakeAfterFrame = () => print(`${redraw}ERROR same\n`).then(() => rig.wake(MINUTE));
    expect(await wakeAfterFrame()).toContain("ERROR same");
    expect(await wakeAfterFrame()).toBeUndefined();
    expect(await wakeAfterFrame()).toBeUndefined();
    await rig.call.toolCalled();
    expect(await wakeAfterFrame()).toContain("ERROR same");
    expect(await wakeAfterFrame()).toBeUndefined();
  },
);

test.each([
  ["in chunks of their own", [`${CLEAR}fine\n`, `${CLEAR}ERROR same\n`]],
  ["in one chunk", [`${CLEAR}fine\n${CLEAR}ERROR same\n`]],
])("a match that was gone for a frame wakes again, with the frames %s", async (_, chunks) => {
  const { rig, print } = await watching();
  await print(`${CLEAR}ERROR same\n`);
  rig.wake();
  for (const chunk of chunks) await print(chunk);
  expect(rig.wake(MINUTE)).toContain("ERROR same");
});

test("a line that is simply printed again wakes again", async () => {
  const { rig, print } = await watching();
  await print(CLEAR);
  for (let count = 0; count < 3; count++) {
    await print("ERROR same\n");
    expect(fenced(rig.wake(MINUTE))).toEqual(["ERROR same"]);
  }
});

test("a command that clears its screen gets time to notice the agent's last edit", async () => {
  const { rig, print } = await watching();
  await print(`${CLEAR}ERROR soon mended\n`);
  rig.clock.advance(3 * SECOND);
  await rig.call.toolCalled();
  expect(rig.wake(500)).toBeUndefined();
  await print(`${CLEAR}fine\n`);
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("a match that is drawn again with a new time in front is unchanged", async () => {
  const { rig, print } = await watching();
  await print(`${CLEAR}5:18:02 PM ERROR same\n`);
  expect(rig.wake()).toContain("ERROR same");
  await print(`${CLEAR}5:18:12 PM ERROR same\n`);
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("a wait gives a command a second to begin its next round, and looks only at that", async () => {
  const { rig, monitor, print } = await watching();
  await print(`${CLEAR}Found 2 errors\n${CLEAR}Found 1 error\n`);
  const reading = rig.read(monitor, { match: "Found", wait: "1m" });
  await print(`${CLEAR}Found 0 errors\n`);
  const text = await reading;
  expect([fenced(text), /since it last cleared/.test(text)]).toEqual([["3: Found 0 errors"], true]);
});

test.each([
  [`seq 60; echo 'a.c:1:1: error: old'; printf '\\033[2J'; seq 60`, true],
  [`printf '\\033[2J'; echo 'a.c:1:1: error: old'; printf '\\033[2J'; seq 60`, false],
])("after %s, the failure names the error: %s", async (script, isNamed) => {
  const rig = await Rig.start();
  await rig.runToEnd(`${script}; exit 1`, { terminal: true, description: "tests" });
  expect(rig.wake().includes("error: old")).toBe(isNamed);
});
