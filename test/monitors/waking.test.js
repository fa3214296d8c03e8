import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { DAY, MINUTE, SECOND } from "../../src/time/duration.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { gate } from "../support/world.js";

const outcome = (status, message) => `echo '${JSON.stringify({ monitorOutcome: { status, message } })}'`;
const backingOff = (rig, monitor, restarts) =>
  rig.until(() => monitor.phase.step === "backoff" && monitor.view().restarts === restarts);

test("an end holds the prompt, the exit code, the outcome, the last lines and the log, once", async () => {
  const rig = await Rig.start();
  const { log } = await rig.runToEnd(`${outcome("blocked", "why")}; seq 9000; exit 4`, {
    onDone: "Fix it",
    description: "build",
  });
  const text = rig.wake(0);
  expect(text).toMatch(
    /^\[pi-monitors\] Automatic[\s\S]*Monitor #1 \(build\): error, exit code 4, after 0s\nPrompt \(written by the agent\): Fix it/,
  );
  expect(fenced(text)).toEqual(["blocked: why", expect.stringMatching(/8999\n9000$/)]);
  expect([text.endsWith(log.path), rig.wake()]).toEqual([true, undefined]);
});

test("a success without onDone is silent, but flushes its pending lines", async () => {
  const rig = await Rig.start();
  await rig.runToEnd("echo fine");
  expect(rig.wake()).toBeUndefined();
  await rig.runToEnd("echo fine; printf 'WARN last'", { match: "WARN" });
  expect(fenced(rig.wake(0))).toEqual(["WARN last"]);
});

test("a stop by the user tells an agent that waits, without the prompt", async () => {
  const rig = await Rig.start();
  await Promise.all([rig.run("sleep 300"), rig.run("sleep 300", { onDone: "Deploy" })]);
  await Promise.all(["1", "2"].map((id) => rig.user().call.stopMonitor(id)));
  const text = rig.wake();
  expect(text).toMatch(/Monitor #2.*stopped by the user[\s\S]*do not wait/);
  expect(text).not.toMatch(/Deploy|#1/);
});

test("a timeout counts silence while the machine is awake, and output and updates renew it", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`${gate("go")}; echo alive; sleep 300`, { timeout: "1 Min" });
  rig.clock.advance(50 * SECOND);
  rig.write("go");
  await rig.printed(monitor, "alive");
  rig.clock.advance(50 * SECOND);
  await rig.call.updateMonitor("1", { message: "patience" });
  rig.clock.jump(DAY);
  rig.clock.advance(59 * SECOND);
  expect(monitor.phase.step).toBe("live");
  rig.clock.advance(SECOND);
  await monitor.ended;
  expect(rig.wake()).toMatch(/stopped by its timeout/);
});

test("with onDone and no timeout, five silent minutes are told once", async () => {
  const rig = await Rig.start();
  await rig.run("sleep 300", { onDone: "LATER", timeout: "0" });
  const text = rig.wake(5 * MINUTE);
  expect(text).toMatch(/Monitor #1.*still running/);
  expect(text).not.toContain("LATER");
  await rig.call.updateMonitor("1", {});
  expect(rig.wake(60 * MINUTE)).toBeUndefined();
});

test("a watcher restarts after 2, 6, 18 and 30 s whatever it prints, and is then down", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("echo reason >&2; exit 1", { watch: true, match: "never" });
  for (const [restarts, seconds] of [2, 6, 18, 30].entries()) {
    await backingOff(rig, monitor, restarts);
    expect(monitor.phase.restartAt - rig.clock.now()).toBe(seconds * SECOND);
    expect(rig.wake(seconds * SECOND)).toBeUndefined();
  }
  await monitor.ended;
  expect(rig.wake()).toMatch(/down, exit code 1[\s\S]*>\nreason\n</);
  expect(rig.events.map(({ name }) => name).filter((name) => name !== "monitor:output")).toEqual([
    "monitor:started",
    "monitor:finished",
    "monitor:error",
  ]);
});

test("a minute of uptime resets the crash count, and a stop ends a backoff", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`[ -e once ] && { echo up; ${gate("crash")}; }; touch once; exit 1`, { watch: true });
  await backingOff(rig, monitor, 0);
  rig.clock.advance(2 * SECOND);
  await rig.printed(monitor, "up");
  rig.clock.advance(MINUTE);
  rig.write("crash");
  await backingOff(rig, monitor, 1);
  expect(monitor.phase.restartAt - rig.clock.now()).toBe(2 * SECOND);
  expect((await rig.call.stopMonitor("1")).phase.status).toBe("stopped");
});

test("a watcher that exits is told of, without its delivered lines again", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`echo; echo first; ${gate("go")}; echo second`, { watch: true, prompt: "Look" });
  await rig.printed(monitor, "first");
  expect(fenced(rig.wake())).toEqual(["first"]);
  rig.write("go");
  await monitor.ended;
  const text = rig.wake(0);
  expect([fenced(text), /completed[\s\S]*Prompt \(written by the agent\): Look/.test(text)]).toEqual([
    ["second"],
    true,
  ]);
});

test("a watcher that writes only to stderr is reported after 10 s, once", async () => {
  const rig = await Rig.start();
  await rig.printed(await rig.run("echo denied >&2; sleep 300", { watch: true }), "denied");
  expect([rig.wake(9 * SECOND), fenced(rig.wake(SECOND)), rig.wake(MINUTE)]).toEqual([
    undefined,
    ["denied"],
    undefined,
  ]);
});

test("a match brings all its indented lines, and a question is tried once", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(
    `echo ' before'; echo ERROR; seq -f '\tat %g' 12; printf 'Go on? '; ${gate("go")}; echo; echo over; sleep 300`,
    { match: "ERROR|\\?" },
  );
  await rig.printed(monitor, "Go on?");
  expect(
    fenced(rig.wake(100))[0]
      .split("\n")
      .map((line) => line.trim()),
  ).toEqual(["ERROR", ...Array.from({ length: 12 }, (_, n) => `at ${n + 1}`)]);
  expect(fenced(rig.wake(2 * SECOND))).toEqual(["Go on? "]);
  rig.write("go");
  await rig.printed(monitor, "over");
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("a pattern that cannot be run in time is reported, and the command goes on", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`echo ${"a".repeat(60)}!; sleep 300`, { match: "^(?=a)(a+)+$" });
  await rig.printed(monitor, "!");
  expect([rig.wake(), monitor.phase.status]).toEqual([
    expect.stringMatching(/no longer matched[\s\S]*takes too long/),
    "running",
  ]);
});

test("onSignal is a mailbox: the latest state, no repeat, but done again after a change; and it expires", async () => {
  const rig = await Rig.start();
  const steps = [
    [outcome("working"), outcome("done")],
    [outcome("done")],
    [outcome("working"), outcome("done")],
    [outcome("blocked")],
  ];
  const monitor = await rig.run(
    `${steps.map((step, n) => `${gate(n)}; ${step.join("; ")}; echo step${n}`).join("; ")}; sleep 300`,
    { onSignal: "Look" },
  );
  const step = async (n) => {
    rig.write(String(n));
    await rig.printed(monitor, `step${n}`);
    return fenced(rig.wake(MINUTE) ?? "");
  };
  expect([await step(0), await step(1), await step(2)]).toEqual([["done"], [], ["done"]]);
  rig.clock.jump(7 * DAY);
  expect(rig.wake(MINUTE)).toMatch(/onSignal has expired/);
  expect(await step(3)).toEqual([]);
});

test("a finished monitor is pruned after 15 minutes, but not with a wake pending or a pager open", async () => {
  const rig = await Rig.start();
  const plain = await rig.runToEnd("true");
  await rig.runToEnd("false");
  await rig.runToEnd("true");
  const ids = (ms) => [rig.clock.advance(ms), rig.monitors.listed.map(({ id }) => id)][1];
  rig.monitors.show(rig, "3");
  expect([ids(14 * MINUTE), ids(2 * MINUTE), existsSync(plain.log.path)]).toEqual([["1", "2", "3"], ["2", "3"], false]);
  rig.wake();
  rig.monitors.show(rig, undefined);
  expect(ids(MINUTE)).toEqual([]);
  expect(await rig.call.stopMonitor("1")).toBeUndefined();
  await expect(rig.call.stopMonitor("4")).rejects.toThrow(/no monitor #4/);
});

test("dismissing a monitor hides it, but does not lose its wake", async () => {
  const rig = await Rig.start();
  await rig.runToEnd("true", { onDone: "Go on" });
  await rig.user().call.dismissMonitor("1");
  expect([rig.snapshot().monitors, rig.wake()]).toEqual([[], expect.stringMatching(/Go on/)]);
});

test("a line that pauses arrives again once it is whole, but not for the echo of an answer", async () => {
  const rig = await Rig.start();
  const command = `printf 'login? '; ${gate("go")}; printf 'FAILED\\n  at a\\nretry? '; read -r; echo over; sleep 300`;
  const monitor = await rig.run(command, { match: "\\?", terminal: true });
  await rig.printed(monitor, "login?");
  expect(fenced(rig.wake(2 * SECOND))).toEqual(["login? "]);
  rig.write("go");
  await rig.printed(monitor, "retry?");
  expect(fenced(rig.wake(2 * SECOND))).toEqual(["login? FAILED\n  at a\nretry? "]);
  await monitor.type({ text: "no" });
  await rig.printed(monitor, "over");
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("an exit 0 wakes while no line has fitted, and is otherwise a note, unless the agent has read it", async () => {
  const rig = await Rig.start();
  await rig.runToEnd("echo bye", { match: "error" });
  expect(rig.wake()).toMatch(/completed[\s\S]*\nbye\n/);
  await rig.runToEnd("true");
  await rig.read(await rig.runToEnd("echo read"));
  expect(rig.inbox.notes.pending.map(({ title }) => title)).toEqual([
    "Monitor #2 (true): completed, exit code 0, after 0s",
  ]);
});

test("only a command that ended soon, and had a terminal for its output alone, is said to have had no input", async () => {
  const rig = await Rig.start();
  await rig.runToEnd("exit 1");
  await rig.runToEnd("exit 1", { match: "x", terminal: true });
  const slow = await rig.run(gate("go"), { match: "x" });
  rig.clock.advance(MINUTE);
  rig.write("go");
  await slow.ended;
  expect(rig.wake()).toMatch(/^(?![\s\S]*no input)[\s\S]*#3/);
});

test("a wake for the user's command names it and its folder", async () => {
  const rig = await Rig.start();
  await rig.runToEnd("exit 7", { description: "deploy", startedBy: "user" });
  expect(rig.wake()).toContain(`The user started it.\nCommand, in ${rig.cwd}: exit 7`);
});

test("an agent that starts a failing command in each wake gets 30 more, but the end of long work at once", async () => {
  const rig = await Rig.start();
  const wakeAndStart = async (command) => {
    const text = rig.wake(0, null);
    const monitor = text && (await rig.run(command));
    rig.inbox.runEnded("completed", 0);
    return monitor;
  };
  await rig.runToEnd("exit 1");
  const long = await wakeAndStart(`${gate("go")}; exit 1`);
  await rig.runToEnd("exit 1");
  let wakes = 0;
  for (let monitor = await wakeAndStart("exit 1"); monitor; monitor = await wakeAndStart("exit 1"), wakes++) {
    await monitor.ended;
  }
  rig.clock.advance(2 * MINUTE);
  rig.write("go");
  await long.ended;
  expect([wakes, rig.wake(0).match(/#\d+/g)]).toEqual([31, ["#2"]]);
});

test.each([
  [["restart", "stop"], "stopped", 0],
  [["stop", "restart"], "running", 1],
  [["restart", "stop", "restart"], "running", 1],
])("of %j, all at once, the last wins", async (requests, status, restarts) => {
  const rig = await Rig.start();
  const monitor = await rig.run(`trap '${gate("go")}; exit' TERM; echo up; while :; do sleep 0.02; done`, {
    onDone: "x",
  });
  await rig.printed(monitor, "up");
  const answers = [];
  for (const request of requests) {
    answers.push(request === "stop" ? rig.monitors.stop(monitor, "user") : rig.monitors.restart(monitor, rig.shell));
    await rig.until(() => monitor.phase.step === "stopping");
  }
  rig.write("go");
  await Promise.all(answers);
  expect([monitor.phase.status, monitor.view().restarts]).toEqual([status, restarts]);
  expect(/do not wait/.test(rig.wake())).toBe(status === "stopped");
});

test.each([
  ["script", 30],
  ["user", 35],
])("of 35 failing commands that a %s starts, %i wake before the user speaks", async (startedBy, expected) => {
  const rig = await Rig.start();
  let wakes = 0;
  for (let n = 0; n < 35; n++) {
    await rig.runToEnd("exit 1", { startedBy });
    if (rig.wake(0)) wakes++;
  }
  expect(wakes).toBe(expected);
  await rig.call.userSpoke();
  expect(rig.wake(0)?.match(/^## Monitor/gm).length ?? 0).toBe(35 - expected);
});

test.each([22_000, 23_300])("a prompt of %i bytes arrives whole, and its output gives way", async (bytes) => {
  const rig = await Rig.start();
  const onDone = "p".repeat(bytes);
  await rig.runToEnd("seq -f '%0200.0f' 500; exit 1", { onDone });
  const text = rig.wake();
  expect(text.includes(onDone)).toBe(true);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(24_000);
});
