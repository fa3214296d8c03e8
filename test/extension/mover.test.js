import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { Mover } from "../../extension/bash/mover.ts";
import { backgroundAfter } from "../../src/settings/background-after.ts";
import { FakeClock } from "../support/fake-clock.js";

function setUp(move = async () => {}) {
  const clock = new FakeClock();
  const seen = { moved: [], hints: [], warnings: [] };
  const mover = new Mover({
    clock,
    afterMs: 120_000,
    listensOnPort: async (call) => call.isListening,
    async move(call) {
      await move(call);
      seen.moved.push(call.name);
      call.end();
    },
    showHint: (isShown) => seen.hints.push(isShown),
    warn: (message) => seen.warnings.push(message),
  });
  const start = (name, fields) => {
    const { promise, resolve } = Promise.withResolvers();
    const call = {
      name,
      isRunning: true,
      hasTimeout: false,
      isListening: false,
      lastOutputAt: clock.awake(),
      ...fields,
    };
    call.end = () => {
      call.isRunning = false;
      resolve();
    };
    void mover.during(call, () => promise);
    return call;
  };
  const pass = async (seconds) => {
    for (let second = 0; second < seconds; second++) {
      clock.advance(1000);
      await nextTurn();
    }
  };
  return { clock, mover, seen, start, pass };
}

test("the hint shows from 3 s until the last slow call has ended", async () => {
  const { seen, start, pass } = setUp();
  const first = start("first");
  await pass(2);
  expect(seen.hints).toEqual([]);
  const second = start("second", { hasTimeout: true });
  await pass(1);
  expect(seen.hints).toEqual([true]);
  await pass(2);
  first.end();
  await pass(1);
  expect(seen.hints.at(-1)).toBe(true);
  second.end();
  await pass(1);
  expect(seen.hints.at(-1)).toBe(false);
});

test("after two minutes the calls with no timeout move, and the others only when asked", async () => {
  const { mover, seen, start, pass } = setUp();
  start("patient", { hasTimeout: true, isListening: true });
  start("first");
  await pass(119);
  start("second");
  expect(seen.moved).toEqual([]);
  await pass(1);
  expect(seen.moved).toEqual(["first", "second"]);
  await pass(200);
  expect(seen.moved).toHaveLength(2);
  await Promise.all([mover.moveAll(), mover.moveAll()]);
  expect(seen.moved).toEqual(["first", "second", "patient"]);
});

test("a server moves after 10 s of silence, or as soon after that as it listens", async () => {
  const { clock, seen, start, pass } = setUp();
  const server = start("server", { isListening: true });
  await pass(9);
  server.lastOutputAt = clock.awake();
  await pass(9);
  expect(seen.moved).toEqual([]);
  await pass(1);
  expect(seen.moved).toEqual(["server"]);
  const late = start("late");
  await pass(30);
  expect(seen.moved).toEqual(["server"]);
  late.isListening = true;
  await pass(2);
  expect(seen.moved).toEqual(["server", "late"]);
});

test("a move that fails is told once, does not hold up the next call, and can be asked for again", async () => {
  const { mover, seen, start, pass } = setUp(vi.fn().mockRejectedValueOnce(new Error("No room.")));
  start("first", { isListening: true });
  start("second");
  await pass(60);
  expect(seen).toMatchObject({ moved: ["second"], warnings: ["The bash call stays in the foreground. No room."] });
  await mover.moveAll();
  expect(seen.moved).toEqual(["second", "first"]);
});

test.each([
  ["", 120_000],
  [" ", 120_000],
  ["off", "off"],
  [" OFF ", "off"],
  ["30s", 30_000],
  ["1m 30s", 90_000],
  ["2 Minutes", 120_000],
])("the setting %j means %s", (setting, meaning) => {
  const warn = vi.fn();
  expect([backgroundAfter(warn, setting), warn.mock.calls]).toEqual([meaning, []]);
});

test.each(["0", "0s", "30", "-5s", "never"])(
  "the setting %j is named in a warning, and two minutes apply",
  (setting) => {
    const warn = vi.fn();
    expect(backgroundAfter(warn, setting)).toBe(120_000);
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/PI_MONITORS_BACKGROUND_AFTER.*2 minutes/)]]);
  },
);
