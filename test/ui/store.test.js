import { expect, test } from "vitest";
import { MINUTE } from "../../src/time/duration.ts";
import { mount, mountAll, mountPartly, projectRig } from "../support/dashboard.js";
import { eventually } from "../support/signals.js";

const job = (rig, description, options) => rig.run("sleep 300", { description, ...options });

/** The rows that show, each by its name. */
function listed({ state }) {
  return state.body.overview.rows.map((row) => row.monitor?.name ?? row.loop?.name ?? row.heading?.project ?? "-");
}

async function twoProjects() {
  const api = await projectRig("api");
  const shop = await projectRig("shop", { session: "checkout" });
  await job(api, "api job");
  await job(shop, "shop job");
  return { api, shop, ...(await mountAll([api, shop])) };
}

async function blockedGoal(rig, prompt) {
  const { loop } = await rig.loops.create({ trigger: "idle", prompt });
  rig.wake(50, null);
  await rig.call.updateLoop(loop.id, { status: "paused", state: "no password" });
}

test("monitors come before loops, and in each what needs the person is first and what has finished is last", async () => {
  const rig = await projectRig("shop");
  await rig.runToEnd("true", { description: "done" });
  await rig.runToEnd("exit 1", { description: "failed" });
  await job(rig, "running");
  (await rig.runToEnd("echo", { description: "needy" })).callPerson("has ended");
  await rig.loops.create({ trigger: "5h", prompt: "paused" });
  await rig.call.manageLoop("1", "pause", "user");
  await rig.loops.create({ trigger: "5h", prompt: "active" });
  await blockedGoal(rig, "blocked");
  const { dashboard } = await mount(rig);
  expect(listed(dashboard)).toEqual(["needy", "running", "failed", "done", "-", "blocked", "active", "paused"]);
});

test("the selection begins on what needs the person, wherever that is", async () => {
  const rig = await projectRig("shop");
  for (let n = 0; n < 20; n++) await rig.runToEnd(`true ${n}`);
  await blockedGoal(rig, "migrate");
  expect((await mount(rig)).screen()).toMatch(/▸▲ paused +#1 +migrate +blocked: no password/);
});

test("the selection begins on the same row when its session is the last to answer", async () => {
  const [idle, busy] = [await projectRig("api"), await projectRig("shop")];
  await job(busy, "server");
  const { refresh } = await mountPartly([idle, busy]);
  expect(await refresh()).toMatch(/▸● running +#1 +server/);
});

test("a session that answers late does not take the selection once a key has been pressed", async () => {
  const [api, shop] = [await projectRig("api"), await projectRig("shop")];
  await job(api, "api job");
  (await job(shop, "shop job")).callPerson("is down");
  const { press, refresh } = await mountPartly([api, shop]);
  press("s");
  expect(await refresh()).toMatch(/▸● running +#1 +api job/);
});

test("the selection stays on its item when monitors and projects change places", async () => {
  const { api, shop, dashboard, refresh } = await twoProjects();
  await job(api, "later");
  await api.call.stopMonitor("1");
  shop.engine.monitor("1").callPerson("is down");
  expect(listed(dashboard)).toEqual(["api", "api job", "shop", "shop job"]);
  expect(await refresh()).toMatch(/▸■ stopped +#1 +api job/);
  expect(listed(dashboard)).toEqual(["shop", "shop job", "api", "later", "api job"]);
});

test("a goes to the selected row's session and back to all, with the same row selected", async () => {
  const { dashboard, press, screen } = await twoProjects();
  expect(screen()).toMatch(/╭─ All projects/);
  expect(press("j", "a")).toMatch(/╭─ shop · checkout/);
  expect(listed(dashboard)).toEqual(["shop job"]);
  expect(press("a")).toMatch(/╭─ All projects[\s\S]*api job[\s\S]*▸.*shop job/);
});

test("m mutes a monitor, whose news waits until m is pressed again", async () => {
  const rig = await projectRig("shop");
  const monitor = await rig.run("until [ -e go ]; do sleep 0.02; done; exit 3", { description: "build" });
  const { dashboard, press, screen, refresh } = await mount(rig);
  press("m");
  await eventually(() => /build +muted/.test(screen()));
  rig.write("go");
  await monitor.ended;
  expect(rig.wake(MINUTE)).toBeUndefined();
  await refresh();
  expect(press("tab")).toMatch(/\(build\) +muted/);
  press("tab", "m");
  await eventually(() => !dashboard.monitor.isMuted);
  expect(rig.wake()).toMatch(/exit code 3/);
});

test("n starts a command in the selected project, and selects it", async () => {
  const { api, shop, dashboard, press } = await twoProjects();
  expect(press("j", "n", ..."sleep 299")).toMatch(/Run in shop: sleep 299█/);
  press("enter");
  await eventually(() => dashboard.monitor.command === "sleep 299");
  expect(dashboard.monitor).toMatchObject({ cwd: shop.cwd, keep: false });
  expect(api.snapshot().monitors).toHaveLength(1);
});

test("n starts nothing for a blank command or after Escape", async () => {
  const { press, refresh, call } = await mount(await projectRig("shop"));
  press("n", " ", "enter", "n", ..."true", "escape");
  expect(await refresh()).toMatch(/No monitors or loops yet/);
  expect(call.startMonitor).not.toHaveBeenCalled();
});

test("with no Pi open, n starts a kept monitor", async () => {
  const rig = await projectRig("shop", { hasSession: false });
  const { dashboard, press } = await mount(rig);
  expect(press("n", ..."sleep 299")).toMatch(/Run and keep in shop: /);
  press("enter");
  await eventually(() => dashboard.monitor);
  expect(dashboard.monitor).toMatchObject({ command: "sleep 299", keep: true });
});

test("several pasted lines wait for Enter, and run as several commands", async () => {
  const rig = await projectRig("shop");
  const { dashboard, press, screen, call } = await mount(rig);
  press("n");
  dashboard.paste("echo one\r\necho two\n");
  expect(screen()).toContain("echo one\\necho two█");
  expect(call.startMonitor).not.toHaveBeenCalled();
  press("enter");
  const monitor = rig.engine.monitor((await eventually(() => dashboard.monitor)).id);
  await monitor.ended;
  expect(monitor.lastLines(5)).toEqual(["one", "two"]);
});

test("keys act on the selected project where two have the same ids", async () => {
  const { api, shop, dashboard, press, refresh, calls } = await twoProjects();
  for (const rig of [api, shop]) await rig.loops.create({ trigger: "5h", prompt: "look" });
  await refresh();
  press("G", "p", "k", "m", "s", "s");
  await eventually(() => dashboard.monitor.phase.status === "stopped");
  expect(shop.snapshot()).toMatchObject({ monitors: [{ phase: { by: "user" } }], loops: [{ status: "paused" }] });
  expect(api.snapshot()).toMatchObject({ monitors: [{ phase: { status: "running" } }], loops: [{ status: "active" }] });
  expect(calls.map(({ muteMonitor }) => muteMonitor.mock.calls)).toEqual([[], [["1", true]]]);
});

test("a first press in one project does not confirm a press on the same id in another", async () => {
  const { press, refresh, calls } = await twoProjects();
  expect(press("s", "j", "s")).toMatch(/Press s again to stop monitor #1 \(shop job\)/);
  await refresh();
  expect(calls.flatMap(({ stopMonitor }) => stopMonitor.mock.calls)).toEqual([]);
});

test("a kept monitor that two sessions see is listed and counted once, under the one that it wakes", async () => {
  const rig = await projectRig("shop", { session: "owner" });
  await job(rig, "server", { keep: true });
  const { dashboard, screen } = await mountAll([await rig.otherSession(), rig]);
  expect(dashboard.sessions.feeds.map(({ snapshot }) => snapshot.monitors.length)).toEqual([1, 1]);
  expect(listed(dashboard)).toEqual(["shop", "server", "shop"]);
  expect(screen()).toMatch(/All projects.* 1 running[\s\S]*shop · owner.*\n.*server \(kept\)/);
});

test("a loop's details hold its check's last output", async () => {
  const rig = await projectRig("shop");
  rig.write("status", "3 pods \x1b]2;HIJACK\x07ready\n");
  await rig.loops.create({ trigger: "7m", prompt: "watch", check: "cat status" });
  rig.clock.advance(7 * MINUTE);
  await eventually(() => rig.snapshot().loops[0].lastCheck);
  const { press } = await mount(rig);
  expect(press("enter")).toMatch(/Checked .*exit code 0.*\n.*Output +3 pods ready/);
});

test("a monitor needs the person until they open its output", async () => {
  const rig = await projectRig("shop");
  (await job(rig, "web")).callPerson("is down");
  const { dashboard, press, refresh } = await mount(rig);
  expect(await refresh()).toMatch(/needs you[\s\S]*▸▲[\s\S]*It is down\./);
  press("enter");
  await eventually(() => !dashboard.monitor.needsYou);
  expect(press("q")).not.toMatch(/needs you|▲/);
});

test("the viewer rings once for a new need, and not for an old one or where a Pi has a terminal", async () => {
  const api = await projectRig("api");
  const shop = await projectRig("shop");
  api.listing.hasTerminal = true;
  (await job(shop, "old")).callPerson("is down");
  const { place, refresh, press } = await mountAll([api, shop]);
  for (const rig of [api, shop]) (await job(rig, "new")).callPerson("is down");
  await refresh();
  press("j", "tab", "tab");
  await refresh();
  expect(place.ring.mock.calls).toEqual([[shop.cwd, [{ item: "Monitor #2 (new)", reason: "is down" }]]]);
});
