import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { portsIn, serve } from "../support/ports.js";
import { isAlive, lacks } from "../support/processes.js";
import { eventually } from "../support/signals.js";

/** A world with Node and BusyBox's programs on its PATH and nothing else, whose Pi uses BusyBox's shell. */
async function slimWorld() {
  const world = await newWorld();
  const bin = join(world.root, "bin");
  mkdirSync(bin);
  execFileSync("busybox", ["--install", "-s", bin]);
  rmSync(join(bin, "ps"));
  symlinkSync(process.execPath, join(bin, "node"));
  world.env.PATH = bin;
  world.settings({ shellPath: join(bin, "sh") });
  return world;
}

describe.skipIf(lacks("busybox"))("with only BusyBox", () => {
  test("a server's port is found, and a stop ends its children", async () => {
    const world = await slimWorld();
    const pi = await world.pi();
    await pi.use("MonitorCreate", { command: `setsid sleep 300 & echo child $!; ${serve()}` });
    const log = await eventually(async () => (await world.verb("logs", "1")).match(/child (\d+)\n.+/s));
    expect(await pi.use("MonitorList", {})).toContain(`port ${portsIn(log[0])[0]}`);
    await pi.use("MonitorStop", { monitorId: "1" });
    expect(isAlive(Number(log[1]))).toBe(false);
  });

  test("a line and a failure wake the agent", async () => {
    const world = await slimWorld();
    const pi = await world.pi();
    await pi.use("monitor", { command: "echo one | sed s/one/two/; sleep 300", description: "lines" });
    await world.model.wake(/\ntwo\n/);
    await pi.use("MonitorCreate", { command: "ls /no/such/folder" });
    await world.model.wake(/exit code 1[\s\S]*No such file/);
  });

  test("a terminal takes an answer, and Ctrl+C", async () => {
    const world = await slimWorld();
    await world.verb("run", "--terminal", "--keep", "--", 'read -p "Name? " name; echo "hello $name"; sleep 300');
    await eventually(async () => (await world.verb("logs", "1")).includes("Name?"));
    const pi = await world.pi();
    expect(await pi.use("MonitorInput", { monitorId: "1", text: "Ada" })).toContain("hello Ada");
    await pi.use("MonitorInput", { monitorId: "1", keys: "C-c" });
    await eventually(async () => (await world.monitor(1)).status !== "running");
  });
});
