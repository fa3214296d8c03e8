import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { moveCall, startCalls } from "../support/bash-calls.js";
import { fenced } from "../support/fenced.js";
import { textOf } from "../support/model.js";
import { newWorld } from "../support/new-world.js";
import { childrenOf, isAlive } from "../support/processes.js";
import { eventually } from "../support/signals.js";
import { gate } from "../support/world.js";

const pidIn = (world, name) => Number(readFileSync(join(world.cwd, name), "utf8"));
const TREE = { command: "sleep 300 & echo $! >child; echo begun; wait" };

/** Lets a gated monitor end, and resolves when the run that its wake starts is over. */
async function finish(world, pi, gateName) {
  const settled = pi.settled();
  world.write(gateName);
  await settled;
  return world.model.wakes.at(-1).text;
}

/** Numbers its lines on both streams without a pause, until told to end. Each write is a whole line. */
const flood = (first, pause, name) => `
  line() { n=$((n + 1)); echo "o$n"; echo "e$n" >&2; }
  n=0; while [ $n -lt ${first} ]; do line; done
  until [ -e ${name} ]; do line; echo begun; ${pause}; done
  last=$((n + 5000)); while [ $n -lt $last ]; do line; done; echo $n >${name}.count`;

test.each([
  ["little", 10, "sleep 0.01"],
  ["more lines than Pi shows", 1500, "sleep 0.01"],
  ["over 50 KB", 10_000, ":"],
])("no byte is lost or doubled when a flood moves after printing %s", async (_, first, pause) => {
  const world = await newWorld();
  const pi = await world.pi();
  const { id } = await moveCall(pi, { command: flood(first, pause, "end") });
  await finish(world, pi, "end");
  const count = pidIn(world, "end.count");
  const log = await world.verb("logs", id, "--raw");
  const expected = [];
  for (let n = 1; n <= count; n++) expected.push(`o${n}`, `e${n}`);
  const lines = log.split("\n").filter((line) => line !== "begun");
  for (const stream of ["o", "e"]) {
    const ofStream = (all) => all.filter((line) => line.startsWith(stream));
    const wanted = ofStream(expected);
    expect(ofStream(lines).find((line, index) => line !== wanted[index])).toBeUndefined();
  }
  expect(lines.length).toBe(expected.length);
});

test("a line that the move cuts in two stays whole, on either stream", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  for (const stream of [1, 2]) {
    const command = `exec >&${stream}; printf 'one\\nbegun \\347\\225'; ${gate(stream)}; printf '\\214 whole\\ntwo\\n'`;
    const { id } = await moveCall(pi, { command });
    expect(await finish(world, pi, String(stream))).toMatch(/one\nbegun 界 whole\ntwo/);
    expect(await world.verb("logs", id, "--raw")).toBe("one\nbegun 界 whole\ntwo");
  }
});

test("a moved call ends with its own code or signal, leaves its leftovers, and leaves no cat", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await moveCall(pi, { command: `echo begun; ${gate("a")}; echo last words; exit 7` });
  expect(await finish(world, pi, "a")).toMatch(/last words/);
  await moveCall(pi, { command: `echo begun; ${gate("b")}; kill -USR1 $$` });
  expect(await finish(world, pi, "b")).toMatch(/SIGUSR1/);
  await moveCall(pi, { command: `sleep 300 & echo $! >left; echo begun; ${gate("c")}` });
  await finish(world, pi, "c");
  await moveCall(pi, TREE);
  await pi.use("MonitorStop", { monitorId: 4 });
  expect(isAlive(pidIn(world, "child"))).toBe(false);

  const { monitors, session } = await world.list();
  expect(monitors).toMatchObject([{ exitCode: 7 }, { signal: "SIGUSR1" }, { exitCode: 0 }, { status: "stopped" }]);
  await eventually(() => childrenOf(pi.pid).every((pid) => pid === session.enginePid));
  await pi.close();
  expect(isAlive(pidIn(world, "left"))).toBe(true);
  process.kill(pidIn(world, "left"));
});

test("parallel calls move together, lose their timeout, and outlast an abort of their run", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command: "sleep 300" });
  const inputs = [{ command: "echo begun; sleep 301", timeout: 3 }, { command: "echo begun; sleep 302" }];
  const { results } = await startCalls(pi, inputs);
  // Its timeout comes later than the first call's, so its end shows that that one has passed.
  world.model.plan.push({ call: ["bash", { command: "sleep 303", timeout: 3 }] });
  world.model.plan.push({ call: ["bash", { command: "sleep 304" }] });
  const last = pi.next(({ type, args }) => type === "tool_execution_start" && args.command === "sleep 304");
  await pi.command("/monitors background");
  await last;
  await pi.request("abort");
  expect((await results).map(({ text }) => /monitor #\d|timed out|aborted/.exec(text)?.[0])).toEqual([
    "monitor #2",
    "monitor #3",
    "timed out",
    "aborted",
  ]);
  const { monitors } = await world.list();
  expect(monitors.map(({ status, pid }) => status === "running" && isAlive(pid))).toEqual([true, true, true]);
});

test("a moved call outlasts a reload, and is kept only after a restart", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await moveCall(pi, { command: `echo begun; ${gate("a")}; echo after all; exit 5` });
  await pi.command("/test-reload");
  await moveCall(pi, TREE);
  await pi.showsInFooter(/2 monitors/);
  expect(await finish(world, pi, "a")).toMatch(/after all/);
  expect(await world.monitor(1)).toMatchObject({ exitCode: 5 });

  const refused = await pi.call("MonitorUpdate", { monitorId: 2, keep: true });
  expect(refused).toMatchObject({ isError: true, text: expect.stringMatching(/restart/) });
  const child = pidIn(world, "child");
  await pi.use("MonitorUpdate", { monitorId: 2, keep: true, restart: true });
  expect(isAlive(child)).toBe(false);
  await pi.close();
  expect(await world.monitor(2)).toMatchObject({ status: "running", keep: true });
});

test("a moved call does not outlive its engine or its Pi", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await moveCall(pi, TREE);
  const woken = pi.settled();
  process.kill((await world.list()).session.enginePid, "SIGKILL");
  await eventually(() => !isAlive(pidIn(world, "child")));
  await woken;
  expect((await world.monitor(1)).status).not.toBe("running");

  await moveCall(pi, TREE);
  const processes = [...childrenOf(pi.pid), pidIn(world, "child")];
  pi.child.kill("SIGKILL");
  await eventually(() => !processes.some(isAlive));
});

test("a call that cannot move stays in the foreground, and the user is told why", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const settled = pi.settled();
  await pi.prompt({ calls: Array.from({ length: 100 }, () => ["MonitorCreate", { command: "exec sleep 300" }]) });
  await settled;
  const { results } = await startCalls(pi, [{ command: `echo begun; ${gate("a")}; echo over` }]);
  await pi.command("/monitors background");
  await pi.notification(/stays in the foreground.*100/);
  world.write("a");
  expect(await results).toEqual([{ text: "begun\nover\n", isError: false }]);
});

test("a call that ends during its move has Pi's own result, and leaves no monitor", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command: "sleep 300" });
  const { enginePid } = (await world.list()).session;
  const { results } = await startCalls(pi, [{ command: `sleep 300 & echo $! >left; echo begun; ${gate("a")}` }]);
  process.kill(enginePid, "SIGSTOP");
  const moving = pi.command("/monitors background");
  const ended = pi.next(({ type }) => type === "tool_execution_end");
  await pi.request("get_state");
  world.write("a");
  await ended.finally(() => process.kill(enginePid, "SIGCONT"));
  await moving;
  expect(await results).toEqual([{ text: "begun\n", isError: false }]);
  await eventually(async () => (await world.list()).monitors.length === 1);
  expect([await pi.notes(), pi.notifications, isAlive(pidIn(world, "left"))]).toEqual(["", [], true]);
  process.kill(pidIn(world, "left"));
});

test("with no folder for an engine to start in, a call stays in the foreground", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  rmSync(world.tmp, { recursive: true });
  world.write(world.tmp, "A file is in the place of the folder.");
  const { results } = await startCalls(pi, [{ command: `echo begun; ${gate("a")}; echo over` }]);
  await pi.command("/monitors background");
  await pi.notification(/stays in the foreground.*ENOTDIR/);
  world.write("a");
  expect(await results).toEqual([{ text: "begun\nover\n", isError: false }]);
});

test("a call moves even if Pi's file of its earlier output has been removed", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const removal = 'until rm "$TMPDIR"/pi-bash-*.log 2>/dev/null; do sleep 0.02; done';
  const { id } = await moveCall(pi, { command: `seq 100000; ${removal}; echo begun; ${gate("a")}; echo over` });
  expect(await finish(world, pi, "a")).toMatch(/over/);
  expect(await world.verb("logs", id, "--raw")).toMatch(/only its end follows[\s\S]*100000\nbegun\n[\s\S]*over$/);
});

test("what a call has shown before it moved is not unread", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const { id } = await moveCall(pi, { command: `echo begun; ${gate("go")}; echo later; sleep 300` });
  world.write("go");
  await eventually(async () => (await world.verb("logs", id, "--raw")).includes("later"));
  const settled = pi.settled();
  await pi.prompt({ calls: [["MonitorOutput", { monitorId: id, unread: true }]] });
  await settled;
  const { result } = pi.events.findLast(({ type }) => type === "tool_execution_end");
  expect(fenced(textOf(result))).toEqual(["later"]);
});
