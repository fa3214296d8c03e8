import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { RESTART_MARK } from "../../src/output/runs.ts";
import { MINUTE } from "../../src/time/duration.ts";
import { mount } from "../support/dashboard.js";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { gate } from "../support/world.js";

const restart = (rig, monitor, change) => rig.call.updateMonitor(monitor.id, { ...change, restartWith: rig.shell });

/** A monitor that has ended after one run for each of these outputs. */
async function afterRuns(rig, [first, ...later]) {
  rig.write("out", first);
  const monitor = await rig.runToEnd("cat out");
  for (const output of later) {
    rig.write("out", output);
    await restart(rig, monitor);
    await monitor.ended;
  }
  return monitor;
}

test.each([
  ["between lines", ["a1\n", "a2\n"], ["a1", RESTART_MARK, "a2"]],
  ["in mid-line", ["a1", "a2\n"], ["a1", RESTART_MARK, "a2"]],
  ["before a silent run", ["a1\n", ""], ["a1", RESTART_MARK]],
  ["in mid-line before a silent run", ["a1", ""], ["a1", RESTART_MARK]],
  ["after a silent run", ["", "a2\n"], [RESTART_MARK, "a2"]],
  ["around a silent run", ["a1\n", "", "a3\n"], ["a1", RESTART_MARK, "a3"]],
  ["twice", ["a1\n", "a2", "a3"], ["a1", RESTART_MARK, "a2", RESTART_MARK, "a3"]],
])("a restart %s is marked in each view, and not in the file", async (_, outputs, lines) => {
  const rig = await Rig.start();
  const monitor = await afterRuns(rig, outputs);
  expect(readFileSync(monitor.log.path, "utf8")).toBe(outputs.join(""));
  expect(fenced(await rig.read(monitor))).toEqual([lines.join("\n")]);
  expect((await rig.call.listMonitors())[0].lastLines).toEqual(lines);
  const { screen, press } = await mount(rig);
  const shownIn = (text) => text.match(new RegExp(`\\ba\\d\\b|${RESTART_MARK}`, "g"));
  expect(shownIn(screen())).toEqual(lines);
  expect(shownIn(press("enter"))).toEqual(lines);
  const [matches] = fenced(await rig.read(monitor, { match: "^a\\d$" }));
  // Among matches, a mark says that the lines above it are old, so none stands first.
  expect(shownIn(matches)).toEqual(lines[0] === RESTART_MARK ? lines.slice(1) : lines);
});

test("a wait and a wake look only at the current run", async () => {
  const rig = await Rig.start();
  const command = `if [ -e again ]; then ${gate("go")}; echo up new; exit 2; fi; echo up old; exit 1`;
  const monitor = await rig.runToEnd(command);
  rig.write("again");
  await restart(rig, monitor);
  expect(rig.wake()).toBeUndefined();
  const inVain = rig.read(monitor, { wait: "1s", match: "up" });
  rig.clock.advance(1000);
  expect(await inVain).toMatch(/ran out[\s\S]*No line fits since the restart/);
  const waiting = rig.read(monitor, { wait: "1m", match: "up", peek: true });
  rig.write("go");
  expect(fenced(await waiting)).toEqual(["2: up new"]);
  await monitor.ended;
  expect(fenced(rig.wake())).toEqual(["up new"]);
});

test("a wait goes on through a restart by the user", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("if [ -e again ]; then echo up; fi; echo begun; sleep 300");
  await rig.printed(monitor, "begun");
  const waiting = rig.read(monitor, { wait: "1m", match: "up" });
  rig.write("again");
  await rig.user().call.restartMonitor(monitor.id, rig.shell, "user");
  expect(fenced(await waiting)).toEqual(["2: up"]);
});

test("a wait ends if a stop calls the restart off", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(
    `trap 'echo closing; ${gate("go")}; exit' TERM; echo begun; while :; do sleep 0.02; done`,
  );
  await rig.printed(monitor, "begun");
  const user = rig.user().call;
  const waiting = user.awaitMonitor(monitor.id);
  const restarting = user.restartMonitor(monitor.id, rig.shell, "user");
  await rig.printed(monitor, "closing");
  const stopping = user.stopMonitor(monitor.id);
  rig.write("go");
  await Promise.all([restarting, stopping]);
  expect(await waiting).toMatchObject({ restarts: 0, phase: { status: "stopped" } });
});

test("a wait for readiness goes on through a restart by the user", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("if [ -e again ]; then echo up; fi; echo begun; sleep 300", { ready: "up" });
  await rig.printed(monitor, "begun");
  const answer = rig.awaitReady(monitor, MINUTE);
  rig.write("again");
  await rig.user().call.restartMonitor(monitor.id, rig.shell, "user");
  expect(await answer).toMatchObject({ hasEnded: false, text: expect.stringContaining("It is ready") });
});

test("after input, a wait looks only at what has followed it", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`echo answer 1; read x; ${gate("go")}; echo answer 2; sleep 300`, { terminal: true });
  await rig.printed(monitor, "answer 1");
  await rig.call.typeInto(monitor.id, "next", false);
  const waiting = rig.read(monitor, { wait: "1m", match: "answer" });
  rig.write("go");
  expect(await waiting).toContain("1 matching line since the last input");
  expect(fenced(await waiting)).toEqual(["3: answer 2"]);
  expect(await rig.read(monitor, { match: "answer" })).toContain("2 matching lines:");
});

test("a restart waits for readiness again, and takes a new match and keep", async () => {
  const rig = await Rig.start();
  rig.write("first");
  const command = `if [ ! -e first ]; then ${gate("go")}; fi; rm -f first; echo up; ${gate("go")}; echo old; echo new; sleep 300`;
  const monitor = await rig.run(command, { ready: "up", match: "old" });
  await rig.awaitReady(monitor, MINUTE);
  const { after } = await restart(rig, monitor, { match: "new", keep: true });
  expect(after).toMatchObject({ id: "1", restarts: 1, keep: true, ready: { isReached: false } });
  expect((await rig.awaitReady(monitor, 0)).text).toMatch(/not ready yet[\s\S]*printed nothing/);
  rig.write("go");
  await rig.printed(monitor, "new");
  const wake = rig.wake();
  expect(wake).toMatch(/matching output, 1 line.*ready/);
  expect(fenced(wake)[0]).toBe("new");
});

test("a new match applies to the lines that come from then on", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`echo new 1; ${gate("go")}; echo old; echo new 2; sleep 300`, { match: "old" });
  await rig.printed(monitor, "new 1");
  await rig.call.updateMonitor(monitor.id, { match: "new" });
  rig.write("go");
  await rig.printed(monitor, "new 2");
  expect(fenced(rig.wake())).toEqual(["new 2"]);
});

test.each([
  [{ match: "(", keep: true }, /\(/],
  [{ match: "new", keep: true, current: -1 }, /0 or more/],
])("a restart that is refused for %j changes nothing", async (change, reason) => {
  const rig = await Rig.start();
  const monitor = await rig.run("sleep 300", { match: "old" });
  const before = monitor.view();
  await expect(restart(rig, monitor, change)).rejects.toThrow(reason);
  expect(monitor.view()).toEqual(before);
});

test("a pattern that is added to a command on pipes says so, until a restart gives it a terminal", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("[ -t 1 ] && echo terminal || echo pipe; sleep 300");
  await rig.printed(monitor, "pipe");
  await rig.call.updateMonitor(monitor.id, { match: "ERROR" });
  expect(monitor.view().lacksPty).toMatch(/started with no pattern/);
  await rig.call.updateMonitor(monitor.id, { restartWith: rig.shell });
  await rig.printed(monitor, "terminal");
  expect(monitor.view().lacksPty).toBeUndefined();
});
