import { expect, test } from "vitest";
import { mount, mountAll, projectRig } from "../support/dashboard.js";
import { eventually } from "../support/signals.js";

const TESTS = "test -e fixed && sleep 300 || { echo 'first run'; exit 1; }";

const idsIn = ({ state }) => state.body.overview.rows.flatMap(({ monitor }) => monitor?.id ?? []);

/** A project whose monitor #1 has failed, and whose next run of `TESTS` will keep running. */
async function rigWithFailure(project = "shop") {
  const rig = await projectRig(project);
  await rig.runToEnd(TESTS, { description: "tests" });
  rig.write("fixed");
  return rig;
}

test("a finished monitor leaves the list when its job is started again", async () => {
  const rig = await rigWithFailure();
  await rig.runToEnd("true");
  const { dashboard, refresh } = await mount(rig);
  await rig.run(TESTS);
  await refresh();
  expect(idsIn(dashboard)).toEqual(["3", "2"]);
});

test("a superseded monitor is not counted and rings no bell, even if it is still marked as needing the person", async () => {
  const rig = await rigWithFailure();
  const { dashboard, place, press } = await mountAll([rig]);
  Object.assign(dashboard.feed.snapshot.monitors[0], { isSuperseded: true, needsYou: "has failed" });
  expect(press("k")).not.toMatch(/needs you|failed|#1/);
  expect(place.ring).not.toHaveBeenCalled();
});

test("the selection goes from a superseded monitor to its new run", async () => {
  const rig = await rigWithFailure();
  await rig.run("sleep 300");
  await rig.runToEnd("true");
  const { dashboard, press, refresh } = await mount(rig);
  expect(press("j")).toMatch(/▸✗ error 1 +#1/);
  await rig.run("sleep 299");
  await rig.run(TESTS);
  await rig.run("sleep 298");
  await refresh();
  expect(dashboard.monitor.id).toBe("5");
});

test("the selection stays on its monitor when another one is superseded", async () => {
  const rig = await rigWithFailure();
  await rig.runToEnd("true");
  const { dashboard, press, refresh } = await mount(rig);
  press("G");
  await rig.run(TESTS);
  await refresh();
  expect(dashboard.monitor.id).toBe("2");
});

test("the selection stays on a running monitor when its command is started a second time", async () => {
  const rig = await projectRig("shop");
  await rig.run("sleep 300");
  const { dashboard, refresh } = await mount(rig);
  await rig.run("sleep 300", { match: "error" });
  await refresh();
  expect(dashboard.monitor.id).toBe("1");
});

test("a first press on a monitor does not confirm a press on its new run", async () => {
  const rig = await rigWithFailure();
  const { press, refresh } = await mount(rig);
  press("R");
  await rig.run(TESTS);
  await refresh();
  expect(press("R")).toMatch(/Press R again to restart monitor #2/);
});

test("a pager stays open on a superseded monitor, and goes back to its new run", async () => {
  const rig = await rigWithFailure();
  const { press, refresh } = await mount(rig);
  press("enter");
  await rig.run(TESTS);
  expect(await refresh()).toMatch(/╭.*#1 tests[\s\S]*│ first run[\s\S]*LIVE/);
  expect(press("q")).toMatch(/▸● running +#2/);
});

test("the selection does not go to a newer run of the same command that has another match", async () => {
  const rig = await rigWithFailure();
  const { dashboard, refresh } = await mount(rig);
  await rig.run(TESTS);
  await rig.run(TESTS, { match: "error" });
  await refresh();
  expect(dashboard.monitor.id).toBe("2");
});

test("R on a finished kept monitor names the kept one that does its job, and starts nothing", async () => {
  const rig = await projectRig("shop");
  const first = await rig.run("sleep 300", { keep: true });
  await rig.call.stopMonitor(first.id);
  const { press, refresh, screen } = await mount(rig);
  press("enter");
  await rig.run("sleep 300", { keep: true });
  await refresh();
  press("R", "R");
  await eventually(() => screen().includes("#1 is not restarted. This is running already, as kept monitor 2."));
  expect(first.isRunning).toBe(false);
});
