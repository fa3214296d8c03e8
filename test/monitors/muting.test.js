import { expect, test } from "vitest";
import { HOUR, MINUTE } from "../../src/time/duration.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { puppet } from "../support/puppet.js";
import { gate } from "../support/world.js";

const mute = (rig, isMuted = true) => rig.user().call.muteMonitor("1", isMuted);

test("a muted monitor's lines wait while others wake, and come once when it is unmuted", async () => {
  const rig = await Rig.start();
  const { print } = await puppet(rig, { watch: true });
  await print("before\n");
  await mute(rig);
  await print("after\n");
  expect(rig.wake(HOUR)).toBeUndefined();
  expect(rig.lease.status()).toMatchObject({ muted: 1, pendingWakes: 0, needs: [] });
  expect(rig.snapshot().wakes.pending).toMatchObject([{ waitsFor: "unmute" }]);
  await rig.runToEnd("echo other; exit 1");
  expect(fenced(rig.wake())).toEqual(["other"]);
  await mute(rig, false);
  expect([fenced(rig.wake(0)), rig.wake(HOUR), rig.lease.status().muted]).toEqual([["before\nafter"], undefined, 0]);
});

test("an urgent monitor that is muted does not enter a run", async () => {
  const rig = await Rig.start();
  const { print } = await puppet(rig, { watch: true, urgent: true });
  await mute(rig);
  await print("news\n");
  rig.clock.advance(MINUTE);
  expect(rig.inbox.take("mid-run")).toBeUndefined();
});

test.each([
  ["unmuted", (rig) => mute(rig, false)],
  ["dismissed", (rig) => rig.user().call.dismissMonitor("1")],
])("a muted monitor's end waits, also under the next engine, until it is %s", async (_, release) => {
  const rig = await Rig.start();
  const monitor = await rig.run(`${gate("go")}; exit 2`, { onDone: "Report" });
  await mute(rig);
  rig.write("go");
  await monitor.ended;
  expect(rig.wake(2 * HOUR)).toBeUndefined();
  const next = await rig.successor();
  expect([next.wake(HOUR), next.snapshot().monitors[0].isMuted]).toEqual([undefined, true]);
  await release(next);
  expect([next.wake(), next.wake(HOUR)]).toEqual([expect.stringMatching(/exit code 2[\s\S]*Report/), undefined]);
});

test("a monitor stays muted through a restart", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("cat word; sleep 300", { watch: true, match: "second" });
  await mute(rig);
  rig.write("word", "second\n");
  await rig.user().call.restartMonitor("1", rig.shell, "user");
  await rig.printed(monitor, "second");
  expect(rig.wake(HOUR)).toBeUndefined();
  await mute(rig, false);
  expect(fenced(rig.wake()).join()).toContain("second");
});

test("the agent is told by a note, which holds only how things stand now", async () => {
  const rig = await Rig.start();
  await rig.run("sleep 300", { watch: true });
  await mute(rig);
  expect([rig.notes, rig.wake(HOUR)]).toEqual([[expect.stringMatching(/user has muted it/)], undefined]);
  await mute(rig, false);
  expect([rig.notes.join(), rig.wake(HOUR)]).toEqual([expect.not.stringMatching(/has muted/), undefined]);
  expect(rig.notes).toEqual([expect.stringMatching(/user has unmuted it/)]);
});

test("what the agent has read of a muted monitor does not come again", async () => {
  const rig = await Rig.start();
  const { monitor, print } = await puppet(rig, { watch: true });
  await mute(rig);
  await print("news\n");
  expect(fenced(await rig.read(monitor))).toEqual(["news"]);
  await mute(rig, false);
  expect(rig.wake(HOUR)).toBeUndefined();
});

test("a restart does not take back the note that a monitor is muted", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("sleep 300");
  await mute(rig);
  await rig.user().call.updateMonitor(monitor.id, { restartWith: rig.shell });
  expect(rig.notes).toEqual([expect.stringMatching(/has muted[\s\S]*restarted/)]);
});
