import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Client } from "../../src/client/client.ts";
import { defaultShell } from "../../src/process/default-shell.ts";
import { engineSocket } from "../../src/protocol/boot.ts";
import { writeKeptFile } from "../../src/registry/kept-file.ts";
import { newWorld } from "../support/new-world.js";
import { isAlive } from "../support/processes.js";
import { eventually } from "../support/signals.js";
import { CLI, gate } from "../support/world.js";

const KEPT_FILES = "home/.pi/monitors/projects/*/kept/*/kept.json";

const afterShell = (text) => ["sh", "-c", `${text}; exec "$@"`, "sh"];
const canRun = ([program, ...args]) => spawnSync(program, [...args, "true"]).status === 0;
const keptFiles = (world) => world.find(KEPT_FILES).map((path) => JSON.parse(readFileSync(path, "utf8")));

/** The ids of the monitors, in one list for each engine. */
function idsByEngine(world) {
  return keptFiles(world)
    .map(({ monitors }) => monitors.map(({ view }) => view.id))
    .sort();
}

async function keep(world, command, { wrapper = [], ...options } = {}) {
  const { code, stdout, stderr } = await world.run([...wrapper, ...CLI, "run", "--keep", command], options);
  if (code !== 0) throw new Error(stderr);
  return stdout.trim();
}

const firstLine = (world, id) => world.verb("wait", id, "--match", ".");

test("kept commands share an engine, and each has its own caller's environment and folder", async () => {
  const world = await newWorld();
  const sub = join(world.cwd, "sub");
  mkdirSync(sub);
  const command = 'echo "$FIRST,$BOTH,$PWD"; sleep 300';
  await keep(world, command, { env: { FIRST: "secret", BOTH: "one" } });
  await keep(world, command, { env: { BOTH: "two" }, cwd: sub });
  expect(idsByEngine(world)).toEqual([["1", "2"]]);
  expect(await firstLine(world, "1")).toBe(`secret,one,${world.cwd}`);
  expect(await firstLine(world, "2")).toBe(`,two,${sub}`);
});

test("ten commands that are kept at the same moment share an engine, and leave no other folder", async () => {
  const world = await newWorld();
  const ids = await Promise.all(Array.from({ length: 10 }, (_, n) => keep(world, `sleep 300 # ${n}`)));
  expect(new Set(ids).size).toBe(10);
  expect(keptFiles(world)).toHaveLength(1);
  expect(world.find("tmp/pi-monitors-*")).toHaveLength(1);
});

test("the dashboard's n joins the engine of run --keep", async () => {
  const world = await newWorld();
  await keep(world, "sleep 301");
  const viewer = world.terminal(CLI);
  await viewer.shows(/running +#1/);
  viewer.press("n");
  await viewer.shows(/Run and keep/);
  await viewer.enter("sleep 302");
  await viewer.shows(/running +#2/);
  expect(idsByEngine(world)).toEqual([["1", "2"]]);
});

test("an engine that a Pi has started is not joined", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command: "sleep 301", keep: true });
  await pi.close();
  await keep(world, "sleep 302");
  expect(idsByEngine(world)).toEqual([["1"], ["2"]]);
});

test("an engine that a Pi's dashboard has started for another project is not joined", async () => {
  const world = await newWorld();
  await keep(world, "sleep 301", { wrapper: ["nice"] });
  const elsewhere = join(world.root, "elsewhere");
  mkdirSync(elsewhere);
  const terminal = await world.piInTerminal({ cwd: elsewhere });
  await terminal.enter("/monitors");
  await terminal.shows(/No monitors or loops yet/);
  terminal.press("a");
  await terminal.shows(/running +#1/);
  terminal.press("g", "n");
  await terminal.shows(/Run and keep in cwd/);
  await terminal.enter("sleep 302");
  await terminal.shows(/running +#2/);
  await keep(world, "sleep 303");
  expect(idsByEngine(world)).toEqual([["1"], ["2"], ["3"]]);
});

test("an engine that a Pi has only adopted from is joined again, once that Pi has quit", async () => {
  const world = await newWorld();
  await keep(world, "sleep 301");
  const pi = await world.pi({ env: { OF_PI: "secret" } });
  await pi.showsInFooter(/1 kept/);
  await pi.close();
  await keep(world, 'echo "[$OF_PI]"; sleep 302');
  expect(idsByEngine(world)).toEqual([["1", "2"]]);
  expect(await firstLine(world, "2")).toBe("[]");
});

test("an engine that restart has brought back is joined", async () => {
  const world = await newWorld();
  await keep(world, "sleep 301");
  await world.verb("stop", "1");
  await eventually(() => world.find("tmp/pi-monitors-*").length === 0);
  await world.verb("restart", "1");
  await keep(world, "sleep 302");
  expect(idsByEngine(world)).toEqual([["1", "2"]]);
});

test.for([
  ["umask", afterShell("umask 077"), "umask"],
  ["limit", afterShell("ulimit -t 5000"), "ulimit -t"],
  ["niceness", ["nice", "-n", "7"], "ps -o nice= -p $$"],
  ["disk priority", ["ionice", "-c", "3"], "ionice"],
  ["scheduling policy", ["chrt", "--idle", "0"], "ps -o cls= -p $$"],
  ["right to gain privileges", ["setpriv", "--no-new-privs"], "grep -c 'NoNewPrivs.*1' /proc/self/status"],
  ["network", ["unshare", "--net"], "[ /proc/self/ns/net -ef /proc/$TEST_PID/ns/net ]; echo $?"],
])("a command has its own caller's %s", async ([, wrapper, probe], { skip }) => {
  skip(!canRun(wrapper));
  const world = await newWorld();
  const env = { TEST_PID: String(process.pid) };
  for (const [index, caller] of [wrapper, [], wrapper].entries()) {
    const id = await keep(world, `${probe}; sleep 300 # ${index}`, { wrapper: caller, env });
    const direct = await world.run([...caller, "sh", "-c", probe], { env });
    expect(await firstLine(world, id)).toBe(direct.stdout.trim());
  }
});

test("a command has its own caller's log cap", async () => {
  const world = await newWorld();
  await keep(world, "sleep 300", { env: { PI_MONITORS_MAX_LOG_BYTES: "10kB" } });
  await keep(world, "seq 100000");
  await world.verb("wait", "2");
  expect((await world.monitor(2)).droppedBytes).toBe(0);
});

test.each([
  ["command", { PI_MONITORS_NOTIFY: "cat >>first" }, { PI_MONITORS_NOTIFY: "cat >>second" }],
  ["variable", { PI_MONITORS_NOTIFY: "cat >>$TO", TO: "first" }, { PI_MONITORS_NOTIFY: "cat >>$TO", TO: "second" }],
])("an end is announced with its own caller's notify %s", async (_, first, second) => {
  const world = await newWorld();
  await keep(world, "sleep 300", { env: first });
  await keep(world, `${gate("go")}; exit 3`, { env: second });
  world.write("go");
  await eventually(() => world.find("cwd/{first,second}").length > 0);
  expect(existsSync(join(world.cwd, "first"))).toBe(false);
});

test("an engine that has left is not joined", async () => {
  const world = await newWorld();
  await keep(world, "true");
  await eventually(() => world.find(engineSocket("tmp/pi-monitors-*")).length === 0);
  await keep(world, "sleep 300");
  expect(idsByEngine(world)).toEqual([["1"], ["2"]]);
});

test("an engine that has been killed is not joined", async () => {
  const world = await newWorld();
  await keep(world, "sleep 301");
  await world.killEngines();
  await keep(world, "sleep 302");
  expect(idsByEngine(world)).toEqual([["1"], ["2"]]);
});

test("an engine that is stuck is neither joined nor ended", async () => {
  const world = await newWorld();
  await keep(world, "sleep 301");
  const { enginePid } = (await world.list()).session;
  process.kill(enginePid, "SIGSTOP");
  await keep(world, "sleep 302");
  await keep(world, "sleep 303");
  expect(idsByEngine(world)).toEqual([["1"], ["2", "3"]]);
  expect(isAlive(enginePid)).toBe(true);
});

test.each([
  ["this protocol and container", 1, (file) => file],
  ["another protocol", 2, (file) => ({ ...file, protocol: file.protocol + 1 })],
  ["another container", 2, (file) => ({ ...file, engine: { ...file.engine, place: "elsewhere" } })],
])("after a kept file that names %s, the number of engines is %i", async (_, engines, change) => {
  const world = await newWorld();
  await keep(world, "sleep 301");
  // The changed file goes to a second project, where the engine cannot write it again.
  const project = join(world.root, "second");
  mkdirSync(project);
  vi.stubEnv("HOME", world.home);
  onTestFinished(() => void vi.unstubAllEnvs());
  writeKeptFile(change({ ...keptFiles(world)[0], project }));
  await keep(world, "sleep 302", { cwd: project });
  expect(world.find("tmp/pi-monitors-*")).toHaveLength(engines);
});

test("the limit on running monitors holds for the shared engine, and no second one gets round it", async () => {
  const world = await newWorld();
  await keep(world, "sleep 300");
  const [{ folder }] = keptFiles(world);
  const client = await Client.connect(folder);
  for (let n = 1; n < 100; n++) {
    await client.call.startMonitor({ command: `exec sleep 300 # ${n}`, keep: true }, defaultShell());
  }
  client.close();
  await expect(keep(world, "sleep 301")).rejects.toThrow(/100 monitors are running/);
});

test("with a home folder that cannot be written, run --keep says so, and leaves nothing", async () => {
  const world = await newWorld();
  world.write(join(world.home, ".pi/monitors"));
  await expect(keep(world, "sleep 300")).rejects.toThrow(/keep needs to write to the home folder/);
  await eventually(() => world.find("tmp/pi-monitors-*").length === 0);
});

test("a refused command leaves no engine and no kept file", async () => {
  const world = await newWorld();
  expect((await world.cli("run", "--keep", "--match", "(", "true")).code).toBe(1);
  await eventually(() => world.find(`{tmp/pi-monitors-*,${KEPT_FILES}}`).length === 0);
});
