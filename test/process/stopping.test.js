import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, renameSync, utimesSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { markGroup, reapGroups } from "../../src/process/groups.ts";
import { readPs } from "../../src/process/macos/ps.ts";
import { send } from "../../src/process/send.ts";
import { processTable } from "../../src/process/table.ts";
import { sampleUsage } from "../../src/process/usage.ts";
import { describeEnding } from "../../src/state/describe.ts";
import { Rig } from "../support/fixtures.js";
import { replaceProgram } from "../support/macos.js";
import { newWorld } from "../support/new-world.js";
import { isAlive } from "../support/processes.js";
import { scratchFolder } from "../support/scratch-folder.js";
import { eventually } from "../support/signals.js";

const IDLE = "echo ready; while :; do sleep 0.05; done";

async function stopped(command) {
  const rig = await Rig.start();
  const monitor = await rig.run(command);
  await rig.printed(monitor, "ready");
  await rig.call.stopMonitor("1");
  return { words: describeEnding(monitor.phase), lines: monitor.lastLines(50) };
}

function setPath(folder) {
  vi.stubEnv("PATH", folder);
  onTestFinished(() => vi.unstubAllEnvs());
}

test.each([
  ["that forks all the time", "for n in $(seq 500); do sleep 300 & [ $n = 20 ] && echo ready; done; wait"],
  ["whose handler leaves a child behind", `trap 'sleep 300 & exit' TERM; ${IDLE}`],
  ["whose handler waits for a child that never ends", `trap 'sleep 300; exit' TERM; ${IDLE}`],
])("a command %s is stopped without SIGKILL", async (_, command) => {
  expect((await stopped(command)).words).toBe("stopped by the agent");
});

test("a handler's helper has time to clean up, and the handler runs once", async () => {
  const { lines } = await stopped(`trap 'echo handled; sleep 0.5 && echo cleaned; exit' TERM; ${IDLE}`);
  expect(lines.filter((line) => /handled|cleaned/.test(line))).toEqual(["handled", "cleaned"]);
});

test("the tool, the command line, the list and a wake all say that SIGKILL was needed", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const command = "trap '' TERM; echo ready; sleep 300";
  for (const monitorId of ["1", "2"]) {
    await pi.use("MonitorCreate", { command, onDone: "Report" });
    await eventually(async () => (await world.verb("logs", monitorId)) === "ready");
  }
  const [tool, verb] = await Promise.all([pi.use("MonitorStop", { monitorId: "1" }), world.cli("stop", "2")]);
  const wake = await world.model.wake(/stopped by the user/);
  for (const text of [tool, verb.stderr, wake.text, await world.verb("list")]) {
    expect(text).toContain("SIGKILL was needed");
  }
});

test("a stop ends, and says so, when no signal reaches the shell", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("exec sleep 300");
  const { pid } = monitor.run;
  const kill = vi.spyOn(process, "kill").mockImplementation(() => {
    throw Object.assign(new Error("kill EPERM"), { code: "EPERM" });
  });
  await rig.call.stopMonitor("1").finally(() => kill.mockRestore());
  send(pid, "SIGKILL");
  expect(describeEnding(monitor.phase)).toBe("stopped by the agent (1 process could not be ended, even with SIGKILL)");
});

test.runIf(process.platform === "linux")("Linux needs no ps, and minds no odd name of a program", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`set -m; (printf 'a) Z 1 (b' >/proc/self/comm; echo $BASHPID; ${IDLE}) & wait`);
  await rig.printed(monitor, "ready");
  const pid = Number(monitor.lastLines(2)[0]);
  setPath(scratchFolder());
  const { pid: leader } = monitor.run;
  expect((await processTable()).find((row) => row.pid === pid)).toMatchObject({ parent: leader, session: leader });
  await rig.call.stopMonitor("1");
  vi.unstubAllEnvs();
  expect(isAlive(pid)).toBe(false);
});

test.each([processTable, readPs])("%o gives this process a start that stays, its age and its memory", async (read) => {
  const own = async () => (await read()).find(({ pid }) => pid === process.pid);
  const row = await own();
  expect(await own()).toMatchObject({ parent: process.ppid, start: row.start });
  expect(Math.abs(row.ageSeconds - process.uptime())).toBeLessThan(30);
  expect(Math.abs(Math.log2(row.memoryBytes / process.memoryUsage.rss()))).toBeLessThan(1);
});

test("a ps that hangs is given up on", async () => {
  replaceProgram("ps", "trap '' TERM\nexec sleep 300");
  await expect(readPs(AbortSignal.timeout(100))).rejects.toThrow(/ps did not answer in time/);
});

test("CPU use is measured from the second sample on", async () => {
  const { pid } = (await (await Rig.start()).run("while :; do :; done")).run;
  const first = await sampleUsage([pid], new Map());
  expect(first.get(pid).cpuPercent).toBeUndefined();
  expect(await eventually(async () => (await sampleUsage([pid], first)).get(pid).cpuPercent > 0)).toBe(true);
});

const renamed = (pattern, replacement) => (path) => renameSync(path, path.replace(pattern, replacement));
const touchedAgo = (seconds) => (path) => utimesSync(path, Date.now() / 1000 - seconds, Date.now() / 1000 - seconds);
const touchedAnHourAgo = touchedAgo(3600);
const ONE_STEP = process.platform === "linux" ? 1 : 10;
const WITH_LEADER = "echo $$; exec sleep 300";
const WITHOUT_LEADER = "sleep 300 & echo $!";

test.each([
  ["is reaped", WITH_LEADER, touchedAgo(Math.min(uptime(), 3600)), false],
  ["is reaped without its leader", WITHOUT_LEADER, () => {}, false],
  ["spares a later process with its number", WITH_LEADER, renamed(/\d+$/, (start) => start - ONE_STEP), true],
  ["spares a later group with its number and no leader", WITHOUT_LEADER, touchedAnHourAgo, true],
  ["spares a process in another namespace", WITH_LEADER, renamed(/-in-\d+/, "-in-1"), true],
])("a marked group %s", async (_, script, changeMark, survives) => {
  const folder = scratchFolder();
  const child = spawn("sh", ["-c", script], { detached: true });
  markGroup(folder, child.pid);
  onTestFinished(() => send(-child.pid, "SIGKILL"));
  const [[printed]] = await Promise.all([once(child.stdout, "data"), script === WITHOUT_LEADER && once(child, "exit")]);
  changeMark(join(folder, readdirSync(folder)[0]));
  await reapGroups(folder);
  expect(isAlive(Number(printed))).toBe(survives);
});
