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
  ["localhost:3000", "http://localhost:3000/"],
  ["0.0.0.0:3000/health", "http://0.0.0.0:3000/health"],
  ["[::1]:3000", "http://[::1]:3000/"],
  ["http://localhost:3000/$metadata", "http://localhost:3000/$metadata"],
  ["http://localhost:3000/health?check=db|cache", "http://localhost:3000/health?check=db|cache"],
  ["http://localhost:3000/api?ids[]=1", "http://localhost:3000/api?ids[]=1"],
  ["http://localhost:3000|Listening", undefined],
  ["http://.+:3000/", undefined],
  ["http://localhost:3000/.*", undefined],
  ["http://localhost:3000/$", undefined],
  ["localhost:3000|Listening", undefined],
  ["example.com:3000", undefined],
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

test("a host and port with no scheme are ready once they answer", async () => {
  const rig = await Rig.start();
  const endpoint = await healthEndpoint();
  endpoint.status = 200;
  const { host, port } = new URL(endpoint.url);
  const monitor = await rig.run("sleep 300", { ready: host });
  expect((await rig.awaitReady(monitor)).text).toContain(`ready on port ${port}`);
});

test("a host and port with no scheme are also ready once a line holds them", async () => {
  const rig = await Rig.start();
  const { host } = new URL((await healthEndpoint()).url);
  const monitor = await rig.run(`echo Local: http://${host}/; sleep 300`, { ready: host });
  expect((await rig.awaitReady(monitor)).text).toContain("It is ready");
});

test("a faulty pattern for ready is refused under that name", async () => {
  const rig = await Rig.start();
  await expect(rig.start({ command: "true", ready: "ids[]" })).rejects.toThrow(/^ready "ids\[\]"/);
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
  expect(fenced(text)).toEqual([CRASH.trimEnd()]);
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

/** A monitor that the agent waits for, and a function that makes it crash and returns the wake for that. */
async function crashing(rig, options) {
  const controls = await puppet(rig, { ready: "^listening", ...options });
  await rig.awaitReady(controls.monitor, 0);
  const crash = async () => {
    await controls.print(CRASH);
    return rig.wake(MINUTE);
  };
  return { ...controls, crash };
}

test("after the call has returned, the same crash wakes the agent again, and is marked", async () => {
  const rig = await Rig.start();
  const { crash } = await crashing(rig);
  expect(await crash()).toMatch(/not ready, and silent after an error[\s\S]*Cannot find module/);
  expect(await crash()).toContain("You last saw the same 1m ago.\n");
  await rig.call.fileEdited();
  expect(await crash()).toContain("printed after your last edit");
});

test("a crash loop wakes the agent three times, and again only after a tool call", async () => {
  const rig = await Rig.start();
  const { crash } = await crashing(rig);
  await crash();
  await crash();
  expect(await crash()).toContain("will not wake you again");
  expect(await crash()).toBeUndefined();
  await rig.call.toolCalled();
  expect(await crash()).toContain("Cannot find module");
});

test("a crash that has woken the agent as a match does not wake it again after the silence", async () => {
  const rig = await Rig.start();
  const { print } = await crashing(rig, { match: "Error" });
  await print(CRASH);
  expect(rig.wake(SECOND)).toContain("Cannot find module");
  await print("still waiting\n");
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("a crash that the agent has not heard of is told only while the command is silent", async () => {
  const rig = await Rig.start();
  const { print } = await crashing(rig);
  await print(CRASH);
  rig.clock.advance(6 * SECOND);
  await print("restarting\n");
  expect(rig.wake(SECOND)).toBeUndefined();
  expect(rig.wake(MINUTE)).toContain("Cannot find module");
});

test("the wake for readiness leaves out the crash that the agent has seen", async () => {
  const rig = await Rig.start();
  const { crash, print } = await crashing(rig);
  await crash();
  await print("restarting\nlistening\n");
  expect(fenced(rig.wake())).toEqual(["restarting\nlistening"]);
});

test.each([
  ["the tool", (rig, monitor) => rig.awaitReady(monitor)],
  ["a script", (rig, monitor) => rig.call.awaitStart(monitor.id)],
])("an unfinished line that fits match ends the wait of %s", async (_, wait) => {
  const rig = await Rig.start();
  const { monitor, print } = await puppet(rig, { ready: "^listening", match: "in use" });
  await print("Port 3000 is in use. Use another? ");
  const beganAt = rig.clock.now();
  let answer;
  void wait(rig, monitor).then((result) => {
    answer = result;
  });
  await eventually(() => {
    // The clock stops short of the wait's limit, which would end it too.
    if (rig.clock.now() - beganAt < 30 * SECOND) rig.clock.advance(100);
    return answer;
  });
  expect(answer.monitor.headline.text).toContain("is in use");
});

test("a match that is older than the last lines is shown beside them", async () => {
  const rig = await Rig.start();
  const { monitor, print } = await puppet(rig, { ready: "^listening", match: "in use" });
  await print(`Port 3000 is in use\n${Array.from({ length: 50 }, (_, step) => `step ${step}\n`).join("")}`);
  expect(fenced((await rig.awaitReady(monitor, 0)).text)[0]).toBe("Port 3000 is in use");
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
  expect(answer.text).toContain("The wait has ended, as a line fits match.");
  expect(fenced(answer.text)).toEqual([CRASH.trimEnd()]);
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

test("a server that has stayed ready is not said to have lacked input", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`echo up; ${gate("go")}`, { ready: "up" });
  await rig.awaitReady(monitor);
  rig.clock.advance(2 * SECOND);
  rig.write("go");
  await monitor.ended;
  expect(rig.wake()).not.toContain("no input");
});

test("the next engine knows that a server had been ready", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`echo up; ${gate("go")}`, { ready: "up" });
  await rig.awaitReady(monitor);
  rig.write("go");
  await monitor.ended;
  expect((await rig.successor()).wake()).toContain("It had been ready");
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
  await advanceUntil(rig, () => portWatch.services[0].logEndWhenOpen > 0);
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

test.each([
  ["comes back on another port of its own", () => [serve(), serve()]],
  ["moves to another fixed port", () => [serveFrom(22_200), serveFrom(22_300)]],
])("a server that %s still listens", async (_, servers) => {
  const [first, second] = servers();
  const rig = await Rig.start();
  const command = `${first} & ${gate("go")}; kill $!; wait; ${second}`;
  const monitor = await rig.run(command, { ready: "port" });
  await becomesReady(rig, monitor);
  await rig.awaitReady(monitor);
  rig.write("go");
  await rig.until(() => portsIn(monitor.lastLines(10).join("\n")).length === 2);
  await watchPorts(rig, monitor);
  expect(rig.wake()).toBeUndefined();
});

/** Lets the port watch look for longer than a port may stay closed. */
function watchPorts(rig, { serving: { portWatch } }) {
  const { looks } = portWatch;
  return advanceUntil(rig, () => portWatch.looks > looks + 6, SECOND);
}

test("a server that crashes again while its port is closed wakes the agent again", async () => {
  const rig = await Rig.start();
  const { print, server } = await readyOnPort(rig);
  await once(server.close(), "close");
  await print(CRASH);
  await advanceUntil(rig, () => rig.wake(0));
  await print(CRASH);
  expect(rig.wake(MINUTE)).toMatch(/still not listening[\s\S]*You last saw the same/);
});

test("a port that is open again after its wake has failed to arrive is no news", async () => {
  const rig = await Rig.start();
  const { monitor, port, server } = await readyOnPort(rig);
  await once(server.close(), "close");
  await advanceUntil(rig, () => monitor.outbox.isPending);
  monitor.outbox.draft();
  await listen(port);
  await advanceUntil(rig, () => !monitor.view().ready.hasStoppedListening);
  expect(rig.notes).toEqual([]);
});

/** Shell text for a server on the first free port from `first` on, which lies below the ephemeral range. */
const serveFrom = (first) => `'${process.execPath}' -e 'let port = ${first};
  const s = net.createServer().on("error", () => s.listen(++port, "127.0.0.1"));
  s.listen(port, "127.0.0.1", () => console.log("port " + port))'`;

test("a command with two ports wakes the agent when it loses the one that it opened later", async () => {
  const rig = await Rig.start();
  const api = `${gate("api")}; ${serveFrom(22_100)} & ${gate("crash")}; kill $!`;
  const monitor = await rig.run(`${serveFrom(22_000)} & ${api}; sleep 300`, { ready: "port" });
  await becomesReady(rig, monitor);
  await rig.awaitReady(monitor);
  rig.write("api");
  const printedPorts = () => portsIn(monitor.lastLines(10).join("\n"));
  await rig.until(() => printedPorts().length === 2);
  await watchPorts(rig, monitor);
  rig.write("crash");
  expect(await advanceUntil(rig, () => rig.wake(0))).toContain(`no longer listening on port ${printedPorts()[1]}\n`);
});

test("a URL whose port the system does not list is not said to have stopped listening", async () => {
  const rig = await Rig.start();
  const listeners = vi.spyOn(system, "listeners").mockResolvedValue([]);
  onTestFinished(() => listeners.mockRestore());
  const endpoint = await healthEndpoint();
  endpoint.status = 200;
  const monitor = await rig.run("sleep 300", { ready: endpoint.url });
  await rig.awaitReady(monitor);
  await advanceUntil(rig, () => monitor.serving.portWatch.looks >= 4, 5 * SECOND);
  expect(monitor.view().ready.hasStoppedListening).toBe(false);
});
