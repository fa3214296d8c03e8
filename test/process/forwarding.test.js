import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { markGroup, reapGroups } from "../../src/process/groups.ts";
import { send } from "../../src/process/send.ts";
import { describeEnding } from "../../src/state/describe.ts";
import { Rig } from "../support/fixtures.js";
import { actAsMacos } from "../support/macos.js";
import { lacks } from "../support/processes.js";
import { SAVED_ONCE, serverEvents, writeSavingServer } from "../support/saving-server.js";
import { scratchFolder } from "../support/scratch-folder.js";
import { eventually } from "../support/signals.js";
import { gate } from "../support/world.js";

const isLinux = process.platform === "linux";
/** The delay makes sure that two signals could not merge into one. */
const FORWARDS_LATE = "node server.js & trap 'sleep 0.2; kill $!; wait' TERM; wait";

async function serving(command, options) {
  const rig = await Rig.start();
  writeSavingServer(rig);
  rig.write("Makefile", "serve:\n\tnode server.js\n");
  rig.write("forward.sh", FORWARDS_LATE);
  const monitor = await rig.run(command, options);
  await rig.printed(monitor, "server is up");
  return { rig, monitor };
}

async function eventsOfStop(command, options) {
  const { rig, monitor } = await serving(command, options);
  await rig.call.stopMonitor(monitor.id);
  return serverEvents(rig);
}

test.each([
  ["a shell with no trap", "node server.js & sleep 300 & wait"],
  ["a trap that passes the signal on", FORWARDS_LATE],
  ["a trap that does not, and waits", "trap 'echo bye' TERM; node server.js 2000"],
  ["a trap that does not, and exits", "trap exit TERM; node server.js & wait"],
  ["a shell that ignores the signal", "trap '' TERM; node server.js"],
  ["a trap that passes it on, under one that does not", "trap 'echo bye' TERM; sh forward.sh"],
])("a server under %s gets one SIGTERM, and saves", async (_, command) => {
  expect(await eventsOfStop(command)).toEqual(SAVED_ONCE);
});

test.runIf(isLinux).each([
  ["passes the signal on and exits", "node server.js & trap 'kill $!; sleep 0.1' TERM; wait"],
  ["signals its whole group and exits", `trap 'trap "" TERM; kill 0; sleep 0.1' TERM; (node server.js; true) & wait`],
])("a server under a trap that %s gets one SIGTERM, and saves", async (_, command) => {
  expect(await eventsOfStop(command)).toEqual(SAVED_ONCE);
});

test.for([
  ["npm start", "npm"],
  ["npm run exec", "npm"],
  ["make", "make"],
])("a server under %s gets one SIGTERM, and saves", async ([command, program], { skip }) => {
  skip(lacks(program));
  expect(await eventsOfStop(command)).toEqual(SAVED_ONCE);
});

test.for([
  ["npm", "npm run exec -- 3500", "npm"],
  ["a trap that passes the signal on and waits", "node server.js 3500 & trap 'kill $!; wait' TERM; wait", "sh"],
])("a server that needs 3.5 s to save gets one SIGTERM under %s", async ([, command, program], { skip }) => {
  skip(lacks(program));
  expect(await eventsOfStop(command)).toEqual(SAVED_ONCE);
});

test.runIf(isLinux)(
  "a server that needs 3.5 s to save gets one SIGTERM under a trap that passes it on and exits",
  async () => {
    expect(await eventsOfStop("node server.js 3500 & trap 'kill $!; sleep 0.1' TERM; wait")).toEqual(SAVED_ONCE);
  },
);

test("a busy server has time to save under a trap that does not pass the signal on", async () => {
  const busyServer = `node --import 'data:text/javascript,setInterval(() => {}, 50)' server.js 1500`;
  expect(await eventsOfStop(`trap 'echo bye' TERM; ${busyServer}`)).toEqual(SAVED_ONCE);
});

test("a parent passes the signal on also where only ps tells of processes", async () => {
  actAsMacos();
  expect(await eventsOfStop(FORWARDS_LATE)).toEqual(SAVED_ONCE);
});

test("a server in a terminal saves before the end of its shell hangs up on it", async () => {
  expect(await eventsOfStop("node server.js", { terminal: true })).toEqual(SAVED_ONCE);
});

test.each([false, true])("a shell runs no further command during a stop (terminal: %s)", async (terminal) => {
  expect(await eventsOfStop("node server.js; echo next >>events", { terminal })).toEqual(SAVED_ONCE);
});

test("a server that never finishes saving has had its SIGTERM when it is killed", async () => {
  const { rig, monitor } = await serving("trap 'echo bye' TERM; node server.js 300000");
  await rig.call.stopMonitor(monitor.id);
  expect(serverEvents(rig)).toEqual(["SIGTERM"]);
  expect(describeEnding(monitor.phase)).toBe("stopped by the agent (SIGKILL was needed)");
});

test("a server that a command has left behind gets one SIGTERM", async () => {
  const { rig, monitor } = await serving(`sh forward.sh & ${gate("go")}`);
  rig.write("go");
  await monitor.ended;
  expect(serverEvents(rig)).toEqual(SAVED_ONCE);
});

/** A running server whose group is marked, and which no engine watches. */
async function abandonedServer() {
  const rig = await Rig.start();
  writeSavingServer(rig);
  const shell = spawn("sh", ["-c", FORWARDS_LATE], { cwd: rig.cwd, detached: true });
  onTestFinished(() => void send(-shell.pid, "SIGKILL"));
  const folder = scratchFolder();
  markGroup(folder, shell.pid);
  await once(shell.stdout, "data");
  return { rig, folder };
}

test("a server gets one SIGTERM from two reapers, and the second waits for its end", async () => {
  const { rig, folder } = await abandonedServer();
  const first = reapGroups(folder);
  await eventually(() => serverEvents(rig).length > 0);
  await reapGroups(folder);
  expect(serverEvents(rig)).toEqual(SAVED_ONCE);
  await first;
});

test("a server is reaped although an earlier reaper died at the work", async () => {
  const { rig, folder } = await abandonedServer();
  const mark = join(folder, readdirSync(folder)[0]);
  renameSync(mark, `${mark}-by-${spawnSync("true").pid}`);
  await reapGroups(folder);
  expect(serverEvents(rig)).toEqual(SAVED_ONCE);
});
