import { expect, onTestFinished, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { isAlive } from "../support/processes.js";
import { eventually } from "../support/signals.js";

async function withStuckEngine() {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command: "sleep 300", description: "night build" });
  const { session, monitors } = await world.list();
  process.kill(session.enginePid, "SIGSTOP");
  onTestFinished(() => isAlive(session.enginePid) && process.kill(session.enginePid, "SIGKILL"));
  const isGone = () => !isAlive(session.enginePid) && !isAlive(monitors[0].pid);
  return { world, pi, isGone, enginePid: session.enginePid };
}

test("an abort does not wait for a stuck engine, which is then replaced", async () => {
  const { world, pi, isGone, enginePid } = await withStuckEngine();
  const started = pi.next(({ type }) => type === "tool_execution_start");
  await pi.prompt({ call: ["MonitorList"] });
  await started;
  await pi.request("abort");
  expect(isAlive(enginePid)).toBe(true);
  await eventually(isGone);
  await pi.use("MonitorList");
  await world.model.wake(/night build/);
});

test("the command line gives up on a stuck engine", async () => {
  const { world, pi } = await withStuckEngine();
  // A Pi that is awake may replace the engine first, and the new one would answer.
  pi.child.kill("SIGSTOP");
  onTestFinished(() => pi.child.kill("SIGCONT"));
  expect(await world.cli("list")).toMatchObject({ code: 1, stderr: expect.stringContaining("did not answer") });
});

test.each([
  ["a reload", (pi) => pi.command("/test-reload")],
  ["a quit", (pi) => pi.close()],
])("%s gets past a stuck engine, and ends it", async (_, act) => {
  const { pi, isGone } = await withStuckEngine();
  await act(pi);
  expect(await eventually(isGone)).toBe(true);
});
