import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { freePort, serve } from "../support/ports.js";
import { isAlive } from "../support/processes.js";
import { eventually } from "../support/signals.js";
import { CLI, gate } from "../support/world.js";

const enginesHaveLeft = (world) => eventually(() => world.find("tmp/pi-monitors-*").length === 0);

test("auto-start leaves a job alone that is kept and running", async () => {
  const world = await newWorld();
  await world.verb("run", "--keep", "sleep 300");
  world.write(".pi/monitors.json", JSON.stringify({ autoStart: ["sleep 300", "sleep 301"] }));
  await world.verb("trust");
  await (await world.pi()).showsInFooter(/2 monitors/);
  await eventually(async () => (await world.list()).monitors.some(({ command }) => command === "sleep 301"));
  expect((await world.list()).monitors.map(({ command }) => command)).toEqual(["sleep 300", "sleep 301"]);
});

test("a near twin's port is refused", async () => {
  const world = await newWorld();
  const port = await freePort();
  const args = ["run", "--keep", "--ready", String(port)];
  await world.verb(...args, serve(port));
  const { code, stderr } = await world.cli(...args, "--match", "ERROR", serve(port));
  expect(code).toBe(1);
  expect(stderr).toMatch(/already taken, by Monitor #1/);
});

test("a finished job that is run again leaves the lists and the notes, though its engine had left", async () => {
  const world = await newWorld();
  const start = () => world.verb("run", "--keep", "--description", "api", "[ -e mended ] || exit 3; sleep 300");
  await world.cli("wait", await start());
  await enginesHaveLeft(world);
  expect((await world.monitor(1)).needsYou).toContain("ended while no Pi was open");
  world.write("mended");
  await start();
  expect(await world.verb("list")).toMatch(/^monitor 2 [^\n]*$/);
  expect(await world.monitor(1)).toMatchObject({ exitCode: 3, needsYou: null });
  const pi = await world.pi();
  expect((await pi.notes()).match(/Monitor #\d/g)).toEqual(["Monitor #2"]);
  expect(await pi.use("MonitorList")).not.toContain("#1");
  expect(await pi.use("MonitorOutput", { monitorId: "1" })).toContain("exit code 3");
  expect(await pi.use("MonitorOutput", { monitorId: "api" })).toContain("Monitor #2");
  expect(pi.footer).not.toMatch(/failed|needs you/);
});

test("the command line's restart waits for ready, and fails with the error of a crash under a supervisor", async () => {
  const world = await newWorld();
  const command = "if [ -e broken ]; then echo 'Error: no config'; else echo up; fi; sleep 300";
  await world.verb("run", "--keep", "--ready", "^up", command);
  expect((await world.cli("restart", "1")).stderr).toContain("Monitor 1 is ready.");
  world.write("broken");
  const { code, stderr } = await world.cli("restart", "1");
  expect(code).toBe(1);
  expect(stderr).toMatch(/is not ready, and runs on.*\nError: no config/);
});

test("a restart in a folder that is gone stops nothing", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  world.write("api/file");
  await pi.use("MonitorCreate", { command: "sleep 300", cwd: "api" });
  const { pid } = await world.monitor(1);
  renameSync(join(world.cwd, "api"), join(world.cwd, "moved"));
  const { code, stderr } = await world.cli("restart", "1");
  expect(code).toBe(1);
  expect(stderr).toMatch(/api", is gone, so nothing was stopped/);
  expect(isAlive(pid)).toBe(true);
});

test("a restart follows a link anew", async () => {
  const world = await newWorld();
  await world.pi();
  for (const release of ["one", "two"]) world.write(`${release}/name`, `release ${release}\n`);
  const current = join(world.cwd, "current");
  symlinkSync("one", current);
  await world.run([...CLI, "run", "cat name; sleep 300"], { cwd: current, env: { PWD: current } });
  await world.verb("wait", "1", "--match", "release");
  rmSync(current);
  symlinkSync("two", current);
  await world.verb("restart", "1");
  expect(await world.verb("wait", "1", "--match", "release")).toBe("release two");
});

test("a restart says which environment it has used, and names what a lost one had", async () => {
  const world = await newWorld();
  mkdirSync(join(world.cwd, ".git"));
  const command = `echo "on $DATABASE_URL."; ${gate("go")}`;
  await world.run([...CLI, "run", "--keep", command], { env: { DATABASE_URL: "the-worktree" } });
  expect((await world.cli("restart", "1")).stderr).toContain("the environment that it was first started with");
  expect(await world.verb("wait", "1", "--match", "^on")).toBe("on the-worktree.");
  world.write("go");
  await enginesHaveLeft(world);
  const { stderr } = await world.cli("restart", "1");
  expect(stderr).toContain("has that of this shell. These variables are now missing: DATABASE_URL.");
  await enginesHaveLeft(world);
  const text = await (await world.pi()).use("MonitorUpdate", { monitorId: "1", restart: true });
  expect(text).toContain("has that of this session. These variables are now missing: DATABASE_URL.");
});
