import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { CLI } from "../support/world.js";

const READERS = ["LoopList", "MonitorList", "MonitorOutput", "find", "grep", "ls", "read"];
const toolResults = (pi) =>
  pi.events
    .filter(({ type }) => type === "tool_execution_end")
    .map(({ toolName, isError }) => `${toolName} ${isError ? "refused" : "ran"}`);

test("/loop creates, lists and manages, with a template's path in its wake", async () => {
  const world = await newWorld();
  const template = world.write(join(world.home, ".pi/agent/prompts/review.md"), "Review it");
  const pi = await world.pi();
  for (const text of [
    "5h /review",
    "check the queue every 7h",
    "pause all",
    "resume 1",
    "cancel 2",
    "delete 9",
    "5m",
    "list",
  ])
    await pi.command(`/loop ${text}`);
  expect(pi.notifications.slice(2)).toEqual([
    ...["Paused loop #1, #2.", "Resumed loop #1.", "Deleted loop #2."],
    ...[/no loop #9/, /Say what to do/, /^Loop #1: \/review\n {2}active; every 5h/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  ]);
  await world.verb("loop", "fire", "1");
  expect((await world.model.wake(/Prompt \(written by the user\): \/review/)).text).toContain(template);
});

test("the menu creates, shows, pauses and deletes", async () => {
  const world = await newWorld();
  const answers = ["Create", "stand up", "in 2h", "#1", "Pause", "#1", "Back", "#1", "Delete"];
  const onDialog = ({ options }) => {
    const answer = answers.shift();
    return { value: options?.find((option) => option.startsWith(answer)) ?? answer };
  };
  const pi = await world.pi({ onDialog });
  for (let n = 0; n < 3; n++) await pi.command("/loop");
  expect(pi.notifications).toEqual([
    expect.stringMatching(/^Loop #1 created\. It fires once/),
    "Paused loop #1.",
    "Deleted loop #1.",
  ]);
});

test("/loop hands a phrase that it cannot read to the model, also during a run, and creates nothing itself", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const reply = Promise.withResolvers();
  await pi.prompt({ after: reply.promise });
  await world.model.until(() => world.model.requests.length === 1);
  await pi.command("/loop every 30s for 10 minutes look at the queue");
  reply.resolve();
  await world.model.wake(/LoopCreate: every 30s for 10 minutes look at the queue\n/);
  await pi.command("/loop list");
  expect([pi.notifications, world.model.wakes.length]).toEqual([["There are no loops."], 1]);
});

test("a phrase typed during a read-only wake waits for the tools to return", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const reply = Promise.withResolvers();
  world.model.onWake = (text) => (/Observe/.test(text) ? [{ after: reply.promise }] : []);
  await pi.use("LoopCreate", { trigger: "in 1s", prompt: "Observe", readOnly: true });
  await world.model.wake(/Observe/);
  await pi.command("/loop check the deploy hourly");
  reply.resolve();
  await world.model.wake(/check the deploy hourly/);
  expect(world.model.toolNames).toContain("LoopCreate");
});

test("an RPC prompt that meets a read-only wake gets all its tools", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const reply = Promise.withResolvers();
  world.model.onWake = () => [{ after: reply.promise }];
  await pi.use("LoopCreate", { trigger: "in 1s", prompt: "Observe", readOnly: true });
  await world.model.wake(/Observe/);
  const written = pi.call("write", { path: "x", content: "mine" });
  await pi.request("get_state");
  reply.resolve();
  expect(await written).toMatchObject({ isError: false });
});

test("only the loop that answers a handed-over phrase is the user's", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const create = (prompt) => ({ call: ["LoopCreate", { trigger: "50s", prompt }] });
  const reply = Promise.withResolvers();
  world.model.onWake = () => [create("asked for"), create("added")];
  await pi.prompt({ ...create("earlier"), after: reply.promise }, {});
  await world.model.until(() => world.model.requests.length === 1);
  await pi.command("/loop every 50s for 10 minutes look at the queue");
  reply.resolve();
  await pi.until(() => toolResults(pi).length === 3);
  await pi.close();
  const { loops } = JSON.parse(readFileSync(world.find("home/.pi/loops/*.json")[0], "utf8"));
  expect(loops.map(({ prompt, madeIn }) => [prompt, madeIn])).toEqual([
    ["earlier", "user-run"],
    ["asked for", undefined],
    ["added", "user-run"],
  ]);
});

test("a print run waits for the model to answer a phrase", async () => {
  const world = await newWorld();
  world.model.onWake = () => [{ say: "Which hour?" }];
  expect(await world.run([...world.piCommand(), "-p", "/loop every morning triage"])).toMatchObject({
    code: 0,
    stdout: "Which hour?\n",
  });
});

test("events come from other extensions and from the command line, and ours go out once", async () => {
  const world = await newWorld();
  const extension = `export default (pi) => pi.on("session_start", (_, ctx) => {
    for (const name of ["monitor:done", "loop:fire"]) pi.events.on(name, (payload) => ctx.ui.notify(name + JSON.stringify(payload)));
  });`;
  const pi = await world.pi({ extension });
  await pi.command("/loop event build:done Inspect");
  await pi.command("/test-emit build:done");
  await world.model.wake(/"from":"the bus"/);
  expect(await world.run([...CLI, "emit", "build:done", "-"], { input: "piped\n" })).toMatchObject({
    stdout: "1 loop fired\n",
  });
  await world.model.wake(/piped/);
  await pi.command("/loop event monitor:done Chain");
  await world.verb("run", "true");
  expect((await world.model.wake(/Chain/)).text).toMatch(/happened once/);
  await Promise.all([
    pi.notification(/^monitor:done.*"monitorId":"1".*"exitCode":0/),
    pi.notification(/^loop:fire.*"loopId":"2"/),
  ]);
});

test("a lifecycle loop hears neither its own creation, nor a guard's question, nor a run that it started", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  world.model.onWake = () => [{ call: ["bash", { command: "true" }] }, { say: "answered" }];
  await pi.use("LoopCreate", { trigger: "tool_execution_end", prompt: "Inspect", recurring: true });
  expect((await world.list()).wakes.pending).toBe(0);
  const answered = pi.next(({ type, message }) => type === "message_end" && message.content[0]?.text === "answered");
  await pi.use("MonitorCreate", { command: "sleep 300" });
  await answered;
  expect(world.model.wakes.map(({ text }) => text)).toEqual([
    expect.stringMatching(/happened once[\s\S]*"toolName":"MonitorCreate"/),
  ]);
  expect((await world.list()).wakes.pending).toBe(0);
});

test("a read-only wake blocks all else, also a tool that comes back and other loops, through a retry; then the tools return", async () => {
  const world = await newWorld();
  world.settings({ retry: { baseDelayMs: 1 } });
  const extension = `export default (pi) => {
    pi.on("tool_execution_end", ({ toolName }) => { if (toolName === "ls") pi.setActiveTools([...pi.getActiveTools(), "write"]); });
  };`;
  const pi = await world.pi({ extension });
  await pi.use("LoopCreate", { trigger: "5h", prompt: "other" });
  const before = world.model.toolNames;
  const calls = [
    ["ls", {}],
    ["write", { path: "x", content: "" }],
    ["LoopUpdate", { id: "1", status: "completed" }],
    ["LoopUpdate", { id: "#2", status: "completed" }],
  ];
  world.model.onWake = () =>
    [{ fail: 503 }, ...calls.map((call) => ({ call }))].filter(() => world.model.wakes.length === 1);
  await pi.use("LoopCreate", { trigger: "idle", prompt: "Observe", readOnly: true });
  await world.model.wake(/Observe/);
  expect(world.model.toolNames).toEqual([...READERS, "LoopUpdate"].sort());
  await pi.settled();
  expect([toolResults(pi).slice(2), existsSync(join(world.cwd, "x"))]).toEqual([
    ["ls ran", "write refused", "LoopUpdate refused", "LoopUpdate ran"],
    false,
  ]);
  await pi.use("bash", { command: "true" });
  expect(world.model.toolNames).toEqual(before);
});

test("the tools return after a crash in a read-only wake, and after /tree into one", async () => {
  const world = await newWorld();
  const first = await world.pi();
  world.model.onWake = () => [{ call: ["ls", {}] }, { after: new Promise(() => {}) }];
  await first.use("LoopCreate", { trigger: "in 1s", prompt: "Observe", readOnly: true });
  const before = world.model.requests[0].tools.map((tool) => tool.function.name).sort();
  await world.model.until(() => world.model.requests.length === 4);
  first.child.kill("SIGKILL");
  await first.exited;
  const second = await world.pi({ args: ["-c"] });
  await second.use("bash", { command: "true" });
  expect(world.model.toolNames).toEqual(before);
  const { entries } = (await second.request("get_entries")).data;
  await second.command(`/test-tree ${entries.find(({ message }) => message?.toolName === "ls").id}`);
  await second.use("bash", { command: "true" });
  expect([world.model.toolNames, world.model.wakesWith(/Observe/).length]).toEqual([before, 1]);
});

test("a second Pi on a session says so, fires nothing, and takes over when the first has gone", async () => {
  const world = await newWorld();
  const first = await world.pi();
  await first.use("LoopCreate", { trigger: "go", prompt: "Fired", recurring: true });
  await first.use("MonitorCreate", { command: "sleep 300" });
  const second = await world.pi({ args: ["-c"] });
  await second.notification(/also open in another Pi/);
  expect((await second.call("LoopCreate", { trigger: "1s", prompt: "x" })).text).toMatch(
    new RegExp(`process ${first.pid}`),
  );
  await second.command("/test-emit go");
  expect([(await world.list()).monitors.length, await world.verb("emit", "go")]).toEqual([1, "1 loop fired"]);
  await world.model.wake(/fire 1/);
  const tookOver = second.next(({ statusText }) => /1 loop/.test(statusText));
  await first.close();
  await tookOver;
  await second.command("/test-emit go");
  await world.model.wake(/fire 2/);
  expect(world.model.wakes).toHaveLength(2);
  await second.close();
  await (await world.pi({ args: ["-c"] })).use("LoopList");
  expect(world.model.wakes.at(-1).text).toMatch(/are gone[\s\S]*sleep 300/);
});

test("a session that is not saved leaves no loops behind", async () => {
  const world = await newWorld();
  const pi = await world.pi({ args: ["--no-session"] });
  await pi.command("/loop 5h private matter");
  const path = join(world.home, `.pi/loops/loops-${await pi.sessionId()}.json`);
  expect(existsSync(path)).toBe(true);
  await pi.close();
  expect(existsSync(path)).toBe(false);
});
