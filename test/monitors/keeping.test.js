import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { hasNewsFor } from "../../src/monitors/saved-monitor.ts";
import { keptFilesOf } from "../../src/registry/kept-file.ts";
import { DAY, MINUTE } from "../../src/time/duration.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { isAlive } from "../support/processes.js";
import { gate } from "../support/world.js";

const keptIds = (rig) => keptFilesOf(rig.cwd).flatMap(({ monitors }) => monitors.map(({ view }) => view.id));

/** Lets `ms` pass on the wall clock, with the machine awake for the last minute. */
function pass(rig, ms) {
  rig.clock.jump(ms - MINUTE);
  rig.clock.advance(MINUTE);
}

test("a kept monitor is stopped after seven days with no Pi, which a session's visit starts anew", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("sleep 300", { keep: true });
  const { pid } = monitor.run;
  pass(rig, 8 * DAY);
  await rig.call.leave("quit");
  pass(rig, 6 * DAY);
  await (await rig.otherSession()).call.leave("quit");
  pass(rig, 7 * DAY - MINUTE);
  expect(monitor.phase).toMatchObject({ status: "running", step: "live" });
  pass(rig, MINUTE);
  await monitor.ended;
  expect(monitor.phase).toMatchObject({ status: "stopped", by: "unattended" });
  expect(isAlive(pid)).toBe(false);
});

test("a finished kept monitor can be read for seven days, or until it is dismissed", async () => {
  const rig = await Rig.start({ hasSession: false });
  const start = async (command) => {
    const shell = { path: "/bin/bash", args: ["-c"], env: {} };
    const { monitor } = await rig.call.startMonitor({ command, keep: true, startedBy: "user" }, shell);
    return rig.call.awaitMonitor(monitor.id);
  };
  const left = await start("echo left");
  const dismissed = await start("echo dismissed");
  await rig.call.dismissMonitor(dismissed.id);
  expect([keptIds(rig), existsSync(dismissed.log.path)]).toEqual([["1"], false]);
  pass(rig, 7 * DAY - MINUTE);
  expect(fenced(await rig.read(left))).toEqual(["left"]);
  pass(rig, MINUTE);
  expect([keptIds(rig), existsSync(left.log.path)]).toEqual([[], false]);
});

test("lines that gather with no Pi go into the next session's note, and only later ones wake it", async () => {
  const rig = await Rig.start();
  const command = `${gate("one")}; echo gathered; ${gate("two")}; echo later; sleep 300`;
  const monitor = await rig.run(command, { watch: true, keep: true, description: "server" });
  await rig.call.leave("quit");
  rig.write("one");
  await rig.printed(monitor, "gathered");
  const printRun = await rig.otherSession({ isAttended: false });
  const next = await rig.otherSession();
  expect(next.notes).toEqual([expect.stringContaining(command)]);
  expect([fenced(next.notes[0]), next.wake(MINUTE), printRun.notes]).toEqual([["gathered"], undefined, []]);
  rig.write("two");
  await rig.printed(monitor, "later");
  expect([printRun.wake(), fenced(next.wake())]).toEqual([undefined, ["later"]]);
});

test("an end with no Pi open wakes only the session that started it, once, and another gets a note", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`${gate("go")}; exit 3`, { keep: true, onDone: "Deploy it" });
  await rig.call.leave("quit");
  rig.write("go");
  await monitor.ended;
  const other = await rig.otherSession();
  expect([other.wake(MINUTE), other.notes]).toEqual([undefined, [expect.stringMatching(/#1.*exit code 3/)]]);
  expect(other.notes[0] + (await other.read(monitor))).not.toMatch(/Prompt \(written by the agent\): Deploy it/);
  const resumed = await rig.otherSession({ id: rig.listing.id });
  expect(resumed.wake()).toMatch(/exit code 3[\s\S]*Prompt \(written by the agent\): Deploy it/);
  await resumed.call.leave("quit");
  const again = await rig.otherSession({ id: rig.listing.id });
  expect([again.wake(MINUTE), other.wake(MINUTE)]).toEqual([undefined, undefined]);
});

test("another session's read uses up nothing, it can change nothing, and its stop gives the owner a note", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("echo news; sleep 300", { watch: true, keep: true });
  await rig.printed(monitor, "news");
  const other = await rig.otherSession();
  expect(fenced(await other.read(monitor))).toEqual(["news"]);
  expect([other.wake(), fenced(rig.wake())]).toEqual([undefined, ["news"]]);
  await expect(other.call.updateMonitor("1", { keep: false })).rejects.toThrow(/only read it and stop it/);
  await other.call.stopMonitor("1");
  expect(rig.notes).toEqual([expect.stringMatching(/#1.*stopped by another session/)]);
  expect([rig.wake(MINUTE), other.notes]).toEqual([undefined, []]);
});

test("lines that a kept monitor's session has left unanswered at its end reach the next session", async () => {
  const rig = await Rig.start();
  const monitor = await rig.runToEnd("echo ERROR late", { keep: true, match: "ERROR" });
  await rig.call.confirmNotes(rig.inbox.notes.pending.map(({ id }) => id));
  await rig.call.leave("quit");
  expect(hasNewsFor(monitor.save(), "another")).toBe(true);
  const next = await rig.otherSession();
  expect(next.notes).toEqual([expect.stringMatching(/came meanwhile[\s\S]*\nERROR late\n/)]);
  await next.call.confirmNotes(next.inbox.notes.pending.map(({ id }) => id));
  expect([next.wake(), hasNewsFor(monitor.save(), "another")]).toEqual([undefined, false]);
});
