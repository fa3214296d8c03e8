// What the person sees in Pi.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TYPED } from "../support/model.js";
import { newWorld } from "../support/new-world.js";
import { eventually } from "../support/signals.js";

const EXPAND = "\x0f";
const BACKGROUND = "\x02";
const FAILS = "echo 'a.c:3:1: error: no member'; seq 40; exit 1";
const BLOCKED = { call: ["LoopUpdate", { id: "1", status: "paused", state: "it needs a password" }] };

test("/monitors run starts a monitor, and the footer counts what has failed and what is muted", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.command("/monitors run");
  await pi.notification(/Say what to run/);
  await pi.command("/monitors run echo 'Two  Words'; sleep 300");
  await pi.notification(/Monitor #1 .* has started/);
  expect(await world.verb("wait", "1", "--match", "Two")).toBe("Two  Words");
  await world.verb("mute", "1");
  await pi.showsInFooter(/1 monitor · 1 muted/);
  expect(world.model.requests).toEqual([]);
  await pi.command("/monitors run test -e mended");
  await world.model.wake(/Monitor #2.*exit code 1/);
  await pi.showsInFooter(/^● 1 failed · 1 monitor/);
  world.write("mended");
  await pi.command("/monitors run test -e mended");
  await pi.showsInFooter(/^● 1 monitor/);
});

test("a blocked goal rings, notifies, runs the command, and stays in the footer until it is seen to", async () => {
  const world = await newWorld();
  const terminal = await world.piInTerminal({ env: { PI_MONITORS_NOTIFY: "cat >draft; mv draft told" } });
  const line = "cwd: Loop #1 (migrate) is blocked: it needs a password";
  const told = join(world.cwd, "told");
  world.model.onWake = () => [BLOCKED];
  world.model.plan.push({ call: ["LoopCreate", { trigger: "idle", prompt: "migrate" }] });
  await terminal.enter(`${TYPED} go`);
  await terminal.shows(/▲ needs you: Loop #1 \(migrate\)/);
  await terminal.shows(/\/loop resume 1/);
  await eventually(() => existsSync(told));
  expect(readFileSync(told, "utf8")).toBe(`${line}\n`);
  await world.verb("loop", "delete", "1");
  await terminal.hides(/needs you/);
  expect(terminal.raw.split(`\x1b]9;pi-monitors: ${line}\x07\x07`)).toHaveLength(2);
});

test("a wake's card shows the cause, and the advice and the log's path only once it is expanded", async () => {
  const world = await newWorld();
  const terminal = await world.piInTerminal({ rows: 70 });
  await world.verb("run", "--description", "build", FAILS);
  await terminal.shows(/Monitor #1 \(build\): error, exit code 1.*\n.*│ a\.c:3:1: error: no member/);
  expect(terminal.screen).not.toMatch(/\.log|untrusted-output/);
  terminal.press(EXPAND);
  await terminal.shows(/1\.log/);
});

test("a moved bash call shows where it went, and the advice only once it is expanded", async () => {
  const world = await newWorld();
  const terminal = await world.piInTerminal({ rows: 70, columns: 200 });
  world.model.plan.push({ call: ["bash", { command: "echo be''gun; sleep 300" }] });
  await terminal.enter(`${TYPED} go`);
  await terminal.shows(/begun/);
  terminal.press(BACKGROUND);
  await terminal.shows(/begun\s+It runs on in the background as monitor #1\./);
  expect(terminal.screen).not.toMatch(/poll|\.log/);
  terminal.press(EXPAND);
  await terminal.shows(/poll/);
});

test("the brief of each tool's result says how things stand, with no advice and no log's path", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const asks = "read -p 'Name? ' name; echo Hi $name; sleep 300";
  const calls = [
    ["MonitorList", {}, /no monitors/],
    ["LoopList", {}, /no loops/],
    ["monitor", { command: "sleep 300", description: "tail" }, /Monitor #1.*tail/],
    ["monitor", { command: "sleep 300", description: "tail" }, /Monitor #1 is identical/],
    ["MonitorCreate", { command: "echo up; sleep 300", ready: "up" }, /Monitor #3[\s\S]*It is ready/],
    ["MonitorCreate", { command: FAILS, description: "build", ready: "never" }, /exit code 1[\s\S]*error: no member/],
    ["MonitorOutput", { monitorId: "4", tail: 100 }, /exit code 1[\s\S]*error: no member/],
    ["MonitorOutput", { monitorId: "3", match: "absent" }, /No line fits/],
    ["MonitorCreate", { command: asks, description: "asks", terminal: true, ready: "Name" }, /Monitor #5/],
    ["MonitorInput", { monitorId: "5", text: "Zoë" }, /Hi Zoë/],
    ["MonitorUpdate", { monitorId: "1", match: "x" }, /Monitor #1 is updated/],
    ["MonitorUpdate", { monitorId: "1", restart: true }, /Monitor #1 restarted/],
    ["MonitorList", {}, /#1 .*running[\s\S]*#4 .*exit code 1/],
    ["MonitorStop", { monitorId: "1" }, /Monitor #1: stopped/],
    ["LoopCreate", { trigger: "5h", prompt: "look" }, /Loop #1 created[\s\S]*Next fire/],
    ["LoopList", {}, /#1: look \(active\)/],
    ["LoopDelete", { id: "1" }, /Loop #1 is deleted/],
  ];
  const shownOf = ({ details }) => Object.values(details.brief).flat().join("\n");
  const forModel = /\.log|\b[Yy]our?\b|(?:Monitor|Loop)[A-Z]\w+|untrusted-output|poll|Stop one/;
  for (const [name, args, state] of calls) {
    const shown = shownOf(await pi.call(name, args));
    expect.soft(shown, name).toMatch(state);
    expect.soft(shown, name).not.toMatch(forModel);
  }
  world.model.onWake = (text) =>
    /Goal.*: migrate/.test(text) ? [{ call: ["LoopUpdate", { ...BLOCKED.call[1], id: "2" }] }] : [];
  const updated = pi.next(({ type, toolName }) => type === "tool_execution_end" && toolName === "LoopUpdate");
  await pi.use("LoopCreate", { trigger: "idle", prompt: "migrate" });
  expect(shownOf((await updated).result)).toMatch(/^Loop #2 is paused[^\n]*$/);
});

test("a notify command that fails is reported once", async () => {
  const world = await newWorld();
  const pi = await world.pi({ env: { PI_MONITORS_NOTIFY: "echo >>runs; exit 3" } });
  world.model.onWake = () => [BLOCKED];
  await pi.command("/loop idle migrate");
  await pi.notification(/PI_MONITORS_NOTIFY command failed \(exit code 3\)/);
  await pi.command("/loop resume 1");
  await eventually(() => readFileSync(join(world.cwd, "runs"), "utf8") === "\n\n");
  await world.verb("wait", await world.verb("run", "sleep 0.2"));
  expect(pi.notifications.filter((text) => text.includes("PI_MONITORS_NOTIFY"))).toHaveLength(1);
});

test("/monitors refuses options for run, and a name for mute, and says what does that", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.command("/monitors run --keep sleep 5");
  await pi.command("/monitors mute dev server");
  expect(pi.notifications).toEqual([expect.stringMatching(/pi-monitors run/), expect.stringMatching(/press m/)]);
  expect((await world.list()).monitors).toEqual([]);
});
