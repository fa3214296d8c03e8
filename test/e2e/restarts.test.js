import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { freePort, serve } from "../support/ports.js";
import { eventually } from "../support/signals.js";
import { CLI, gate } from "../support/world.js";

const enginesHaveLeft = (world) => eventually(() => world.find("tmp/pi-monitors-*").length === 0);
const runningIds = async (world) =>
  (await world.list()).monitors.filter(({ status }) => status === "running").map(({ id }) => id);

/** The agent's kept server has crashed while Pi was closed. The resumed Pi has had the wake, and the engine has left. */
async function resumedAfterCrash(options) {
  const world = await newWorld();
  const first = await world.pi({ env: { DATABASE_URL: "first" } });
  const command = `echo up; ${gate("crash")}; exit 3`;
  await first.use("MonitorCreate", { command, description: "api", keep: true, ready: "^up" });
  await first.close();
  world.write("crash");
  await enginesHaveLeft(world);
  rmSync(join(world.cwd, "crash"));
  const pi = await world.pi({ args: ["-c"], ...options });
  await world.model.wake(/exit code 3/);
  await eventually(() => world.find("tmp/pi-monitors-*").length === 1);
  return { world, pi };
}

/** The kept monitor #1 has been stopped, and the kept #2 serves in its place. */
async function withKeptTwin() {
  const world = await newWorld();
  const port = await freePort();
  const start = () => world.verb("run", "--keep", "--ready", String(port), serve(port));
  await world.verb("stop", await start());
  await start();
  return world;
}

test("the agent restarts its kept server that ended while Pi was closed, and is woken by it again", async () => {
  const { world, pi } = await resumedAfterCrash();
  const text = await pi.use("MonitorUpdate", { monitorId: "api", restart: true });
  expect(text).toContain("Monitor #1 restarted");
  expect(text).toContain("It is ready");
  expect(text).toContain("has that of this session. These variables are now missing: DATABASE_URL.");
  const wakes = world.model.wakes.length;
  world.write("crash");
  await eventually(() => world.model.wakes.length > wakes);
  expect(world.model.wakes.at(-1).text).toContain("exit code 3");
});

test("a guard can refuse the restart of a kept monitor that no session has", async () => {
  const extension = `export default (pi) => pi.on("tool_call", ({ toolName }) =>
    toolName === "bash" ? { block: true, reason: "No servers today" } : undefined);`;
  const { world, pi } = await resumedAfterCrash({ extension });
  expect((await pi.call("MonitorUpdate", { monitorId: "api", restart: true })).text).toContain("No servers today");
  expect(await runningIds(world)).toEqual([]);
});

test("the refusal to restart another open session's monitor names a remedy", async () => {
  const world = await newWorld();
  await (await world.pi()).use("MonitorCreate", { command: "sleep 300", keep: true });
  const { text } = await (await world.pi()).call("MonitorUpdate", { monitorId: "1", restart: true });
  expect(text).toMatch(/not this session's.*Ask the user to change it, or stop it and start your own/);
});

test("the command line's restart of a finished kept job names the kept monitor that runs it", async () => {
  const world = await withKeptTwin();
  const { code, stderr } = await world.cli("restart", "1");
  expect(code).toBe(0);
  expect(stderr).toMatch(/1 is not restarted. This is running already, as kept monitor 2.\n.*Monitor 2 is ready/);
  expect(await runningIds(world)).toEqual(["2"]);
});

test("the agent's restart of a finished kept job names the kept monitor that runs it", async () => {
  const world = await withKeptTwin();
  const text = await (await world.pi()).use("MonitorUpdate", { monitorId: "1", restart: true });
  expect(text).toMatch(/^Monitor #2 .* is identical, kept and running, so nothing new was started/);
  expect(await runningIds(world)).toEqual(["2"]);
});

test("two finished runs of a kept job that are restarted at the same moment make one", async () => {
  const world = await newWorld();
  for (const _ of ["1", "2"]) {
    await world.verb("stop", await world.verb("run", "--keep", "sleep 300"));
    await enginesHaveLeft(world);
  }
  await Promise.all([world.verb("restart", "1"), world.verb("restart", "2")]);
  expect(await runningIds(world)).toHaveLength(1);
});

test("a restart beside a twin that is not kept goes ahead, and names the twin", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await world.verb("stop", await world.verb("run", "sleep 300"));
  await world.verb("run", "sleep 300");
  expect((await world.cli("restart", "1")).stderr).toContain("also still running as monitor 2");
  await world.verb("stop", "1");
  expect(await pi.use("MonitorUpdate", { monitorId: "1", restart: true })).toContain("also still running as monitor 2");
  expect(await runningIds(world)).toEqual(["1", "2"]);
});

test("a restart does not miss the variables that Pi has set, or that we have", async () => {
  const world = await newWorld();
  const pi = await world.pi({ env: { DATABASE_URL: "first" } });
  await pi.use("MonitorCreate", { command: `${CLI.join(" ")} run --keep true`, match: "x", keep: true });
  await world.verb("wait", "1");
  await pi.close();
  await enginesHaveLeft(world);
  for (const id of ["2", "1"]) {
    const { stderr } = await world.run([...CLI, "restart", id], { env: { PI_OFFLINE: undefined } });
    expect(stderr).toContain("now missing: DATABASE_URL.");
  }
});

test("the dashboard says which environment a restart has used, in full", async () => {
  const world = await newWorld();
  await world.run([...CLI, "run", "--keep", "sleep 300"], { env: { DATABASE_URL: "first" } });
  const dashboard = world.terminal(CLI);
  await dashboard.shows(/running +#1/);
  dashboard.press("R", "R");
  await dashboard.shows(/the environment that it was first started with/);
  await world.verb("stop", "1");
  await enginesHaveLeft(world);
  await dashboard.shows(/stopped +#1/);
  dashboard.press("R", "R");
  await dashboard.shows(/Its first environment is lost[\s\S]*DATABASE_URL/);
  dashboard.press("j");
  await dashboard.hides(/DATABASE_URL/);
});

test("list says that a monitor is not ready yet, until it is", async () => {
  const world = await newWorld();
  const starting = world.verb("run", "--keep", "--ready", "^up", `${gate("go")}; echo up; sleep 300`);
  await eventually(async () => (await world.cli("list")).stdout.includes("monitor 1"));
  expect(await world.verb("list")).toContain("; not ready yet;");
  world.write("go");
  await starting;
  expect(await world.verb("list")).not.toContain("not ready");
});
