import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { readyUrlOf } from "../../src/monitors/ready-url.ts";
import { system } from "../../src/process/system.ts";
import { MINUTE, SECOND } from "../../src/time/duration.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { freePort, listen, portsIn, serve } from "../support/ports.js";
import { puppet } from "../support/puppet.js";
import { eventually } from "../support/signals.js";
import { gate } from "../support/world.js";

const CRASH = "Error: Cannot find module 'pg'\n    at main (/app/index.js:3:9)\nwaiting for changes\n";

/** Ports are looked at in intervals, so the clock has to move. */
function advanceUntil(rig, probe, stepMs = 250) {
  return eventually(() => {
    rig.clock.advance(stepMs);
    return probe();
  });
}

const becomesReady = (rig, monitor) => advanceUntil(rig, () => monitor.view().ready.isReached, 25);

async function healthEndpoint(host = "127.0.0.1") {
  const endpoint = { status: 503, requests: 0 };
  const server = createServer((_, response) => {
    endpoint.requests++;
    response.writeHead(endpoint.status, { location: "/elsewhere" }).end();
  });
  await once(server.listen(0, host), "listening");
  onTestFinished(() => void server.close());
  return Object.assign(endpoint, { url: `http://localhost:${server.address().port}/health` });
}

test.each([
  ["http://localhost:3000/health", "http://localhost:3000/health"],
  [" HTTP://LocalHost:3000 ", "http://localhost:3000/"],
  ["https://127.0.0.1:8443/up?deep=1", "https://127.0.0.1:8443/up?deep=1"],
  ["http://[::1]:3000/", "http://[::1]:3000/"],
  ["http://0.0.0.0:8000", "http://0.0.0.0:8000/"],
  ["http://shop.localhost:3000", "http://shop.localhost:3000/"],
  ["localhost:3000/health", "http://localhost:3000/health"],
  ["localhost:3000", undefined],
  ["http://localhost:", undefined],
  [String.raw`http://localhost:\d+`, undefined],
  ["http://localhost:[0-9]+", undefined],
  ["(http://example.com)", undefined],
  ["Listening on http://localhost:3000", undefined],
])("ready %j is the URL %s", (given, url) => {
  expect(readyUrlOf(given)).toBe(url);
});

test.each(["http://example.com/health", "http://localhost.example.com", "http://localhost@example.com/"])(
  "ready %j is refused, as it names another machine",
  (given) => {
    expect(() => readyUrlOf(given)).toThrow(/not an address of this machine/);
  },
);

test.each([200, 302])("a URL is ready once it answers with %i, and says what it answered before", async (status) => {
  const rig = await Rig.start();
  const endpoint = await healthEndpoint();
  const monitor = await rig.run("sleep 300", { ready: endpoint.url });
  await eventually(() => monitor.serving.lastStatus);
  expect((await rig.awaitReady(monitor, 0)).text).toContain("/health answers with status 503");
  endpoint.status = status;
  await becomesReady(rig, monitor);
  expect(rig.wake()).toMatch(/: ready on port/);
});

test("a debugger's port is not the one that is waited for, nor named", async () => {
  const rig = await Rig.start();
  const program = `require("inspector").open(0); console.log("debugging"); setInterval(() => fs.existsSync("go") && !globalThis.s && (s = net.createServer().listen(0, () => console.log("port " + s.address().port))), 20)`;
  const monitor = await rig.run(`'${process.execPath}' -e '${program}'`, { ready: "port" });
  await rig.printed(monitor, "debugging");
  await advanceUntil(rig, () => monitor.view().ready.debuggerPorts.length === 1, 25);
  expect(monitor.view().ready.isReached).toBe(false);
  rig.write("go");
  await rig.printed(monitor, "port ");
  await becomesReady(rig, monitor);
  const { text } = await rig.awaitReady(monitor);
  expect(text).toContain(`ready on port ${portsIn(text)[0]},`);
});

test("an error and five silent seconds end the wait, and readiness then comes as a wake", async () => {
  const rig = await Rig.start();
  const { monitor, print } = await puppet(rig, { ready: "^listening" });
  const answer = rig.awaitReady(monitor);
  await print(CRASH);
  rig.clock.advance(5 * SECOND);
  const { text } = await answer;
  expect(text).toMatch(/not ready yet.*\nIt has printed an error/);
  expect(fenced(text)).toEqual([
    "Error: Cannot find module 'pg'\n    at main (/app/index.js:3:9)",
    "waiting for changes",
  ]);
  expect(rig.wake(MINUTE)).toBeUndefined();
  await print("listening\n");
  expect(rig.wake()).toMatch(/: ready\n/);
});

test.each([
  ["output follows it", "Error: no database yet, trying again\n", 4 * SECOND],
  ["there is no error", "compiling\n", 20 * SECOND],
])("silence does not end the wait if %s", async (_, line, silenceMs) => {
  const rig = await Rig.start();
  const { monitor, print } = await puppet(rig, { ready: "^listening" });
  const answer = rig.awaitReady(monitor);
  await print(line);
  rig.clock.advance(silenceMs);
  await print("listening\n");
  expect((await answer).text).toContain("It is ready");
});

test("after the call has returned, the same crash wakes the agent only once it has made an edit", async () => {
  const rig = await Rig.start();
  const { monitor, print } = await puppet(rig, { ready: "^listening" });
  await rig.awaitReady(monitor, 0);
  const crash = async () => {
    await print(CRASH);
    return rig.wake(MINUTE);
  };
  expect(await crash()).toMatch(/not ready, and silent after an error[\s\S]*Cannot find module/);
  expect(await crash()).toBeUndefined();
  await rig.call.fileEdited();
  expect(await crash()).toContain("printed after your last edit");
});

test("a line that fits match ends the wait, with its trace, and is no wake as well", async () => {
  const rig = await Rig.start();
  const { monitor, print } = await puppet(rig, { ready: "^listening", match: "Error" });
  let answer;
  void rig.awaitReady(monitor).then((result) => {
    answer = result;
  });
  await print(CRASH);
  await advanceUntil(rig, () => answer, 20);
  expect(answer.text).toMatch(/these lines fit match:\n.*\nError: Cannot find module 'pg'\n {4}at main/);
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("a look for ports that fails is tried again", async () => {
  const rig = await Rig.start();
  const port = await freePort();
  const listeners = vi.spyOn(system, "listeners").mockRejectedValue(new Error("lsof took too long"));
  onTestFinished(() => listeners.mockRestore());
  const monitor = await rig.run("sleep 300", { ready: String(port) });
  await advanceUntil(rig, () => monitor.serving.startProblem);
  expect((await rig.awaitReady(monitor)).text).toMatch(/no telling.*lsof took too long/);
  listeners.mockRestore();
  await listen(port);
  await advanceUntil(rig, () => monitor.view().ready.isReached);
  expect(rig.wake()).toContain(`ready on port ${port}`);
});

test.each([
  ["the agent", {}, "echo up; WAIT"],
  ["the user", { startedBy: "user" }, "echo up; WAIT"],
  ["a script that leaves it behind", {}, "(echo up; sleep 300) & WAIT"],
])("a ready server that was started by %s wakes the agent when it exits with 0", async (_, options, command) => {
  const rig = await Rig.start();
  const monitor = await rig.run(command.replace("WAIT", gate("go")), { ready: "up", ...options });
  await rig.awaitReady(monitor);
  rig.write("go");
  await monitor.ended;
  expect(rig.wake()).toMatch(/exit code 0[\s\S]*It had been ready/);
});

test("a ready server that the user stops wakes no one", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("echo up; sleep 300", { ready: "up" });
  await rig.awaitReady(monitor);
  await rig.user().call.stopMonitor(monitor.id);
  expect(rig.wake(MINUTE)).toBeUndefined();
});

/** A ready monitor whose port the test holds, as Docker would. */
async function readyOnPort(rig) {
  const port = await freePort();
  const controls = await puppet(rig, { ready: String(port) });
  const server = await listen(port);
  await becomesReady(rig, controls.monitor);
  await rig.awaitReady(controls.monitor);
  return { ...controls, port, server };
}

test("a port that stays closed wakes the agent once, with the errors since it last listened", async () => {
  const rig = await Rig.start();
  const { monitor, print, port, server } = await readyOnPort(rig);
  await print("Error: an old one\n");
  const { portWatch } = monitor.serving;
  await advanceUntil(rig, () => portWatch.logEndWhenOpen > 0);
  await once(server.close(), "close");
  await print(CRASH);
  const closedAt = rig.clock.now();
  const text = await advanceUntil(rig, () => rig.wake(0));
  expect(rig.clock.now() - closedAt).toBeGreaterThanOrEqual(10 * SECOND);
  expect(text).toMatch(new RegExp(`no longer listening on port ${port}[^]*Cannot find module`));
  expect(text).not.toContain("an old one");
  expect(await rig.list()).toContain("but no longer listening");

  await listen(port);
  await advanceUntil(rig, () => rig.notes.length > 0);
  expect(rig.notes[0]).toContain("It listens again.");
  expect(rig.wake()).toBeUndefined();
});

test("a port that is open again before the agent has heard of it is no news", async () => {
  const rig = await Rig.start();
  const { monitor, port, server } = await readyOnPort(rig);
  await once(server.close(), "close");
  await advanceUntil(rig, () => monitor.outbox.isPending);
  await listen(port);
  await advanceUntil(rig, () => !monitor.view().ready.hasStoppedListening);
  expect(rig.wake()).toBeUndefined();
  expect(rig.notes).toEqual([]);
});

test("a server that comes back on another port of its own still listens", async () => {
  const rig = await Rig.start();
  const command = `${serve()} & ${gate("go")}; kill $!; wait; ${serve()}`;
  const monitor = await rig.run(command, { ready: "port" });
  await becomesReady(rig, monitor);
  await rig.awaitReady(monitor);
  rig.write("go");
  await rig.until(() => portsIn(monitor.lastLines(10).join("\n")).length === 2);
  const { portWatch } = monitor.serving;
  const { looks } = portWatch;
  await advanceUntil(rig, () => portWatch.looks > looks + 6, SECOND);
  expect(rig.wake()).toBeUndefined();
});
