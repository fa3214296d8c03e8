import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { copyPackage, edit } from "../support/package-copy.js";
import { isAlive } from "../support/processes.js";
import { KEPT_SERVER, SERVER } from "../support/server.js";
import { eventually } from "../support/signals.js";
import { gate } from "../support/world.js";

const UNSHARE = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"];
const canUnshare = spawnSync(UNSHARE[0], [...UNSHARE.slice(1), "true"]).status === 0;
const KEPT_FILES = "home/.pi/monitors/projects/*/kept/*/kept.json";

async function withKeptServer(options) {
  const world = await newWorld();
  const pi = await world.pi(options);
  await pi.use("MonitorCreate", KEPT_SERVER);
  const { session, monitors } = await world.list();
  return { world, pi, pid: monitors[0].pid, enginePid: session.enginePid };
}

async function killTogether(pi, enginePid) {
  for (const signal of ["SIGSTOP", "SIGKILL"]) for (const pid of [enginePid, pi.pid]) process.kill(pid, signal);
  await pi.exited;
}

test("after a killed engine, a kept monitor's waiting lines come once, even from a torn journal", async () => {
  const { world, pi, pid, enginePid } = await withKeptServer();
  await pi.command("/monitors mute");
  world.append("app.log", "ERROR waiting\n");
  await pi.showsInFooter(/1 wake held/);
  appendFileSync(world.find("tmp/*/journal")[0], '\0\0\nnull\n{"version":1,"set":{"monitor:1":{"vi');
  process.kill(enginePid, "SIGKILL");
  await eventually(() => !isAlive(pid));
  await pi.command("/monitors unmute");
  await world.model.wake(/ERROR waiting/);
  await pi.notes();
  expect(world.model.wakesWith(/ERROR waiting/)).toHaveLength(1);
  expect(world.model.wakesWith(/Command, in .*tail -n/)).toHaveLength(1);
});

test("when Pi and its engine are both killed, nothing claims that the kept monitor runs", async () => {
  const { world, pi, pid, enginePid } = await withKeptServer();
  await killTogether(pi, enginePid);
  expect([(await world.monitor(1)).status, isAlive(pid)]).toEqual(["stopped", false]);
  await world.pi({ args: ["-c"] });
  expect((await world.model.wake(/dev server/)).text).toMatch(/engine was killed[\s\S]*tail -n/);
});

test("after a reboot, a finished kept monitor is readable, and one that ran is told as gone", async () => {
  const world = await newWorld();
  await world.verb("run", "--keep", "echo result");
  await eventually(() => world.find("tmp/pi-monitors-*").length === 0);
  const pi = await world.pi();
  await pi.use("MonitorCreate", KEPT_SERVER);
  world.append("app.log", "ERROR before\n");
  await world.model.wake(/ERROR before/);
  // Output reaches the kept file only with the next heartbeat.
  const kept = () => world.find(KEPT_FILES).flatMap((path) => JSON.parse(readFileSync(path, "utf8")).monitors);
  await eventually(() => kept().some(({ view }) => view.id === "2" && view.log.end > 0), 20_000);
  await killTogether(pi, (await world.list()).session.enginePid);
  await world.killEngines();
  for (const path of world.find("tmp/*")) rmSync(path, { recursive: true });

  const next = await world.pi();
  expect(await next.notes()).toMatch(/dev server[\s\S]*tail -n/);
  expect((await world.list()).monitors.map(({ status }) => status)).toEqual(["completed", "stopped"]);
  expect(await world.verb("logs", "1")).toBe("result");
  expect((await world.cli("logs", "2")).stderr).toMatch(/temporary folder was emptied/);
  expect((await next.call("MonitorCreate", KEPT_SERVER)).details.monitorId).toBe("3");
});

test.each([
  ["torn", (text) => text.slice(0, 100)],
  ["of the wrong shape", (text) => JSON.stringify({ ...JSON.parse(text), monitors: [{}, null], otherIds: 7 })],
])("a kept file that is %s stops nothing from working, and its engine writes it again", async (_, damage) => {
  const world = await newWorld();
  await world.verb("run", "--keep", "sleep 300");
  const [path] = world.find(KEPT_FILES);
  writeFileSync(path, damage(readFileSync(path, "utf8")));
  const pi = await world.pi();
  await pi.use("MonitorList");
  await pi.showsInFooter(/1 kept/);
  expect(pi.notifications).toEqual([]);
});

test("with a home folder that cannot be written, keep is refused, and a reload loses nothing", async () => {
  const world = await newWorld();
  world.write(join(world.home, ".pi/monitors"));
  const pi = await world.pi();
  expect(await pi.call("MonitorCreate", KEPT_SERVER)).toMatchObject({
    isError: true,
    text: expect.stringMatching(/home folder/),
  });
  await pi.use("MonitorCreate", { command: gate("go"), onDone: "Report" });
  await pi.command("/test-reload");
  world.write("go");
  expect((await world.model.wake(/Report/)).text).toMatch(/completed/);
  expect(world.model.wakes).toHaveLength(1);
});

test.skipIf(!canUnshare).each(["tmp", "tmp-other"])(
  "a Pi in another pid namespace, with %s as its temporary folder, harms nothing",
  async (name) => {
    const { world, pi, pid } = await withKeptServer();
    await pi.use("MonitorCreate", { command: `echo early; ${gate("go")}`, onDone: "Report" });
    const env = { TMPDIR: join(world.root, name) };
    mkdirSync(env.TMPDIR, { recursive: true });
    const boxed = await world.pi({ wrapper: UNSHARE, env });
    expect(await boxed.use("MonitorList")).toMatch(/dev server.*running/);
    await boxed.use("MonitorCreate", { command: "sleep 300", keep: true });
    await boxed.close();
    await eventually(async () => (await world.monitor(3)).status === "stopped");
    expect(isAlive(pid)).toBe(true);
    world.write("go");
    expect((await world.model.wake(/Report/)).text).toMatch(/completed[\s\S]*\nearly\n/);
  },
);

test("a later release lists, reads and stops what an earlier one keeps, and a reload says what it stopped", async () => {
  const world = await newWorld();
  const copy = copyPackage(world);
  const pi = await world.pi({ packages: copy.packages });
  await pi.use("MonitorCreate", { command: "echo serving; sleep 300", description: "api", keep: true });
  await pi.use("MonitorCreate", SERVER);
  await pi.use("LoopCreate", { trigger: "ping", prompt: "Pinged", recurring: true });
  const [kept, plain] = (await world.list()).monitors;
  edit(join(copy.root, "src/protocol/calls.ts"), "PROTOCOL = ", "PROTOCOL = 1 + ");
  expect(await copy.cli(["logs", "1"])).toMatchObject({ code: 0, stdout: "serving\n" });
  expect((await copy.cli(["list"])).stdout).toMatch(/^monitor 1 +api .*running/);

  await pi.command("/test-reload");
  await pi.notification(/upgrade.*stopped 1 monitor/);
  const notes = await pi.notes();
  expect(notes).toMatch(/dev server.*tail -n/);
  expect(notes).not.toMatch(/another session/);
  await eventually(() => !isAlive(plain.pid));
  await pi.command("/test-emit ping");
  await world.model.wake(/Pinged/);
  expect(await pi.use("MonitorOutput", { monitorId: 1 })).toMatch(/running[\s\S]*serving/);
  await pi.close();
  expect((await copy.cli(["list"])).stdout).toMatch(/^monitor 1 +api .*running/);
  expect([(await copy.cli(["stop", "1"])).code, isAlive(kept.pid)]).toEqual([0, false]);
  expect((await copy.cli(["logs", "1"])).stdout).toBe("serving\n");
  expect(world.model.wakesWith(/Pinged/)).toHaveLength(1);
});
