import { expect, test } from "vitest";
import { SECOND } from "../../src/time/duration.ts";
import { Rig } from "../support/fixtures.js";
import { eventually } from "../support/signals.js";
import { gate } from "../support/world.js";

const ASK = "read -rsp 'Password: '";

function advanceUntil(rig, probe) {
  return eventually(() => {
    rig.clock.advance(SECOND / 2);
    return probe();
  });
}

async function startWaiting(command) {
  const rig = await Rig.start();
  const monitor = await rig.run(command, { terminal: true, description: "deploy" });
  await advanceUntil(rig, () => monitor.view().isWaitingForInput);
  return { rig, monitor };
}

test("a password prompt calls the person, and wakes the agent", async () => {
  const { rig } = await startWaiting(ASK);
  await advanceUntil(rig, () => rig.announcements.length > 0);
  expect(rig.announcements).toEqual([expect.stringContaining("(deploy) is asking for a password")]);
  expect(rig.wake()).toContain("waiting for input");
});

test("another question does not need the person", async () => {
  const { monitor } = await startWaiting("read -p 'Name: '");
  expect(monitor.view().needsYou).toBeUndefined();
});

test("a prompt calls once, though more is printed, and the next prompt calls again", async () => {
  const { rig, monitor } = await startWaiting(`(${gate("go")}; printf '\\nPassword: ') & ${ASK}; ${ASK}`);
  monitor.seenTo();
  rig.write("go");
  await rig.printed(monitor, "Password: \nPassword:");
  await advanceUntil(rig, () => monitor.view().isWaitingForInput);
  expect(monitor.view().needsYou).toBeUndefined();
  await monitor.type({ text: "wrong" });
  expect(await advanceUntil(rig, () => monitor.view().needsYou)).toBe("is asking for a password");
});

test("the person is no longer needed once the prompt is answered", async () => {
  const { monitor } = await startWaiting(`${ASK}; sleep 300`);
  await monitor.type({ text: "secret" });
  expect(monitor.view().needsYou).toBeUndefined();
});

test("the person is no longer needed once the command has ended", async () => {
  const { rig, monitor } = await startWaiting(`(${gate("go")}; kill $$) & ${ASK}`);
  rig.write("go");
  await monitor.ended;
  expect(monitor.view().needsYou).toBeUndefined();
});

test("the person is no longer needed once the engine has died", async () => {
  const { rig } = await startWaiting(ASK);
  const next = await rig.successor();
  expect(next.engine.monitor("1").view().needsYou).toBeUndefined();
});

test("a person who has the terminal is not called", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(ASK, { terminal: true });
  await rig.user().call.takeOver(monitor.id, 80, 24);
  await advanceUntil(rig, () => monitor.console.isAskingForSecret);
  expect(monitor.view().needsYou).toBeUndefined();
});

test.runIf(process.platform === "linux")("a command that reads without a word wakes the agent", async () => {
  const { rig } = await startWaiting("read");
  expect(rig.wake()).toContain("waiting for input");
});

test.runIf(process.platform === "linux")("a read behind a line that the agent has seen wakes it", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`echo Checking.; ${gate("go")}; read`, { terminal: true });
  await rig.printed(monitor, "Checking.");
  await rig.read(monitor);
  rig.write("go");
  expect(await advanceUntil(rig, () => rig.wake())).toContain("waiting for input");
});
