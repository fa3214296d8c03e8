import { basename } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/time/duration.ts";
import { Rig } from "../support/fixtures.js";
import { gate } from "../support/world.js";

/** What has been announced so far, without the project's name, which each must begin with. */
async function announced(rig) {
  await nextTurn();
  const prefix = `${basename(rig.cwd)}: `;
  expect(rig.announcements.filter((line) => !line.startsWith(prefix))).toEqual([]);
  return rig.announcements.map((line) => line.slice(prefix.length));
}

const needs = (rig) => rig.lease.status().needs;

async function startGoal(rig, outcome = null) {
  await rig.loops.create({ trigger: "idle", prompt: "migrate" });
  rig.wake(0, outcome);
}

async function blockGoal(rig) {
  await startGoal(rig);
  rig.loops.update("1", { status: "paused", state: "it needs a password" });
  await rig.call.runEnded("completed", 0);
}

async function forgetGoal(rig) {
  await startGoal(rig, "completed");
  rig.wake();
}

async function crashWatcher(rig) {
  const monitor = await rig.runUntilDown("[ -e mended ] && sleep 300; exit 1", { description: "tail" });
  rig.wake();
  return monitor;
}

async function useUpReserve(rig) {
  await rig.loops.create({ trigger: "1s", prompt: "poll", isFromAgent: true });
  for (let second = 0; second < 40; second++) {
    rig.wake(SECOND);
    await nextTurn();
  }
}

async function failProvider(rig) {
  await rig.loops.create({ trigger: "in 1s", prompt: "look" });
  rig.wake(SECOND, "error");
}

async function endJob(rig, ms = MINUTE + SECOND) {
  const monitor = await rig.run(gate("go"), { description: "build", onDone: "Report" });
  rig.clock.advance(ms);
  rig.write("go");
  await monitor.ended;
  return monitor;
}

async function answer(rig, outcome = "completed") {
  expect(rig.wake(MINUTE, null)).toBeDefined();
  await rig.call.runEnded(outcome, 0);
}

async function answerLongJob(rig) {
  await endJob(rig);
  await answer(rig);
}

const CASES = [
  ["a blocked goal", blockGoal, /^Loop #1 \(migrate\) is blocked: it needs a password$/],
  ["a loop paused by a fault", forgetGoal, /^Loop #1 \(migrate\) is paused: the agent twice ended its turn/],
  ["a watcher that is down", crashWatcher, /^Monitor #1 \(tail\) is down/],
  ["a reserve that is used up", useUpReserve, /^Loop #1 \(poll\) has used up its reserve/],
  ["a hold after a provider error", failProvider, /provider has failed, so wakes are held/],
  [
    "the answer to a long job",
    answerLongJob,
    /^Monitor #1 \(build\) has ended, and the agent's answer is ready \(completed/,
  ],
];

test.each(CASES)("%s is announced once, and not again by the next engine", async (_, bringAbout, words) => {
  const rig = await Rig.start();
  await bringAbout(rig);
  expect(await announced(rig)).toEqual([expect.stringMatching(words)]);
  expect(needs(rig)).toHaveLength(1);
  for (let minutes = 0; minutes < 20; minutes++) {
    rig.wake(MINUTE, bringAbout === failProvider ? "error" : "completed");
    await nextTurn();
  }
  expect(await announced(rig)).toHaveLength(1);
  const next = await rig.successor();
  next.wake(SECOND);
  expect(await announced(next)).toEqual([]);
});

test.each([
  ["a blocked goal", blockGoal],
  ["a loop paused by a fault", forgetGoal],
  ["a watcher that is down", crashWatcher],
  ["the answer to a long job", answerLongJob],
])("%s still needs the person under the next engine", async (_, bringAbout) => {
  const rig = await Rig.start();
  await bringAbout(rig);
  const before = needs(rig);
  expect([before.length, needs(await rig.successor())]).toEqual([1, before]);
});

const speak = (rig) => rig.call.userSpoke();
const manage = (action) => (rig) => rig.loops.manage("1", action, "user");
const dismiss = (rig) => rig.user().call.dismissMonitor("1");
const see = (rig) => rig.user().call.seeMonitor("1");

function restartMended(rig) {
  rig.write("mended");
  return rig.user().call.restartMonitor("1", rig.shell, "user");
}

test.each([
  ["a blocked goal", "it is resumed", blockGoal, manage("resume")],
  ["a blocked goal", "it is deleted", blockGoal, manage("delete")],
  ["a blocked goal", "the user pauses it", blockGoal, manage("pause")],
  ["a loop paused by a fault", "it is resumed", forgetGoal, manage("resume")],
  ["a watcher that is down", "it is restarted", crashWatcher, restartMended],
  ["a watcher that is down", "it is dismissed", crashWatcher, dismiss],
  ["a watcher that is down", "it is stopped", crashWatcher, (rig) => rig.user().call.stopMonitor("1")],
  ["a reserve that is used up", "the user speaks", useUpReserve, speak],
  ["a reserve that is used up", "its loop is deleted", useUpReserve, manage("delete")],
  ["a hold after a provider error", "a run ends well", failProvider, answer],
  ["a hold after a provider error", "wakes are unmuted", failProvider, (rig) => rig.call.mute(false)],
  ["the answer to a long job", "the user speaks", answerLongJob, speak],
  ["the answer to a long job", "the user looks at it", answerLongJob, see],
])("%s needs no one once %s", async (_need, _remedy, bringAbout, seeToIt) => {
  const rig = await Rig.start();
  await bringAbout(rig);
  await nextTurn();
  expect(needs(rig)).toHaveLength(1);
  await seeToIt(rig);
  expect([(await announced(rig)).length, needs(rig)]).toEqual([1, []]);
});

test.each([
  ["a blocked goal", blockGoal],
  ["a watcher that is down", crashWatcher],
])("a prompt about something else does not see to %s", async (_, bringAbout) => {
  const rig = await Rig.start();
  await bringAbout(rig);
  await speak(rig);
  expect(needs(rig)).toHaveLength(1);
});

test("a goal that is blocked again after a resume is announced again", async () => {
  const rig = await Rig.start();
  await blockGoal(rig);
  rig.loops.manage("1", "resume", "user");
  rig.wake(0, null);
  rig.loops.update("1", { status: "paused", state: "it needs a password" });
  expect(await announced(rig)).toHaveLength(2);
});

test("a long job is announced only when the agent's answer has come through", async () => {
  const rig = await Rig.start();
  await endJob(rig);
  expect(await announced(rig)).toEqual([]);
  await answer(rig, "error");
  expect(await announced(rig)).toEqual([expect.stringMatching(/provider/)]);
  await answer(rig);
  expect((await announced(rig)).slice(1)).toEqual([expect.stringMatching(/build.*answer is ready/)]);
});

test.each([
  [
    "the end of a short job",
    async (rig) => {
      await endJob(rig, MINUTE);
      await answer(rig);
    },
  ],
  [
    "a short job's failure",
    async (rig) => {
      await rig.runToEnd("exit 1");
      await answer(rig);
    },
  ],
  [
    "a line of a watcher that has run for long",
    async (rig) => {
      const monitor = await rig.run(`${gate("go")}; echo news; sleep 300`, { watch: true });
      rig.clock.advance(2 * MINUTE);
      rig.write("go");
      await rig.printed(monitor, "news");
      await answer(rig);
    },
  ],
  [
    "a loop's tick",
    async (rig) => {
      await rig.loops.create({ trigger: "30s", prompt: "look" });
      await answer(rig);
    },
  ],
  [
    "the user's pause of a goal, even if the agent then pauses it too",
    async (rig) => {
      await startGoal(rig);
      rig.loops.manage("1", "pause", "user");
      rig.loops.update("1", { status: "paused", state: "stuck" });
    },
  ],
  [
    "the user's stop of a long job",
    async (rig) => {
      await rig.run("sleep 300", { onDone: "Report" });
      rig.clock.advance(2 * MINUTE);
      await rig.user().call.stopMonitor("1");
      rig.wake(MINUTE, null);
      await rig.call.runEnded("completed", 0);
    },
  ],
  [
    "the end of a kept monitor while Pi is open",
    async (rig) => {
      await rig.runToEnd("true", { keep: true });
    },
  ],
  ["an aborted goal", (rig) => startGoal(rig, "aborted")],
  [
    "an aborted answer to a long job",
    async (rig) => {
      await endJob(rig);
      await answer(rig, "aborted");
      await rig.call.runEnded("completed", 0);
    },
  ],
])("%s calls no one", async (_, bringAbout) => {
  const rig = await Rig.start();
  await bringAbout(rig);
  expect([await announced(rig), needs(rig)]).toEqual([[], []]);
});

test("a watcher that is down stays listed for as long as it needs the person", async () => {
  const rig = await Rig.start();
  const listedAfter = (ms) => {
    rig.clock.jump(ms);
    rig.clock.advance(HOUR);
    return rig.snapshot().monitors.map(({ id }) => id);
  };
  await crashWatcher(rig);
  await rig.runToEnd("exit 1");
  rig.wake();
  expect(listedAfter(2 * DAY)).toEqual(["1"]);
  await see(rig);
  expect(listedAfter(0)).toEqual([]);
});

test("a goal that keeps using up its reserve is announced once, and so is a second loop that does", async () => {
  const rig = await Rig.start();
  await rig.loops.create({ trigger: "idle", prompt: "migrate" });
  for (let step = 0; step < 200; step++) {
    if (rig.wake(10 * SECOND, null)) rig.loops.update("1", { status: "continue" });
    await rig.call.runEnded("completed", 0);
  }
  expect([await announced(rig), needs(rig)]).toEqual([
    [expect.stringMatching(/migrate.*reserve/)],
    ["Loop #1 (migrate)"],
  ]);
  rig.loops.manage("1", "pause", "user");
  await useUpReserve(rig);
  expect([(await announced(rig)).length, needs(rig)]).toEqual([2, ["Loop #2 (poll)"]]);
});

test("the answer to a long job is announced also if the engine was replaced while the agent worked on it", async () => {
  const rig = await Rig.start();
  await endJob(rig);
  rig.wake(MINUTE, null);
  const next = await rig.successor();
  await next.call.agentIsIdle("completed");
  expect(await announced(next)).toEqual([expect.stringMatching(/answer is ready/)]);
});
