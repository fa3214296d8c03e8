import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { Mover } from "../../extension/bash/mover.ts";
import { backgroundAfter } from "../../src/settings/background-after.ts";
import { FakeClock } from "../support/fake-clock.js";

function setUp({ move = async () => {}, ...deps } = {}) {
  const clock = new FakeClock();
  const seen = { moved: [], hints: [], warnings: [] };
  const mover = new Mover({
    clock,
    afterMs: 120_000,
    canModelFollow: () => true,
    cpuSecondsOf: async (call) => call.cpuSeconds,
    hasServerPort: async (call) => call.isListening,
    async move(call) {
      await move(call);
      seen.moved.push(call.name);
      call.end();
    },
    showHint: (isShown) => seen.hints.push(isShown),
    warn: (message) => seen.warnings.push(message),
    ...deps,
  });
  const start = (name, fields) => {
    const { promise, resolve } = Promise.withResolvers();
    const call = {
      name,
      isRunning: true,
      movesOnlyOnRequest: false,
      cpuSeconds: 0,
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
  const second = start("second", { movesOnlyOnRequest: true });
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

test("each call moves two minutes after its own start", async () => {
  const { seen, start, pass } = setUp();
  start("first");
  await pass(119);
  start("second");
  expect(seen.moved).toEqual([]);
  await pass(1);
  expect(seen.moved).toEqual(["first"]);
  await pass(118);
  expect(seen.moved).toEqual(["first"]);
  await pass(1);
  expect(seen.moved).toEqual(["first", "second"]);
});

test.each([
  ["that has a timeout, or that the user has typed", {}, { movesOnlyOnRequest: true }],
  ["in a host with no time set", { afterMs: undefined }, {}],
  ["whose model cannot read and stop it", { canModelFollow: () => false }, {}],
])("a call %s moves only when asked, and once", async (_, deps, fields) => {
  const { mover, seen, start, pass } = setUp(deps);
  start("server", { isListening: true, ...fields });
  await pass(200);
  expect(seen.moved).toEqual([]);
  await Promise.all([mover.moveAll(), mover.moveAll()]);
  expect(seen.moved).toEqual(["server"]);
});

test("an overdue call moves once the model has its tools back", async () => {
  const canModelFollow = vi.fn(() => false);
  const { seen, start, pass } = setUp({ canModelFollow });
  start("slow");
  await pass(130);
  canModelFollow.mockReturnValue(true);
  await pass(2);
  expect(seen.moved).toEqual(["slow"]);
});

test("a server moves after 10 s of silence, or as soon after that as it listens, and takes no call along", async () => {
  const { clock, seen, start, pass } = setUp();
  const server = start("server", { isListening: true });
  const late = start("late");
  await pass(8);
  server.lastOutputAt = clock.awake();
  await pass(9);
  expect(seen.moved).toEqual([]);
  await pass(1);
  expect(seen.moved).toEqual(["server"]);
  await pass(30);
  expect(seen.moved).toEqual(["server"]);
  late.isListening = true;
  await pass(2);
  expect(seen.moved).toEqual(["server", "late"]);
});

test("a call that works is no server until it has rested for 10 s, though it may tick meanwhile", async () => {
  const { seen, start, pass } = setUp();
  const call = start("server", { isListening: true });
  const use = async (share, seconds) => {
    for (let second = 0; second < seconds; second++) {
      call.cpuSeconds += share;
      await pass(1);
    }
  };
  await use(0.5, 30);
  await use(0.01, 9);
  expect(seen.moved).toEqual([]);
  await use(0.01, 1);
  expect(seen.moved).toEqual(["server"]);
});

test("a failed look at a call's ports is tried again", async () => {
  const hasServerPort = vi.fn().mockRejectedValueOnce(new Error("lsof was slow.")).mockResolvedValue(true);
  const { seen, start, pass } = setUp({ hasServerPort });
  start("server");
  await pass(12);
  expect(seen.moved).toEqual(["server"]);
});

test("a move that fails is told once, does not hold up the next call, and can be asked for again", async () => {
  const { mover, seen, start, pass } = setUp({ move: vi.fn().mockRejectedValueOnce(new Error("No room.")) });
  start("first", { isListening: true });
  start("second", { isListening: true });
  await pass(60);
  expect(seen).toMatchObject({ moved: ["second"], warnings: ["The bash call stays in the foreground. No room."] });
  await mover.moveAll();
  expect(seen.moved).toEqual(["second", "first"]);
});

test.each([
  ["", undefined],
  ["off", "off"],
  ["30s", 30_000],
])("outside Pi's terminal, the setting %j means %s", (setting, meaning) => {
  expect(backgroundAfter(false, vi.fn(), setting)).toBe(meaning);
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
  expect([backgroundAfter(true, warn, setting), warn.mock.calls]).toEqual([meaning, []]);
});

test.each(["0", "0s", "30", "-5s", "never"])(
  "the setting %j is named in a warning, and two minutes apply",
  (setting) => {
    const warn = vi.fn();
    expect(backgroundAfter(true, warn, setting)).toBe(120_000);
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/PI_MONITORS_BACKGROUND_AFTER.*2 minutes/)]]);
  },
);
