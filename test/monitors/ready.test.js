import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/time/duration.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { freePort, listen, portsIn, serve } from "../support/ports.js";
import { eventually } from "../support/signals.js";
import { gate } from "../support/world.js";

/** Ports are looked for at intervals, so the clock has to move. */
const becomesReady = (rig, monitor) =>
  eventually(() => {
    rig.clock.advance(25);
    return monitor.view().ready.isReached;
  });

test("any port makes it ready, and the answer takes the place of a wake", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`echo booting; ${serve()}`, { ready: "port" });
  const answer = rig.awaitReady(monitor);
  await rig.printed(monitor, "port ");
  await becomesReady(rig, monitor);
  const { hasEnded, text } = await answer;
  const [port] = portsIn(text);
  expect(hasEnded).toBe(false);
  expect(text).toContain(`ready on port ${port}`);
  expect(fenced(text)).toEqual([`booting\nport ${port}`]);
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("a number counts whoever begins to listen on it, and no other port does", async () => {
  const rig = await Rig.start();
  const port = await freePort();
  const monitor = await rig.run(serve(), { ready: String(port) });
  await rig.printed(monitor, "port ");
  rig.clock.advance(SECOND);
  expect((await rig.awaitReady(monitor, 0)).text).toContain(`nothing listens on port ${port}`);
  await listen(port);
  await becomesReady(rig, monitor);
  expect(rig.wake()).toMatch(new RegExp(`ready on ports .*${port}`));
});

test.each([
  ["on stderr", "echo 'Server is up' >&2"],
  ["with no newline", "printf 'Server is up'"],
  ["in color", String.raw`printf 'Server \033[32mis\033[0m up\n'`],
])("a pattern is found %s", async (_, print) => {
  const rig = await Rig.start();
  const monitor = await rig.run(`${print}; sleep 300`, { ready: "is up" });
  const answer = rig.awaitReady(monitor);
  await becomesReady(rig, monitor);
  expect((await answer).text).toMatch(/It is ready[\s\S]*Server is up/);
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test.each([0, 3])("exit code %i before it is ready is the answer, and no wake follows", async (code) => {
  const rig = await Rig.start();
  const monitor = await rig.run(`echo 'no config' >&2; exit ${code}`, { ready: "port", onDone: "Look" });
  const { hasEnded, text } = await rig.awaitReady(monitor);
  expect(hasEnded).toBe(true);
  expect(text).toMatch(new RegExp(`exit code ${code}[^]*Prompt.*: Look[^]*ended before it was ready[^]*no config`));
  expect(rig.wake(MINUTE)).toBeUndefined();
  expect(rig.notes).toEqual([]);
});

test("at the limit the call returns, and readiness comes as one wake", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`echo compiling; ${gate("go")}; echo up; echo up; sleep 300`, { ready: "^up" });
  const answer = rig.awaitReady(monitor);
  await rig.printed(monitor, "compiling");
  rig.clock.advance(MINUTE);
  expect((await answer).text).toMatch(/not ready yet after 1m[\s\S]*compiling/);
  expect(await rig.read(monitor)).toContain("not ready yet");
  rig.write("go");
  await rig.printed(monitor, "up");
  expect(rig.wake()).toMatch(/: ready\n[\s\S]*up/);
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("a clean exit after the call has returned wakes the agent, which still waits for readiness", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(gate("go"), { ready: "up" });
  await rig.awaitReady(monitor, 0);
  rig.write("go");
  await monitor.ended;
  expect(rig.wake()).toContain("It ended before it was ready.");
});

test("the wake that an answer promises comes even if the user starts and restarts the command", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`${gate("go")}; echo up; sleep 300`, { ready: "up", startedBy: "user" });
  expect((await rig.awaitReady(monitor, 0)).text).toContain("not ready yet");
  await rig.user().call.restartMonitor(monitor.id, rig.shell, "user");
  rig.write("go");
  await rig.printed(monitor, "up");
  expect(rig.wake()).toMatch(/: ready\n/);
});

test("an outcome that is reported on the way to readiness reaches the agent with its prompt", async () => {
  const rig = await Rig.start();
  const command = `seq 50; echo '{"monitorOutcome":{"status":"degraded"}}'; echo up; sleep 300`;
  const monitor = await rig.run(command, { ready: "^up", onSignal: "Check the cache" });
  const { text } = await rig.awaitReady(monitor);
  const heard = `${text}\n${rig.wake()}`;
  expect(heard).toContain("Prompt (written by the agent): Check the cache");
  expect(heard).toContain("degraded");
});

test.each([
  [{ command: "true", ready: "70000" }, /ready "70000" is not a port/],
  [{ command: "true", ready: "(up" }, /\(up/],
  [{ herdrPaneId: "p1", onSignal: "x", ready: "port" }, /cannot go with ready/],
])("%j is refused, and starts nothing", async (request, reason) => {
  const rig = await Rig.start();
  await expect(rig.start(request)).rejects.toThrow(reason);
  expect(rig.monitors.all).toEqual([]);
});
