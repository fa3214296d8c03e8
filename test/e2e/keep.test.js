import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { isAlive } from "../support/processes.js";
import { KEPT_SERVER, SERVER } from "../support/server.js";
import { eventually } from "../support/signals.js";
import { CLI, gate } from "../support/world.js";

test("a tool turns keep on and off while the monitor runs, and says so", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command: "sleep 301" });
  expect(await pi.use("monitor", { command: "sleep 302", description: "watcher", keep: true })).toMatch(/is kept/);
  expect(await pi.use("MonitorUpdate", { monitorId: 1, keep: true })).toMatch(/is kept/);
  expect(await pi.use("MonitorUpdate", { monitorId: 2, keep: false })).toMatch(/no longer kept/);
  const { monitors } = await world.list();
  await pi.close();
  expect(monitors.map(({ pid }) => isAlive(pid))).toEqual([true, false]);
  expect(await world.list()).toMatchObject({ session: { id: null }, monitors: [{ id: "1", keep: true }] });

  const next = await world.pi();
  expect(await next.use("MonitorUpdate", { monitorId: 1, keep: false })).toMatch(/no longer kept/);
  expect(await next.use("MonitorList")).toMatch(/sleep 301/);
  next.child.kill("SIGKILL");
  await eventually(() => !isAlive(monitors[0].pid));
  await eventually(() => world.find("{tmp/*/*.log,home/.pi/monitors/projects/*/kept/*}").length === 0);
});

test("K keeps a monitor, quitting says what runs on, and the next footer shows it", async () => {
  const world = await newWorld();
  const terminal = await world.piInTerminal();
  await world.verb("run", "--description", "api", "sleep 301");
  await terminal.enter("/monitors");
  await terminal.shows(/K keep/);
  for (const hint of [/K unkeep/, /K keep/, /K unkeep/]) {
    terminal.press("K");
    await terminal.shows(hint);
  }
  terminal.press("q");
  await terminal.shows(/1 monitor \(1 kept\)/);
  await terminal.hides(/K unkeep/);
  await world.verb("run", "--description", "build", "sleep 302");
  await terminal.enter("/quit");
  await terminal.shows(/^pi-monitors: Stopped #2 build\. Still running: #1 api\./m);
  await terminal.exited;
  await (await world.piInTerminal()).shows(/1 monitor \(1 kept\)/);
});

test("a kept auto-start entry outlives a closed terminal, and is not started twice", async () => {
  const world = await newWorld();
  world.write(".pi/monitors.json", JSON.stringify({ autoStart: [{ command: "sleep 300", keep: true }] }));
  expect(await world.verb("trust")).toMatch(/keep|kept/);
  const terminal = await world.piInTerminal();
  await terminal.shows(/1 monitor \(1 kept\)/);
  const { pid } = await world.monitor(1);
  terminal.child.destroy();
  await eventually(async () => (await world.list()).session.id === null);
  const next = await world.pi();
  await next.showsInFooter(/1 monitor \(1 kept\)/);
  await next.notes();
  expect((await world.list()).monitors).toMatchObject([{ id: "1", status: "running", pid }]);
});

test("with no Pi, every verb works on a running monitor and on a finished one", async () => {
  const world = await newWorld();
  expect(await world.verb("run", "--keep", "--terminal", 'read -r line; echo "got $line"; exit 7')).toBe("1");
  expect(await world.verb("list")).toMatch(/^monitor 1 .*running.*kept/);
  const { enginePid } = (await world.list()).session;
  const following = world.cli("logs", "1", "-f");
  await world.verb("input", "1", "hello");
  expect((await following).stdout).toBe("hello\ngot hello\n");
  await eventually(() => !isAlive(enginePid));

  expect(await world.list()).toMatchObject({ session: { id: null, enginePid: null }, monitors: [{ exitCode: 7 }] });
  expect(await world.verb("logs", "1", "-n", "1")).toBe("got hello");
  expect((await world.cli("wait", "1")).code).toBe(7);
  await world.verb("stop", "1");
  expect(await world.cli("input", "1", "x")).toMatchObject({ code: 1, stderr: expect.stringMatching(/#1/) });
  expect(await world.cli("logs", "9")).toMatchObject({ code: 1, stderr: expect.stringMatching(/no kept monitor #9/) });
  expect(await world.cli("run", "true")).toMatchObject({ code: 1, stderr: expect.stringMatching(/--keep/) });
  await world.verb("restart", "1");
  const { pid } = await world.monitor(1);
  expect(isAlive(pid)).toBe(true);
  await world.verb("stop", "1");
  expect([isAlive(pid), (await world.cli("wait", "1")).code]).toEqual([false, 143]);
  expect(await world.verb("logs", "1")).toMatch(/got hello/);
});

test("with no Pi, the dashboard shows, stops, restarts and dismisses a kept monitor", async () => {
  const world = await newWorld();
  await world.verb("run", "--keep", "--description", "api", "echo ser''ving; sleep 300");
  const viewer = world.terminal(CLI);
  await viewer.shows(/running +#1 +api[\s\S]*serving/);
  const { enginePid } = (await world.list()).session;
  viewer.press("s", "s");
  await viewer.shows(/stopped +#1/);
  await eventually(() => !isAlive(enginePid));
  await viewer.shows(/serving/);
  viewer.press("R", "R");
  await viewer.shows(/running +#1/);
  await world.verb("stop", "1");
  await viewer.shows(/stopped +#1/);
  viewer.press("d", "d");
  await viewer.hides(/#1 +api/);
  await eventually(() => world.find("{tmp/pi-monitors-*,home/.pi/monitors/projects/*/kept/*}").length === 0);
});

test("with no Pi a watcher restarts, and its lines reach the next session as a note", async () => {
  const world = await newWorld();
  const command = `if [ -e ran ]; then echo second; sleep 300; else touch ran; ${gate("go")}; echo first; exit 1; fi`;
  await world.verb("run", "--keep", "--watch", command);
  world.write("go");
  await eventually(async () => /second/.test(await world.verb("logs", "1")));
  const pi = await world.pi();
  await pi.showsInFooter(/1 kept/);
  expect(await pi.notes()).toMatch(/meanwhile[\s\S]*\nfirst\n[\s\S]*second\n/);
  expect(world.model.requests).toHaveLength(1);
});

test("the agent gets a note, and no turn, for each thing that the user does", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await world.verb("run", "sleep 300");
  expect(await pi.notes()).toMatch(/The user started it[\s\S]*sleep 300/);
  await world.verb("restart", "1");
  expect(await pi.notes()).toMatch(/The user restarted it/);
  await world.verb("stop", "1");
  expect(await pi.notes()).toContain(`Command, in ${world.cwd}: sleep 300`);
  expect(world.model.requests).toHaveLength(3);
  await pi.use("MonitorCreate", { ...KEPT_SERVER, onDone: "Report" });
  await world.verb("stop", "2");
  expect((await world.model.wake(/dev server/)).text).toMatch(/stopped by the user/);
});

test("when the engine dies too often, the agent and the user are told, and a tool brings it back", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("LoopCreate", { trigger: "ping", prompt: "Pinged" });
  for (let deaths = 0; deaths < 6; deaths++) {
    await pi.use("LoopList");
    await world.killEngines();
  }
  await pi.notification(/keeps dying/);
  expect(await pi.notes()).toMatch(/keeps dying[\s\S]*Do not wait/);
  await pi.use("MonitorCreate", SERVER);
  await pi.command("/test-emit ping");
  await world.model.wake(/Pinged/);
});
