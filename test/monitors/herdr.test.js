import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { herdrSocketPath } from "../../src/monitors/herdr-socket.ts";
import { DAY, MINUTE } from "../../src/time/duration.ts";
import { FakeHerdr } from "../support/fake-herdr.js";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { scratchFolder } from "../support/scratch-folder.js";

async function setUp(env) {
  const path = join(scratchFolder(), "h");
  const herdr = await new FakeHerdr().listen(path);
  onTestFinished(() => void herdr.server.close());
  const rig = await Rig.start({ env: { HERDR_SOCKET_PATH: path, ...env } });
  const watch = (herdrPaneId = "w1:p1", more) => rig.run(undefined, { herdrPaneId, onSignal: "Look", ...more });
  const reports = (monitor, status) => rig.until(() => monitor.view().outcome.status === status);
  return { herdr, rig, watch, reports };
}

test("the first state is no news, and several workers' latest states go in one wake", async () => {
  const { herdr, rig, watch, reports } = await setUp();
  const monitors = [await watch(), await watch("alias")];
  expect([monitors[0].view().outcome, monitors[0].lastLines(1)[0], rig.wake()]).toEqual([
    { status: "idle" },
    expect.stringMatching(/^Herdr signal subscription ready/),
    undefined,
  ]);
  for (const status of ["idle", "working", "blocked"]) herdr.setStatus(status);
  await Promise.all(monitors.map((monitor) => reports(monitor, "blocked")));
  expect([fenced(rig.wake()), herdr.requests.length]).toEqual([["blocked", "blocked"], 4]);
});

test.each([
  ["pane_closed", { pane_id: "w1:p1", workspace_id: "w1" }],
  ["pane_exited", { pane_id: "w1:p1", workspace_id: "w1" }],
  ["tab_closed", { tab_id: "w1:t1", workspace_id: "w1" }],
  ["workspace_closed", { workspace_id: "w1" }],
  ["tab_closed", { tab_id: "w2:t1", workspace_id: "w2" }],
  ["workspace_closed", { workspace_id: "w2" }],
])("%s of %j ends the monitor only if the pane is really gone", async (type, data) => {
  const { herdr, rig, watch, reports } = await setUp();
  const monitor = await watch("w1:p1", { onDone: "Gone" });
  herdr.announce(type, data);
  herdr.setStatus("working");
  await reports(monitor, "working");
  herdr.pane = undefined;
  herdr.announce(type, data);
  await monitor.ended;
  expect(rig.wake()).toMatch(/error, pane w1:p1 was closed[\s\S]*Prompt \(written by the agent\): Gone/);
});

test("a pane that moves is followed, and a replayed move is not", async () => {
  const { herdr, watch, reports } = await setUp();
  const monitor = await watch();
  herdr.announce("pane_moved", { previous_pane_id: "w1:p1", pane: { pane_id: "w7:p7" } });
  herdr.setStatus("blocked");
  await reports(monitor, "blocked");
  Object.assign(herdr.pane, { pane_id: "w2:p5", agent_status: "working" });
  herdr.announce("pane_moved", { previous_pane_id: "w1:p1", pane: herdr.pane });
  await reports(monitor, "working");
  herdr.setStatus("done");
  await reports(monitor, "done");
  expect(await herdr.until(() => herdr.subscribers.size === 1 && [...herdr.subscribers.values()])).toEqual(["w2:p5"]);
});

test("after lost events it subscribes again, and reads the state that it missed", async () => {
  const { herdr, rig, watch, reports } = await setUp();
  const monitor = await watch();
  herdr.pane.agent_status = "done";
  herdr.send({ id: "x", error: { code: "events_lost", message: "lagged" } });
  for (const socket of herdr.subscribers.keys()) socket.end();
  await reports(monitor, "done");
  expect([fenced(rig.wake()), monitor.phase.status]).toEqual([["done"], "running"]);
});

test("a lost connection and the expiry each end it with a wake", async () => {
  const { herdr, rig, watch } = await setUp();
  const lost = await watch();
  for (const socket of herdr.subscribers.keys()) socket.destroy();
  await lost.ended;
  expect(rig.wake()).toMatch(/error, the connection to Herdr was lost/);
  const expiring = await watch();
  rig.clock.jump(7 * DAY);
  rig.clock.advance(MINUTE);
  await expiring.ended;
  expect(rig.wake()).toMatch(/onSignal expired[\s\S]*Create it again/);
});

test("an unknown pane, Pi's own pane and a missing Herdr are refused, and leave nothing", async () => {
  const { herdr, rig, watch } = await setUp({ HERDR_PANE_ID: "w1:p1" });
  await expect(watch("w9:p9")).rejects.toThrow(/"w9:p9" cannot be watched: pane w9:p9 not found/);
  await expect(watch("alias")).rejects.toThrow(/Pi's own pane/);
  await herdr.until(() => herdr.subscribers.size === 0);
  herdr.server.close();
  await expect(watch()).rejects.toThrow(/Start Herdr/);
  expect(rig.lease.lastIds.monitor).toBe(0);
});

test.each([
  [{}, "/c/herdr/herdr.sock"],
  [{ HERDR_SESSION: "default" }, "/c/herdr/herdr.sock"],
  [{ HERDR_SESSION: "work" }, "/c/herdr/sessions/work/herdr.sock"],
])("with %j the socket is %s", (env, path) => {
  expect(herdrSocketPath({ XDG_CONFIG_HOME: "/c", ...env })).toBe(path);
});
