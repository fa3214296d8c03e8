import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { isAlive } from "../support/processes.js";
import { eventually } from "../support/signals.js";
import { CLI, gate } from "../support/world.js";

/** A session with a monitor that the agent waits for, and a loop. */
async function busySession(options) {
  const world = await newWorld();
  const pi = await world.pi(options);
  await pi.use("MonitorCreate", { command: `${gate("go")} & wait`, description: "night build", onDone: "Report" });
  await pi.use("LoopCreate", { trigger: "ping", prompt: "Pinged", recurring: true });
  const { session, monitors } = await world.list();
  const [{ pid, logPath }] = monitors;
  const isCleared = () => !isAlive(pid) && !existsSync(dirname(logPath));
  return { world, pi, pid, logPath, enginePid: session.enginePid, isCleared };
}

test("a reload keeps monitors and loops, and doubles nothing", async () => {
  const { world, pi, pid } = await busySession();
  for (let n = 0; n < 3; n++) await pi.command("/test-reload");
  expect((await world.list()).monitors[0].pid).toBe(pid);
  await pi.command("/test-emit ping");
  expect((await world.model.wake(/Pinged/)).text).toMatch(/happened once/);
  world.write("go");
  await world.model.wake(/Report/);
  expect([world.model.wakes.length, pi.events.filter(({ type }) => type === "extension_error")]).toEqual([2, []]);
});

test.each([
  ["quit", (pi) => pi.close()],
  ["/new", (pi) => pi.request("new_session")],
])("%s leaves no command and no log by the time it is done", async (_, leave) => {
  const { pi, isCleared, enginePid } = await busySession();
  await leave(pi);
  expect(isCleared()).toBe(true);
  await eventually(() => !isAlive(enginePid));
});

test("a fork has no monitors or loops, is told so, and reuses no id", async () => {
  const { world, pi, isCleared } = await busySession();
  await pi.request("clone");
  expect([isCleared(), await pi.use("LoopList")]).toEqual([true, "There are no loops."]);
  expect(world.model.wakes.map(({ text }) => text)).toEqual([
    expect.stringMatching(/is a fork[\s\S]*Pinged/),
    expect.stringMatching(/are gone[\s\S]*night build/),
  ]);
  const created = [
    await pi.call("MonitorCreate", { command: "true" }),
    await pi.call("LoopCreate", { trigger: "5h", prompt: "x" }),
  ];
  expect(created.map(({ details }) => details)).toMatchObject([{ monitorId: "2" }, { loopId: "2" }]);
});

test.each(["SIGKILL", "SIGHUP"])(
  "after %s of Pi nothing is left, and a resume brings the loops and the news, once",
  async (signal) => {
    const { world, pi, isCleared } = await busySession();
    pi.child.kill(signal);
    await eventually(isCleared);
    await (await world.pi({ args: ["-c"] })).close();
    await world.pi({ args: ["-c"] });
    expect(world.model.wakes).toEqual([]);
    await world.verb("emit", "ping");
    await world.model.wake(/Pinged/);
    expect(world.model.wakesWith(/are gone[\s\S]*night build/)).toHaveLength(1);
  },
);

test("a closed terminal leaves nothing", async () => {
  const world = await newWorld();
  const terminal = await world.piInTerminal();
  await world.verb("run", "sleep 300");
  const [{ pid, logPath }] = (await world.list()).monitors;
  terminal.child.destroy();
  expect(await eventually(() => !isAlive(pid) && !existsSync(logPath))).toBe(true);
});

test("when the engine is killed, its commands are reaped, the agent is told, and ids and loops go on", async () => {
  const { world, pi, pid, enginePid } = await busySession();
  await pi.command("/test-reload");
  process.kill(enginePid, "SIGKILL");
  await world.model.wake(/#1 \(night build\): stopped as its engine was killed/);
  expect([isAlive(pid), await world.verb("run", "true")]).toEqual([false, "2"]);
  await pi.command("/test-emit ping");
  await world.model.wake(/Pinged/);
});

test("what is left when both are killed is cleared by the next Pi", async () => {
  const { world, pi, pid, enginePid, isCleared } = await busySession();
  for (const signal of ["SIGSTOP", "SIGKILL"]) for (const each of [enginePid, pi.pid]) process.kill(each, signal);
  await pi.exited;
  expect(isAlive(pid)).toBe(true);
  await world.pi();
  await eventually(isCleared);
  await eventually(() => readdirSync(join(world.home, ".pi/monitors/open")).length === 1);
});

test("garbage on the sockets and a stopped viewer harm no one", async () => {
  const { world, logPath, enginePid } = await busySession();
  const viewer = world.terminal(CLI);
  await viewer.shows(/night build/);
  viewer.child.kill("SIGSTOP");
  const garbage = [
    "\xff\0\n",
    "null\n",
    "[]\n",
    '{"t":"q","m":"constructor","a":7,"i":"1"}\n',
    '{"t":"q","m":"startMonitor","a":[null]}\n',
    "x".repeat(5e6),
  ];
  for (const [name, text] of ["engine", "bell"].flatMap((each) => garbage.map((sample) => [each, sample]))) {
    const socket = connect(join(dirname(logPath), name)).resume();
    await Promise.allSettled([once(socket.end(text), "close")]);
  }
  await world.verb("run", "--on-done", "Unharmed", "seq 3000000");
  await world.model.wake(/Unharmed/);
  viewer.child.kill("SIGCONT");
  await viewer.shows(/completed +#2/);
  expect((await world.list()).session.enginePid).toBe(enginePid);
});

test("all is private whatever the umask, and a planted folder is never used or emptied", async () => {
  const umask = process.umask(0);
  const { world, logPath } = await busySession().finally(() => process.umask(umask));
  const paths = [logPath, dirname(logPath), join(world.home, ".pi/monitors/open"), join(world.home, ".pi/loops")];
  expect(paths.map((path) => statSync(path).mode & 0o077)).toEqual([0, 0, 0, 0]);
  const precious = world.write("precious/file");
  const planted = join(world.tmp, "pi-monitors-planted");
  symlinkSync(dirname(precious), planted);
  const record = world.write(
    join(world.home, ".pi/monitors/open/pi-monitors-planted.json"),
    JSON.stringify({ id: "x", project: world.cwd, door: join(planted, "bell"), folder: planted, openedAt: 0 }),
  );
  utimesSync(record, 0, 0);
  await world.pi();
  await eventually(() => !existsSync(record));
  expect(existsSync(precious)).toBe(true);
});

test("a temporary folder too deep for a socket, and one that is cleaned out, both work", async () => {
  const world = await newWorld();
  const deep = join(world.tmp, "d".repeat(120));
  mkdirSync(deep);
  const pi = await world.pi({ env: { TMPDIR: deep } });
  await world.verb("run", "--on-done", "Deep", "true");
  await world.model.wake(/Deep/);
  await pi.close();
  const other = await world.pi();
  for (const when of ["before the engine", "under the engine"]) {
    await other.use("bash", { command: 'rm -r "$TMPDIR"/pi-monitors-*' });
    await other.use("MonitorCreate", { command: "echo fine", onDone: when });
    expect((await world.model.wake(new RegExp(when))).text).toMatch(/completed[\s\S]*\nfine\n/);
  }
  await eventually(async () => (await world.cli("list")).code === 0);
});

test("with no usable temporary folder, Pi works on, and the tools say why they do not", async () => {
  const world = await newWorld();
  const pi = await world.pi({ env: { TMPDIR: world.write("a file") } });
  await pi.use("bash", { command: "true" });
  expect((await pi.call("MonitorCreate", { command: "true" })).text).toMatch(/could not start.*TMPDIR/);
  expect(pi.events.filter(({ type }) => type === "extension_error")).toEqual([]);
});
