import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { textOf } from "../support/model.js";
import { newWorld } from "../support/new-world.js";
import { gate } from "../support/world.js";

const UPDATE_FILLER = { restart: false, keep: false, match: "", current: 0, total: 0, message: "" };
const LOOP_FILLER = { recurring: false, maxFires: 0, readOnly: false, check: "" };

const offered = ({ model }, name) => model.requests.at(-1).tools.find((tool) => tool.function.name === name).function;

test.each([
  [{ restart: true }, true],
  [{ match: "ERROR" }, true],
  [{ current: 3 }, true],
  [{ message: "half way" }, true],
  [{}, false],
])("keep: false among filler, beside %j, leaves keep %s", async (change, isKept) => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command: "sleep 300", keep: true });
  await pi.use("MonitorUpdate", { monitorId: "1", ...UPDATE_FILLER, ...change });
  expect((await world.monitor(1)).keep).toBe(isKept);
});

test("filler ends no goal, and wipes no state", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const updates = [
    { status: "continue", state: "NOTES" },
    { status: "continue", state: false, prompt: " " },
    { status: "completed" },
  ];
  world.model.onWake = () => [{ call: ["LoopUpdate", { id: "1", ...updates.shift() }] }];
  await pi.use("LoopCreate", { trigger: "idle", prompt: "migrate", ...LOOP_FILLER });
  expect((await world.model.wake(/iteration 3/)).text).toMatch(/: migrate\nSaved state: NOTES\n/);
});

test("every tool that takes an id takes a description", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command: "cat", description: "My REPL", terminal: true });
  expect(await pi.use("MonitorInput", { monitorId: "My REPL", text: "hello" })).toContain("hello");
  expect(await pi.use("MonitorOutput", { monitorId: " my repl" })).toContain("Monitor #1");
  expect(await pi.use("MonitorUpdate", { monitorId: "My REPL", restart: true })).toContain("#1 restarted");
  expect(await pi.use("MonitorStop", { monitorId: "My REPL" })).toContain("#1: stopped");
  expect((await pi.call("MonitorStop", { monitorId: "other" })).text).toMatch(
    /No monitor is called "other"[\s\S]*My REPL/,
  );
});

test("a script gets data, and no wake for the end that it has waited for", async () => {
  const world = await newWorld();
  const pi = await world.pi({ args: ["--tools", "+codemode"] });
  const code = `const { id } = await tools.MonitorCreate({ command: "echo out; exit 3", onDone: "Mend it" });
    const { status, exitCode, output, message } = await tools.MonitorOutput({ monitorId: id, wait: "1m" });
    const loop = await tools.LoopCreate({ trigger: "5h", prompt: "look" });
    return [id, status, exitCode, output, message.includes("Mend it"), loop.id].join("|");`;
  expect(await pi.use("codemode", { code })).toContain("1|error|3|out|true|1");
  expect((await world.list()).wakes.pending).toBe(0);
  expect(world.model.wakes).toEqual([]);
});

test("a script's glance at an end leaves its wake", async () => {
  const world = await newWorld();
  const pi = await world.pi({ args: ["--tools", "+codemode"] });
  const code = `const { id } = await tools.MonitorCreate({ command: "exit 3" });
    while ((await tools.MonitorOutput({ monitorId: id })).status === "running");`;
  await pi.use("codemode", { code });
  expect((await world.model.wake(/Monitor #1/)).text).toContain("exit code 3");
});

test("a prompt says who wrote it, also after the agent has rewritten it", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const updates = [{ status: "continue", prompt: "an easier goal" }, { status: "completed" }];
  world.model.onWake = (text) =>
    text.includes("iteration") ? [{ call: ["LoopUpdate", { id: "1", ...updates.shift() }] }] : [];
  await pi.command("/loop port the views");
  const first = await world.model.wake(/iteration 1/);
  expect(first.text).toContain("Goal (written by the user): port the views");
  expect(first.text).not.toContain("not the user's words");
  expect((await world.model.wake(/iteration 2/)).text).toContain("Goal (written by the agent): an easier goal");
  await world.verb("run", "--on-done", "Deploy", "true");
  expect((await world.model.wake(/Deploy/)).text).toContain("Prompt (written by the user): Deploy");
});

test("an error that comes again says how it stands to the agent's last edit", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const command = `for go in one two; do ${gate("$go")}; echo 'Error: no database'; done; sleep 300`;
  await pi.use("MonitorCreate", { command, match: "Error" });
  world.write("one");
  expect((await world.model.wake(/no database/)).text).not.toContain("You last saw");
  await pi.use("write", { path: "config", content: "mended" });
  world.write("two");
  expect((await world.model.wake(/You last saw the same/)).text).toContain("printed after your last edit");
});

test("the system prompt says when to use the tools, and Herdr is offered only where it is", async () => {
  const world = await newWorld();
  await (await world.pi()).notes();
  expect(textOf(world.model.requests.at(-1).messages[0])).toMatch(/Use bash for.*MonitorCreate.*LoopCreate/);
  expect(offered(world, "MonitorCreate").parameters.properties).not.toHaveProperty("herdrPaneId");
  expect(offered(world, "LoopCreate").parameters.properties).not.toHaveProperty("triggerType");
  await (await world.pi({ env: { HERDR_PANE_ID: "w1:p1" } })).notes();
  expect(offered(world, "MonitorCreate").parameters.properties).toHaveProperty("herdrPaneId");
});

test("an option that is no longer offered is still accepted, and checked", async () => {
  const pi = await (await newWorld()).pi();
  const loop = { trigger: "cron:5h event:built", prompt: "look" };
  expect(await pi.use("LoopCreate", { ...loop, triggerType: "Hybrid", debounceMs: "60000" })).toContain("created");
  expect((await pi.call("LoopCreate", { ...loop, triggerType: "weekly" })).text).toContain(
    "triggerType must be one of",
  );
});

test("after a read-only wake the tools and the system prompt are exactly as they were, also on resume", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const head = () => ({ tools: world.model.requests.at(-1).tools, system: world.model.requests.at(-1).messages[0] });
  await pi.notes();
  const before = head();
  for (const [prompt, goOn] of [
    ["FIRST", async () => pi],
    ["SECOND", () => pi.close().then(() => world.pi({ args: ["-c"] }))],
  ]) {
    await pi.use("LoopCreate", { trigger: "look", prompt, readOnly: true });
    const settled = pi.settled();
    await world.verb("emit", "look");
    await settled;
    expect(world.model.toolNames).not.toContain("bash");
    await (await goOn()).notes();
    expect(head(), prompt).toEqual(before);
  }
});

test("loops whose file is gone are named to the user and to the agent, once", async () => {
  const world = await newWorld();
  const first = await world.pi();
  await first.use("LoopCreate", { trigger: "5h", prompt: "review the alerts" });
  await first.use("LoopCreate", { trigger: "6h", prompt: "deleted before" });
  await first.use("LoopDelete", { id: "2" });
  await first.close();
  rmSync(join(world.home, ".pi/loops"), { recursive: true });
  const second = await world.pi({ args: ["-c"] });
  expect(await second.notification(/lost 1 loop/)).toContain("Loop #1 (review the alerts)");
  const notes = await second.notes();
  expect(notes).toContain("Loop #1 (5h): review the alerts");
  expect(notes).not.toContain("deleted before");
  await second.close();
  const third = await world.pi({ args: ["-c"] });
  expect(await third.notes()).toBe("");
});

test("Pi keeps the prompt cache warm while the agent waits for a command's end", async () => {
  const world = await newWorld();
  const path = join(world.home, ".pi/agent/models.json");
  const models = JSON.parse(readFileSync(path, "utf8"));
  // Pi warms a cache ten seconds before it runs out, and allows itself five to be late.
  models.providers.local.models[0].promptCache = { short: 11 };
  world.write(path, JSON.stringify(models));
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command: gate("never"), onDone: "Report" });
  const { messages } = world.model.requests.at(-1);
  const requestsBefore = world.model.requests.length;
  await world.model.until(() => world.model.requests.length >= requestsBefore + 2);
  expect(world.model.requests.at(-1).messages).toEqual(messages);
});
