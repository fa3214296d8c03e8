import { readFileSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { isAlive } from "../support/processes.js";
import { SAVED_ONCE, serverEvents, writeSavingServer } from "../support/saving-server.js";
import { KEPT_SERVER } from "../support/server.js";
import { eventually } from "../support/signals.js";
import { CLI, gate } from "../support/world.js";

async function withMonitor(request) {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("MonitorCreate", request);
  const { session, monitors } = await world.list();
  return { world, pi, pid: monitors[0].pid, enginePid: session.enginePid };
}

function cleanTemporaryFolder(world) {
  for (const folder of world.find("tmp/pi-monitors-*")) rmSync(folder, { recursive: true });
}

describe("an engine that is told to end", () => {
  test.each(["SIGTERM", "SIGINT", "SIGHUP"])("by %s first stops a kept command, which can save", async (signal) => {
    const world = await newWorld();
    writeSavingServer(world);
    await world.verb("run", "--keep", "--ready", "is up", "node server.js");
    const { enginePid } = (await world.list()).session;
    process.kill(enginePid, signal);
    await eventually(() => !isAlive(enginePid));
    expect(serverEvents(world)).toEqual(SAVED_ONCE);
    // A shutdown is the usual reason, and it may empty the temporary folder.
    cleanTemporaryFolder(world);
    expect(await world.verb("list")).toMatch(/stopped as its engine was killed/);
    expect(await world.verb("logs", "1")).toContain("server is up");
  });

  test("has the agent told once, with the command's last output", async () => {
    const command = "trap 'echo last words; exit' TERM; echo up; sleep 300 & wait";
    const { world, pi, enginePid } = await withMonitor({ command, ready: "up", onDone: "Report" });
    process.kill(enginePid, "SIGTERM");
    await eventually(() => !isAlive(enginePid));
    expect((await world.model.wake(/stopped as its engine was killed/)).text).toContain("last words");
    await pi.use("MonitorList");
    expect(world.model.wakesWith(/stopped as its engine was killed/)).toHaveLength(1);
  });

  test("loses no wake that was waiting, and no loop", async () => {
    const { world, pi, enginePid } = await withMonitor({ command: gate("go"), onDone: "Report" });
    await pi.use("LoopCreate", { trigger: "ping", prompt: "Pinged", recurring: true });
    await pi.command("/monitors mute");
    await pi.command("/test-emit ping");
    world.write("go");
    await pi.showsInFooter(/2 wakes held/);
    process.kill(enginePid, "SIGTERM");
    await eventually(() => !isAlive(enginePid));
    await pi.command("/monitors unmute");
    expect((await world.model.wake(/Report/)).text).toContain("completed");
    expect((await world.model.wake(/Pinged/)).text).toContain("happened once");
  });

  test("stops a loop's check", async () => {
    const { world, pi, enginePid } = await withMonitor({ command: "true" });
    const check = "[ -e slow ] || exit 0; rm slow; echo $$ >pid.new; mv pid.new check-pid; exec sleep 300";
    await pi.use("LoopCreate", { trigger: "ping", prompt: "Changed", check, recurring: true });
    world.write("slow");
    await pi.command("/test-emit ping");
    const [path] = await eventually(() => world.find("cwd/check-pid").length > 0 && world.find("cwd/check-pid"));
    const checkPid = Number(readFileSync(path, "utf8"));
    // A suspended Pi starts no other engine, which would end the check too.
    pi.child.kill("SIGSTOP");
    process.kill(enginePid, "SIGTERM");
    await eventually(() => !isAlive(enginePid)).finally(() => pi.child.kill("SIGCONT"));
    expect(isAlive(checkPid)).toBe(false);
  });
});

test("the wake after a killed engine says how its command was ended", async () => {
  const { world, enginePid } = await withMonitor({ command: "trap '' TERM; echo up; sleep 300", ready: "up" });
  process.kill(enginePid, "SIGKILL");
  expect((await world.model.wake(/engine was killed/)).text).toContain("SIGKILL was needed");
});

describe("after the temporary folder has been cleaned", () => {
  test("a failure that follows at once has its cause in the wake, and its whole log", async () => {
    const command = `echo 'Error: EARLY'; seq 500; ${gate("go")}; echo 'Error: LATE'; exit 2`;
    const { world } = await withMonitor({ command });
    cleanTemporaryFolder(world);
    world.write("go");
    expect((await world.model.wake(/exit code 2/)).text).toMatch(/EARLY[\s\S]*LATE/);
    await eventually(() => world.find("tmp/*/engine").length > 0);
    expect(await world.verb("logs", "1")).toMatch(/^Error: EARLY[\s\S]*LATE$/);
  });

  test("the command line waits for a Pi that has no engine yet to be reachable again", async () => {
    const world = await newWorld();
    await world.pi();
    cleanTemporaryFolder(world);
    expect(await world.verb("run", "true")).toBe("1");
  });

  test("an open dashboard shows earlier and later output", async () => {
    const { world } = await withMonitor({ command: `echo $((40 + 1)); ${gate("go")}; echo $((40 + 2)); sleep 300` });
    const dashboard = world.terminal(CLI);
    await dashboard.shows(/│ 41/);
    cleanTemporaryFolder(world);
    world.write("go");
    expect(await dashboard.shows(/│ 41.*\n.*│ 42/)).toBeTruthy();
  });

  test("a killed engine's command is still ended, and its waiting lines still come", async () => {
    const { world, pi, pid, enginePid } = await withMonitor({ ...KEPT_SERVER, keep: false });
    await pi.command("/monitors mute");
    world.append("app.log", "ERROR waiting\n");
    await pi.showsInFooter(/1 wake held/);
    cleanTemporaryFolder(world);
    await eventually(() => world.find("tmp/*/{engine,bell}").length === 2);
    process.kill(enginePid, "SIGKILL");
    await eventually(() => !isAlive(pid));
    await pi.command("/monitors unmute");
    expect((await world.model.wake(/ERROR waiting/)).text).toContain("engine was killed");
  });

  test("a kept monitor with no Pi stays with its engine, and its log comes back", async () => {
    const world = await newWorld();
    await world.verb("run", "--keep", "--ready", "up", "echo up; sleep 300");
    const { enginePid } = (await world.list()).session;
    cleanTemporaryFolder(world);
    await eventually(() => world.find("tmp/*/engine").length > 0);
    expect(await world.verb("logs", "1")).toBe("up");
    expect((await world.list()).session.enginePid).toBe(enginePid);
  });
});
