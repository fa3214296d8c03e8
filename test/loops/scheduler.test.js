import { expect, onTestFinished, test, vi } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/time/duration.ts";
import { FakeClock } from "../support/fake-clock.js";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { gate } from "../support/world.js";

async function withLoop(request, { zone = "UTC", at = "2027-01-04T12:00:00Z" } = {}) {
  vi.stubEnv("TZ", zone);
  onTestFinished(() => vi.unstubAllEnvs());
  const rig = await Rig.start({ clock: new FakeClock(Date.parse(at)) });
  await rig.loops.create({ prompt: "Do it", ...request });
  return Object.assign(rig, { loop: () => rig.snapshot().loops[0] });
}

/** When the next `count` wakes come, in UTC. */
function fireTimes(rig, count) {
  return Array.from({ length: count }, () => {
    rig.clock.jump(rig.loop().nextFireAt - rig.clock.now() - 2 * SECOND);
    expect([rig.wake(2 * SECOND - 1), rig.wake(1)]).toEqual([undefined, expect.not.stringMatching(/missed/)]);
    return new Date(rig.clock.now()).toISOString().slice(5, 16);
  });
}

test.each([
  ["America/New_York", "30 2 * * *", "2027-03-13T00:00Z", ["03-13T07:30", "03-14T07:00", "03-15T06:30"]],
  ["America/New_York", "30 1 * * *", "2027-11-06T00:00Z", ["11-06T05:30", "11-07T05:30", "11-08T06:30"]],
  ["America/New_York", "30m", "2027-11-07T05:10Z", ["11-07T05:30", "11-07T06:00", "11-07T06:30", "11-07T07:00"]],
  ["Europe/Berlin", "30 2 * * *", "2027-03-27T00:00Z", ["03-27T01:30", "03-28T01:00", "03-29T00:30"]],
  ["Europe/Berlin", "30 2 * * *", "2027-10-30T00:00Z", ["10-30T00:30", "10-31T00:30", "11-01T01:30"]],
  ["Europe/Berlin", "5h", "2027-03-27T22:00Z", ["03-28T03:00", "03-28T08:00"]],
  ["Australia/Lord_Howe", "45 1 * * *", "2027-04-02T00:00Z", ["04-02T14:45", "04-03T14:45", "04-04T15:15"]],
  ["America/Santiago", "@daily", "2027-09-03T12:00Z", ["09-04T04:00", "09-05T04:00", "09-06T03:00"]],
  ["Asia/Kolkata", "0 9 * * mon-fri", "2027-01-08T00:00Z", ["01-08T03:30", "01-11T03:30"]],
])("in %s, %s from %s", async (zone, trigger, at, expected) => {
  expect(fireTimes(await withLoop({ trigger }, { zone, at }), expected.length)).toEqual(expected);
});

test.each(["5m", "7m"])("ticks of %s that were slept through become one wake that counts them", async (trigger) => {
  const rig = await withLoop({ trigger });
  rig.clock.jump(35 * MINUTE);
  expect(rig.wake(SECOND)).toMatch(trigger === "5m" ? /stands for 7 ticks/ : /stands for 5 ticks/);
  expect([rig.wake(), rig.loop().fireCount]).toEqual([undefined, 1]);
});

test("when the clock is set back, intervals keep their length and a time of day does not repeat", async () => {
  const rig = await withLoop({ trigger: "7m" });
  for (const trigger of ["5m", "1 12 * * *"]) await rig.loops.create({ trigger, prompt: "x" });
  expect(rig.wake(2 * MINUTE)).toMatch(/Loop #3/);
  rig.clock.jump(-HOUR);
  rig.clock.advance(SECOND);
  const waits = rig.snapshot().loops.map(({ nextFireAt }) => Math.round((nextFireAt - rig.clock.now()) / MINUTE));
  expect(waits).toEqual([5, 3, 25 * 60 - 1]);
});

test("a recurring loop expires after seven days, with a wake; a paused one, with a warning", async () => {
  const rig = await withLoop({ trigger: "build:done", recurring: true });
  await rig.loops.create({ trigger: "1h", prompt: "x" });
  await rig.loops.create({ trigger: "in 10d", prompt: "once" });
  rig.loops.manage("2", "pause", "user");
  rig.clock.jump(7 * DAY);
  expect(rig.wake(SECOND)).toMatch(/^[^#]*## Loop #1.*expired after seven days[^#]*$/);
  expect([rig.snapshot().loops.map(({ id }) => id), rig.warnings.length]).toEqual([["3"], 1]);
  expect(rig.events.filter(({ name }) => name === "loops:expired")).toHaveLength(2);
});

test("maxFires counts delivered wakes, and the last says so", async () => {
  const rig = await withLoop({ trigger: "10s", maxFires: 2 });
  rig.clock.advance(MINUTE);
  rig.inbox.release(rig.take().id);
  expect([rig.wake(), rig.wake(MINUTE), rig.wake(MINUTE)]).toEqual([
    expect.not.stringMatching(/last wake/),
    expect.stringMatching(/fire 2 of 2[\s\S]*last wake/),
    undefined,
  ]);
});

test.each(["pause", "delete"])("%s takes back a pending wake", async (action) => {
  const rig = await withLoop({ trigger: "10s" });
  rig.clock.advance(MINUTE);
  rig.loops.manage("#1", action, "agent");
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("events gather in one bounded wake, and one that comes during delivery is kept for the next", async () => {
  const rig = await withLoop({ trigger: "build:done", recurring: true });
  for (let n = 1; n <= 500; n++) expect(rig.loops.emit("Build:Done", `\x1b[31mpayload ${n}`)).toBe(1);
  rig.clock.advance(50);
  const { id, text } = rig.take();
  rig.loops.emit("build:done", "x".repeat(60_000));
  rig.inbox.confirm({ id });
  expect(text).toMatch(/happened 500 times[\s\S]*\npayload 1\n[\s\S]*payload 500\n/);
  expect([rig.wake(900), Buffer.byteLength(fenced(rig.wake(100))[0])]).toEqual([undefined, 4096]);
});

test("an event loop fires once, unless it is recurring or has maxFires", async () => {
  const rig = await withLoop({ trigger: "go" });
  await rig.loops.create({ trigger: "go", prompt: "x", maxFires: 5 });
  expect([rig.loops.emit("go", ""), rig.wake() && rig.loops.emit("go", "")]).toEqual([2, 1]);
});

test("a loop on loop:fire hears other loops, but not itself", async () => {
  const rig = await withLoop({ trigger: "loop:fire", recurring: true });
  await rig.loops.create({ trigger: "in 1s", prompt: "x" });
  expect([rig.wake(SECOND), rig.wake(), rig.wake(MINUTE)]).toEqual([
    expect.stringMatching(/Loop #2/),
    expect.stringMatching(/"loopId":"2"/),
    undefined,
  ]);
});

test("a hybrid fires on either, and drops what follows within its debounce", async () => {
  const rig = await withLoop({ trigger: "cron:70s event:go" });
  rig.clock.advance(50 * SECOND);
  expect([rig.loops.emit("go", ""), Boolean(rig.wake()), rig.loops.emit("go", ""), rig.wake(MINUTE)]).toEqual([
    1,
    true,
    0,
    undefined,
  ]);
  expect(rig.wake(30 * SECOND)).toMatch(/fire 2/);
});

test("a check wakes first and on a change of output or exit code, and never overlaps itself", async () => {
  const rig = await withLoop({ trigger: "10s", check: `echo >>runs; cat state; ! grep -q bad code` });
  const runs = vi.spyOn(rig.launcher, "start");
  const tick = async (state, code = "") => {
    rig.write("state", state);
    rig.write("code", code);
    rig.clock.advance(30 * SECOND);
    await (await runs.mock.results.at(-1).value).ended;
    await new Promise(setImmediate);
    return rig
      .wake(0)
      ?.match(/exit code \d[\s\S]*/)[0]
      .replace(/\s*<.*?>\s*/g, " ");
  };
  expect([await tick("a"), await tick("a"), await tick("b"), await tick("b", "bad")]).toEqual([
    "exit code 0. a ",
    undefined,
    "exit code 0. b ",
    "exit code 1. b ",
  ]);
  expect(runs).toHaveBeenCalledTimes(4);
});

test("a check is stopped after 60 s", async () => {
  const rig = await withLoop({ trigger: "in 1s", check: gate("never") });
  const runs = vi.spyOn(rig.launcher, "start");
  rig.clock.advance(SECOND);
  await runs.mock.results[0].value;
  rig.clock.advance(MINUTE);
  await rig.until(() => rig.loop().isDue);
  expect(rig.wake()).toMatch(/stopped after 60 s/);
});

test("a dynamic loop carries its goal, iteration and state, and goes on as it is told", async () => {
  const rig = await withLoop({ trigger: "idle" });
  const answer = (update) => [rig.loops.update("1", update), rig.inbox.runEnded("completed", 0)];
  expect(rig.wake(0, null)).toMatch(/iteration 1\nGoal \(written by the user\): Do it[\s\S]*Call LoopUpdate once/);
  answer({ status: "continue", state: "half", nextInterval: "5m" });
  expect([rig.wake(4 * MINUTE), rig.wake(MINUTE, null)]).toEqual([
    undefined,
    expect.stringMatching(/iteration 2[\s\S]*Saved state: half/),
  ]);
  answer({ status: "paused", state: "needs a key" });
  expect([rig.wake(HOUR), rig.loop()]).toMatchObject([undefined, { status: "paused", state: "needs a key" }]);
  rig.loops.manage("1", "resume", "user");
  expect(rig.wake(0, null)).toMatch(/needs a key/);
  answer({ status: "completed" });
  expect([rig.wake(HOUR), rig.loop()]).toEqual([undefined, undefined]);
});

test("a forgotten LoopUpdate is reminded of once, and provider errors do not count", async () => {
  const rig = await withLoop({ trigger: "idle" });
  rig.wake(0, "error");
  expect([rig.wake(10 * SECOND), rig.wake()]).toEqual([
    expect.stringMatching(/provider error/),
    expect.stringMatching(/without LoopUpdate/),
  ]);
  expect([rig.wake(), rig.loop()]).toMatchObject([
    undefined,
    { status: "paused", fireCount: 1, needsYou: expect.stringMatching(/twice ended its turn/) },
  ]);
});

test("an abort pauses a dynamic loop, and a pause by the user outranks continue", async () => {
  const rig = await withLoop({ trigger: "idle" });
  rig.wake(0, "aborted");
  expect(rig.loop()).toMatchObject({ status: "paused", pauseReason: "its run was aborted" });
  rig.loops.manage("1", "pause", "user");
  expect(rig.loops.update("1", { status: "continue", state: "kept" })).toMatchObject({
    status: "paused",
    state: "kept",
  });
});

test("a read-only wake that cannot be guarded is withheld, and its loop paused", async () => {
  const rig = await withLoop({ trigger: "idle", readOnly: true });
  const { id, readOnly } = rig.take();
  expect(readOnly).toEqual({ updatableLoopId: "1" });
  rig.inbox.withhold(id, "no way");
  expect([rig.wake(), rig.loop()]).toMatchObject([undefined, { status: "paused", fireCount: 0 }]);
});

test("refusals change nothing", async () => {
  const rig = await withLoop({ trigger: "idle" });
  const create = (request) => rig.loops.create({ trigger: "5m", prompt: "x", ...request });
  await expect(create({ trigger: "7d" })).rejects.toThrow(/before the loop expires/);
  await expect(create({ maxFires: 1.5 })).rejects.toThrow(/maxFires 1.5/);
  await expect(create({ prompt: " " })).rejects.toThrow(/prompt is missing/);
  await expect(create({ trigger: "idle", check: "true" })).rejects.toThrow(/check needs a schedule/);
  expect(() => rig.loops.update("1", { status: "continue", state: "new", nextInterval: "9d" })).toThrow(
    /after the loop expires/,
  );
  expect([rig.loops.lastId, rig.loop().state]).toEqual([1, undefined]);
  for (let n = 1; n < 200; n++) await create();
  await expect(create()).rejects.toThrow(/200 loops, which is the limit/);
});

test("a jump of the clock before a loop is made does not move it", async () => {
  const rig = await Rig.start();
  rig.clock.jump(-HOUR);
  await rig.loops.create({ trigger: "7m", prompt: "x" });
  expect([rig.wake(7 * MINUTE - 1), rig.wake(1)]).toEqual([undefined, expect.not.stringMatching(/missed/)]);
});

test("a check that causes its own event slows down", async () => {
  const rig = await withLoop({ trigger: "go", recurring: true, check: "true" });
  const starts = [];
  vi.spyOn(rig.launcher, "start").mockImplementation(async () => {
    starts.push(rig.clock.awake() / SECOND);
    rig.loops.emit("go", "");
    return { ended: Promise.resolve({ code: 0 }), stop() {} };
  });
  rig.loops.emit("go", "");
  for (let n = 0; n < 20; n++) {
    rig.clock.advance(n > 0 ? SECOND : 0);
    await new Promise(setImmediate);
  }
  expect(starts).toEqual([0, 0, 2, 4, 8, 16]);
});

test("a change that is undone before the agent hears of it is no news", async () => {
  const rig = await withLoop({ trigger: "10s", check: "status" });
  const codes = [0, 1, 0];
  vi.spyOn(rig.launcher, "start").mockImplementation(async () => ({
    ended: Promise.resolve({ code: codes.shift() }),
    stop() {},
  }));
  const isDueAfterTick = async () => {
    rig.clock.advance(10 * SECOND);
    await new Promise(setImmediate);
    return rig.loop().isDue;
  };
  expect([await isDueAfterTick(), Boolean(rig.wake(0)), await isDueAfterTick(), await isDueAfterTick()]).toEqual([
    true,
    true,
    true,
    false,
  ]);
});

test("a one-time check that is paused and resumed while it runs still fires", async () => {
  const rig = await withLoop({ trigger: "in 1s", check: "echo checked" });
  rig.clock.advance(SECOND);
  for (const action of ["pause", "resume"]) rig.loops.manage("1", action, "user");
  rig.clock.advance(0);
  await rig.until(() => rig.loop().isDue);
  expect(fenced(rig.wake())).toEqual(["checked"]);
});

test.each([
  ["the agent's 1s loop draws on its reserve", { trigger: "1s", isFromAgent: true }, 30],
  ["so does one with a hybrid trigger", { trigger: "cron:1s event:x", debounceMs: 0, isFromAgent: true }, 30],
  ["the user's 1s loop does not", { trigger: "1s" }, 100],
])("%s", async (_, request, expected) => {
  const rig = await Rig.start();
  await rig.loops.create({ ...request, prompt: "x" });
  expect(Array.from({ length: 100 }, () => rig.wake(SECOND)).filter(Boolean)).toHaveLength(expected);
});

test.each([
  ["a goal that waits a second", "idle", (loops) => loops.update("1", { status: "continue", nextInterval: "1s" }), 30],
  [
    "a loop that fires itself",
    "in 1s",
    (loops) => loops.create({ trigger: "in 1s", prompt: "x", isFromAgent: true }),
    31,
  ],
  ["a loop that is fired by hand in its own wake", "5h", (loops) => loops.manage("1", "fire", "agent"), 31],
])("%s cannot keep waking the agent", async (_, trigger, rearm, expected) => {
  const rig = await Rig.start();
  await rig.loops.create({ trigger, prompt: "x" });
  if (trigger === "5h") rig.loops.manage("1", "fire", "user");
  let wakes = 0;
  for (let second = 0; second < 100; second++) {
    if (!rig.wake(SECOND, null)) continue;
    wakes++;
    await rearm(rig.loops);
    rig.inbox.runEnded("completed", 0);
  }
  expect(wakes).toBe(expected);
});

test("a blocked goal that is resumed is told so, once", async () => {
  const rig = await withLoop({ trigger: "idle" });
  rig.wake(50, null);
  await rig.call.updateLoop("1", { status: "paused", state: "I need the password" });
  await rig.call.runEnded("completed", 0);
  await rig.call.manageLoop("1", "resume", "user");
  expect(rig.wake(50, null)).toMatch(/I need the password\n.*has been resumed/);
  await rig.call.updateLoop("1", { status: "continue" });
  await rig.call.runEnded("completed", 0);
  expect(rig.wake()).toEqual(expect.not.stringContaining("resumed"));
  expect(rig.loop().fireCount).toBe(3);
});
