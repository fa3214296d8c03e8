import * as fs from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { markGroup, reapGroups } from "../../src/process/groups.ts";
import { readPs } from "../../src/process/macos/ps.ts";
import { isPortTaken, portsOf } from "../../src/process/ports.ts";
import { send } from "../../src/process/send.ts";
import { system } from "../../src/process/system.ts";
import { membersOf } from "../../src/process/table.ts";
import { isPresent, ownPresence } from "../../src/registry/presence.ts";
import { describeEnding } from "../../src/state/describe.ts";
import { timerClock } from "../../src/time/clock.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { actAsMacos, breakPs, replaceProgram } from "../support/macos.js";
import { listen, portsIn, serve } from "../support/ports.js";
import { isAlive, lacks } from "../support/processes.js";
import { scratchFolder } from "../support/scratch-folder.js";
import { eventually } from "../support/signals.js";

vi.mock("node:fs", { spy: true });

/** Laid out as Apple's `ps` prints these columns: no session, minutes beyond 60, and a date padded with blanks. */
const PS_OUTPUT = `    1     0     1      0 Ss    21904 142:07.31 Sat Jan  2 08:00:03 2027    
  812     1   812      0 S    412336   3:10.50 Sat Jan  2 08:01:15 2027    
40110   812 40110      0 Ss     2288   0:00.01 Tue Jan 12 14:05:42 2027    
40111 40110 40110      0 R    183040   0:12.25 Tue Jan 12 14:05:42 2027    
40120 40111 40120      0 S<s   51200   0:00.40 Tue Jan 12 14:05:43 2027    
40121 40111 40110      0 Z         0   0:00.00 Tue Jan 12 14:05:43 2027    
`;
const LSOF_OUTPUT = "p40111\nf23\nn[::1]:5173\nf24\nn127.0.0.1:5173\np40120\nf7\nn*:24678\n";

const printing = (text) => `cat <<'END'\n${text}END`;

describe("with the output of a Mac's programs", () => {
  test("a command's processes are its group and their descendants, without the dead", async () => {
    replaceProgram("ps", printing(PS_OUTPUT));
    const table = await readPs();
    expect(membersOf(table, 40110).map(({ pid }) => pid)).toEqual([40110, 40111, 40120]);
    expect(table[0]).toMatchObject({ cpuSeconds: 8527.31, start: Date.UTC(2027, 0, 2, 8, 0, 3) / 1000 });
    expect(table[3]).toMatchObject({ parent: 40110, group: 40110, cpuSeconds: 12.25, memoryBytes: 183040 * 1024 });
  });

  test("a command has each port once, although lsof exits with 1 for the process that has none", async () => {
    actAsMacos();
    replaceProgram("ps", printing(PS_OUTPUT));
    replaceProgram("lsof", `${printing(LSOF_OUTPUT)}\nexit 1`);
    expect(await portsOf([40110])).toEqual(new Map([[40110, [5173, 24678]]]));
  });
});

describe("with ps in the place of /proc", () => {
  test("a stop ends a child that has a group of its own", async () => {
    actAsMacos();
    const rig = await Rig.start();
    const monitor = await rig.run("set -m; sleep 300 & echo $!; echo ready; wait");
    await rig.printed(monitor, "ready");
    await rig.call.stopMonitor(monitor.id);
    expect(isAlive(Number(monitor.lastLines(50)[0]))).toBe(false);
  });

  test("what a killed engine left is reaped", async () => {
    actAsMacos();
    const { pid } = (await (await Rig.start()).run("exec sleep 300")).run;
    const folder = scratchFolder();
    markGroup(folder, pid);
    await reapGroups(folder);
    expect(isAlive(pid)).toBe(false);
  });

  test("a question is noticed although ps fails", async () => {
    actAsMacos();
    const rig = await Rig.start({ clock: { ...timerClock, advance() {} } });
    const monitor = await rig.run("read -p 'Go on? [y/N] '", { terminal: true });
    breakPs();
    expect(await rig.until(() => monitor.view().isWaitingForInput)).toBe(true);
  });

  test("a process whose door refuses is there if it has run since it last touched its file", async () => {
    actAsMacos();
    // Connecting to a plain file is refused too.
    const door = join(scratchFolder(), "door");
    fs.writeFileSync(door, "");
    const beforeItsStart = Date.now() - process.uptime() * 1000 - 60_000;
    const answers = [Date.now(), beforeItsStart].map((touchedAt) => isPresent(ownPresence(door), touchedAt));
    expect(await Promise.all(answers)).toEqual([true, false]);
  });

  test.skipIf(lacks("lsof"))("lsof finds a server's port, and one that is taken", async () => {
    actAsMacos();
    const rig = await Rig.start();
    const monitor = await rig.run(`${serve()} & wait`);
    const port = await rig.until(() => portsIn(monitor.lastLines(5).join("\n"))[0]);
    expect((await rig.call.listMonitors()).map(({ view }) => view.ports)).toEqual([[port]]);
    await rig.call.stopMonitor(monitor.id);
    expect([await isPortTaken(port), await isPortTaken((await listen()).address().port)]).toEqual([false, true]);
  });
});

describe("where ps cannot run", () => {
  const UNCONFIRMED = /^stopped by the agent \(some of its processes may still run: .*Operation not permitted/;

  /** A running command that has printed the pid of a child. */
  async function withChild(command) {
    actAsMacos();
    const rig = await Rig.start();
    const monitor = await rig.run(`${command} & echo $!; echo ready; wait`);
    await rig.printed(monitor, "ready");
    const child = Number(monitor.lastLines(50)[0]);
    onTestFinished(() => void send(child, "SIGKILL"));
    return { rig, monitor, child };
  }

  test("a stop ends the command's group, and says what it could not confirm", async () => {
    const { rig, monitor, child } = await withChild("sleep 300");
    breakPs();
    await rig.call.stopMonitor(monitor.id);
    expect(isAlive(child)).toBe(false);
    expect(describeEnding(monitor.phase)).toMatch(UNCONFIRMED);
  });

  test("a stop still kills a process that ignores SIGTERM", async () => {
    const { rig, monitor, child } = await withChild("trap '' TERM; sleep 300");
    breakPs();
    await rig.call.stopMonitor(monitor.id);
    expect(isAlive(child)).toBe(false);
  });

  test("a listing that fails once is tried again, and finds a child in another group", async () => {
    const { rig, monitor, child } = await withChild("set -m; sleep 300");
    breakPs(1);
    await rig.call.stopMonitor(monitor.id);
    expect(isAlive(child)).toBe(false);
    expect(describeEnding(monitor.phase)).toBe("stopped by the agent");
  });

  test("if ps fails in the middle of a stop, the processes that are known are ended", async () => {
    const { rig, monitor, child } = await withChild("set -m; sleep 300");
    const table = await system.processes();
    breakPs();
    vi.spyOn(system, "processes").mockResolvedValueOnce(table);
    await rig.call.stopMonitor(monitor.id);
    expect(isAlive(child)).toBe(false);
    expect(describeEnding(monitor.phase)).toMatch(UNCONFIRMED);
  });

  test("what an engine that was killed just now has left is reaped", async () => {
    const { monitor, child } = await withChild("sleep 300");
    const folder = scratchFolder();
    markGroup(folder, monitor.run.pid);
    breakPs();
    await reapGroups(folder);
    expect(isAlive(child)).toBe(false);
  });

  test.skipIf(uptime() < 120)("an older mark may name a stranger's group, which is spared and reported", async () => {
    const { monitor, child } = await withChild("sleep 300");
    const folder = scratchFolder();
    markGroup(folder, monitor.run.pid);
    const earlier = new Date(Date.now() - 120_000);
    fs.utimesSync(join(folder, fs.readdirSync(folder)[0]), earlier, earlier);
    breakPs();
    const exits = await reapGroups(folder);
    expect(isAlive(child)).toBe(true);
    expect(exits.get(monitor.run.pid).unconfirmed).toMatch(/could not be listed/);
  });
});

describe("with a recursive watch", () => {
  async function watching(glob, prepare) {
    actAsMacos();
    let skipped = 0;
    const clock = { ...timerClock, awake: () => timerClock.awake() + skipped, advance: (ms) => (skipped += ms) };
    const rig = await Rig.start({ clock });
    prepare(rig);
    vi.mocked(fs.watch).mockClear();
    await rig.loops.create({ trigger: `file:${glob}`, prompt: "x", recurring: true });
    async function changes() {
      const text = await eventually(() => rig.wake());
      clock.advance(60_000);
      return fenced(text)[0].split("\n").sort();
    }
    return Object.assign(rig, { changes, path: (name) => join(rig.cwd, name) });
  }

  test("5,000 folders take one watch, which ends with the loop", async () => {
    const heard = [];
    const close = vi.fn();
    vi.mocked(fs.watch).mockImplementation((_root, _options, hear) => {
      heard.push(hear);
      return { on: () => ({ close }) };
    });
    onTestFinished(() => vi.mocked(fs.watch).mockReset());
    const rig = await watching("src/**/*.ts", (each) => {
      for (let n = 0; n < 5000; n++) fs.mkdirSync(join(each.cwd, `src/${n % 50}/${n}`), { recursive: true });
    });
    expect(vi.mocked(fs.watch).mock.calls).toEqual([[rig.path("src"), { recursive: true }, heard[0]]]);

    // FSEvents calls nearly everything a rename, and tells of a folder that is moved in but not of its files.
    rig.write("src/49/4999/a.ts");
    rig.write("src/moved/deep/b.ts");
    rig.write("src/node_modules/x/c.ts");
    for (const path of ["49/4999/a.ts", "moved", "node_modules", "node_modules/x/c.ts"]) heard[0]("rename", path);
    expect(await rig.changes()).toEqual(["2 files:", "added src/49/4999/a.ts", "added src/moved/deep/b.ts"]);
    await rig.call.manageLoop("1", "delete", "user");
    await eventually(() => close.mock.calls.length > 0);
    expect([heard.length, close.mock.calls.length]).toEqual([1, 1]);
  });

  test("a single file takes no watch, and is heard while its writer holds it open", async () => {
    const rig = await watching("app.log", (each) => each.write("app.log"));
    const writer = fs.openSync(rig.path("app.log"), "a");
    onTestFinished(() => fs.closeSync(writer));
    fs.writeSync(writer, "a line\n");
    expect(await rig.changes()).toEqual(["changed app.log"]);
    expect(fs.watch).not.toHaveBeenCalled();
  });

  test("a change deep in the tree is heard, and so is a tree that is made anew", async () => {
    const rig = await watching("out/**/*.js", (each) => each.write("out/a/b/app.js"));
    rig.write("out/a/b/app.js", "more");
    expect(await rig.changes()).toEqual(["changed out/a/b/app.js"]);
    fs.renameSync(rig.path("out"), join(rig.folder, "old"));
    expect(await rig.changes()).toEqual(["removed out/a/b/app.js"]);
    rig.write("out/c/new.js");
    expect(await rig.changes()).toEqual(["added out/c/new.js"]);
  });
});
