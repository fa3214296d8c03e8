import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { EngineGone } from "../../src/protocol/wire.ts";
import { timeOfDay } from "../../ui/format.ts";
import { mount, mountAll, projectRig } from "../support/dashboard.js";
import { eventually } from "../support/signals.js";

async function rigWith(project, ...descriptions) {
  const rig = await projectRig(project);
  for (const description of descriptions) await rig.run(`cat # ${description}`, { description, terminal: true });
  return rig;
}

/** The client asks a second time when an engine has died, so one read fails only after two refusals. */
function failNextRead(call) {
  call.snapshot.mockRejectedValueOnce(new EngineGone()).mockRejectedValueOnce(new EngineGone());
}

test("the pager outlasts a failed read, so q goes back to the list and does not close the dashboard", async () => {
  const { dashboard, call, place, press, refresh } = await mount(await rigWith("shop", "web"));
  press("enter");
  failNextRead(call);
  await refresh();
  await refresh();
  press("q");
  expect(place.quit).not.toHaveBeenCalled();
  expect(dashboard.screen).toBe("overview");
});

test.each([
  ["list", []],
  ["pager", ["enter"]],
  ["Wakes tab", ["tab"]],
])("the %s says since when and why it is out of date, until a read succeeds", async (_, keys) => {
  const rig = await rigWith("shop", "web");
  const { call, press, refresh } = await mount(rig);
  const readAt = timeOfDay(rig.clock.now());
  press(...keys);
  rig.clock.advance(1000);
  failNextRead(call);
  expect(await refresh()).toContain(`Not updated since ${readAt}. The pi-monitors engine has stopped`);
  expect(await refresh()).not.toContain("Not updated");
});

test("the selection outlasts a failed read of its session", async () => {
  const { dashboard, calls, press, refresh } = await mountAll([
    await rigWith("api", "first", "second"),
    await rigWith("shop", "third", "fourth"),
  ]);
  press("j");
  failNextRead(calls[0]);
  await refresh();
  expect(dashboard.monitor.name).toBe("second");
  await refresh();
  expect(dashboard.monitor.name).toBe("second");
});

test("leaving the pager after its engine has died shows no error", async () => {
  const { call, press, screen } = await mount(await rigWith("shop", "web"));
  press("enter");
  await nextTurn();
  call.showMonitor.mockRejectedValue(new EngineGone());
  press("q");
  await nextTurn();
  expect(call.showMonitor).toHaveBeenLastCalledWith(undefined);
  expect(screen()).not.toContain("engine has stopped");
});

test("the pager of a monitor that has been removed closes, and says why", async () => {
  const rig = await rigWith("shop", "web", "worker");
  const { dashboard, press, refresh } = await mount(rig);
  press("enter");
  await rig.monitors.discard(rig.engine.monitor("1"));
  expect(await refresh()).toContain("Monitor #1 is no longer listed");
  expect(dashboard.screen).toBe("overview");
});

test("a line that is being typed for a monitor that is then removed reaches no other monitor", async () => {
  const rig = await rigWith("shop", "web", "worker");
  const { call, press, refresh } = await mount(rig);
  press("enter", "i", ..."pa");
  await rig.monitors.discard(rig.engine.monitor("1"));
  await refresh();
  expect(press(..."ss")).toContain("input: pass█");
  press("enter");
  await eventually(() => call.typeInto.mock.calls.length > 0);
  expect(call.typeInto.mock.calls).toEqual([["1", { text: "pass" }]]);
  expect(call.stopMonitor).not.toHaveBeenCalled();
});

test("the pager says when a log could not be saved", async () => {
  const { dashboard, press } = await mount(await rigWith("shop", "web"));
  dashboard.monitor.log.error = "The log could not be saved.";
  expect(press("enter")).toMatch(/│ The log could not be saved\.[\s\S]*LIVE/);
});
