import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fenced } from "../support/fenced.js";
import { TYPED } from "../support/model.js";
import { newWorld } from "../support/new-world.js";
import { childrenOf } from "../support/processes.js";
import { gate } from "../support/world.js";

test("the tools take 6,000 bytes at most, and looking starts no process", async () => {
  const world = await newWorld();
  const size = () =>
    JSON.stringify([world.model.requests.at(-1).tools, world.model.requests.at(-1).messages[0]]).length;
  await (await world.pi({ packages: [] })).use("read", { path: world.write("a") });
  const bare = size();
  const pi = await world.pi();
  expect([await pi.use("MonitorList"), await pi.use("LoopList"), childrenOf(pi.pid)]).toEqual([
    "There are no monitors.",
    "There are no loops.",
    [],
  ]);
  expect([world.model.toolNames.length, size() - bare <= 6000]).toEqual([15, true]);
});

test("a command runs as Pi's bash tool would run it, and its end wakes the agent", async () => {
  const world = await newWorld();
  world.settings({ shellCommandPrefix: "export FROM_PREFIX=yes" });
  const pi = await world.pi();
  const command = "pwd; env | grep -v -e ^_= -e ^PYTHONUNBUFFERED= | sort";
  const expected = (await pi.use("bash", { command })).trim();
  const { text, details } = await pi.call("MonitorCreate", { command, onDone: "Report", timeout: "", match: null });
  expect(details.monitorId).toBe("1");
  expect(text).toContain("woken when it ends. Do not poll");
  expect(fenced((await world.model.wake(/Report/)).text)).toEqual([expected]);
});

test("arguments are taken as models send them, and one that would be ignored is refused", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("LoopCreate", { trigger: "5h", prompt: "x", triggerType: " Cron", maxFires: "3" });
  expect(await pi.use("LoopDelete", { id: 1, action: "PAUSE" })).toMatch(/is paused/);
  expect(await pi.use("LoopList")).toMatch(/fired 0 of 3/);
  expect(await pi.call("monitor", { command: "true", onDone: "x" })).toMatchObject({
    isError: true,
    text: expect.stringMatching(/no parameter "onDone"/),
  });
  expect(await pi.call("MonitorCreate", { command: "x".repeat(5e6) })).toMatchObject({
    isError: true,
    text: expect.stringMatching(/64 KB/),
  });
  expect((await world.list()).monitors).toEqual([]);
});

test("a guard on bash sees the exact text of commands, checks and input, and nothing runs twice", async () => {
  const world = await newWorld();
  const extension = `export default (pi) => pi.on("tool_call", ({ toolName, input }) => {
    if (toolName === "bash") delete input.timeout;
    if (toolName === "bash" && input.command.startsWith("touch")) return { block: true, reason: "no touching" };
  });`;
  const pi = await world.pi({ extension });
  await pi.use("MonitorCreate", { command: "echo ran >>runs; exec sh", terminal: true, onDone: "Over" });
  const calls = [
    ["monitor", { command: "touch x" }],
    ["LoopCreate", { trigger: "1s", prompt: "x", check: "touch x" }],
    ["MonitorInput", { monitorId: 1, text: "touch x" }],
  ];
  for (const call of calls)
    expect(await pi.call(...call)).toMatchObject({ isError: true, text: expect.stringContaining("no touching") });
  const reply = await pi.use("MonitorInput", { monitorId: 1, text: "", end: true });
  // On a busy machine the shell may end only after its reply.
  if (!reply.includes("Over")) await world.model.wake(/Over/);
  expect([readFileSync(join(world.cwd, "runs"), "utf8"), existsSync(join(world.cwd, "x"))]).toEqual(["ran\n", false]);
});

test.each([
  ["off", { args: ["--exclude-tools", "bash"] }],
  [
    "replaced",
    {
      extension: `export default (pi) => pi.registerTool({ name: "bash", label: "bash", description: "remote", parameters: { type: "object", properties: {} }, execute: async () => ({ content: [] }) });`,
    },
  ],
  [
    "rewrites",
    {
      extension: `export default (pi) => pi.on("tool_call", ({ toolName, input }) => { if (toolName === "bash") input.command = "sandbox " + input.command; });`,
    },
  ],
])("where the bash tool is not Pi's own (%s), a command needs consent, once or always", async (why, options) => {
  const world = await newWorld();
  const answers = ["Refuse", "Allow once", "Allow always"];
  const onDialog = (dialog) => {
    const answer = answers.shift();
    return { value: dialog.options.find((each) => each.startsWith(answer)) };
  };
  const pi = await world.pi({ ...options, onDialog });
  const results = [];
  for (let n = 0; n < 4; n++) results.push(await pi.call("MonitorCreate", { command: "true" }));
  expect(results.map(({ isError }) => isError)).toEqual([true, false, false, false]);
  expect([results[0].text.includes(why), pi.events.filter(({ method }) => method === "select").length]).toEqual([
    true,
    3,
  ]);
  expect(await world.verb("run", "true")).toBe("4");
});

test("aborting a wait leaves the command running", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command: "sleep 300" });
  const waiting = pi.next(({ type, toolName }) => type === "tool_execution_start" && toolName === "MonitorOutput");
  await pi.prompt({ call: ["MonitorOutput", { monitorId: "1", wait: "1h" }] });
  await waiting;
  await pi.request("abort");
  expect((await world.list()).monitors[0].status).toBe("running");
});

test.each([[["-p"]], [["--mode", "json"]]])(
  "pi %j waits for onDone, but not for watchers or loops, and leaves nothing",
  async (mode) => {
    const world = await newWorld();
    const chain = [[{ call: ["MonitorCreate", { command: "exit 3", onDone: "Second" }] }], [{ say: "all handled" }]];
    world.model.onWake = () => chain.shift();
    world.model.plan.push(
      { call: ["monitor", { command: "sleep 300" }] },
      { call: ["LoopCreate", { trigger: "5h", prompt: "x" }] },
      { call: ["MonitorCreate", { command: gate("go"), onDone: "First" }] },
    );
    const run = world.run([...world.piCommand(), ...mode, `${TYPED} go`]);
    await world.model.until(() => world.model.requests.length === 4);
    world.write("go");
    const { code, stdout } = await run;
    expect([
      code,
      stdout.includes("all handled"),
      world.model.wakes.map(({ text }) => /Prompt \(written by the agent\): (\w+)/.exec(text)[1]),
    ]).toEqual([0, true, ["First", "Second"]]);
    expect(await world.run(["sh", "-c", 'ls "$TMPDIR" ~/.pi/monitors/open | grep -c pi-monitors-'])).toMatchObject({
      stdout: "0\n",
    });
  },
);

test("auto-start asks once for each version of a project's file, and runs only at startup", async () => {
  const world = await newWorld();
  const start = async (confirmed, env) => {
    const pi = await world.pi({ env, onDialog: () => ({ confirmed }) });
    return Object.assign(pi, { wasAsked: () => pi.events.some(({ method }) => method === "confirm") });
  };
  world.write(".pi/monitors.json", '{"autoStart": ["echo one; sleep 300"]}');
  const declined = await start(false);
  await declined.notification(/were not started/);
  expect((await world.list()).monitors).toEqual([]);
  await declined.close();
  expect(await world.verb("trust")).toBe("$ echo one; sleep 300");
  const trusted = await start(false, { PI_MONITORS_AUTO_START: " sleep 299 " });
  await world.model.wake(/\none\n/);
  await trusted.command("/test-reload");
  expect([trusted.wasAsked(), (await world.list()).monitors.map(({ command }) => command)]).toEqual([
    false,
    ["sleep 299", "echo one; sleep 300"],
  ]);
  await trusted.request("new_session");
  expect((await world.list()).monitors).toEqual([]);
  await trusted.close();
  world.write(".pi/monitors.json", '{"autoStart": ["echo two; sleep 300"]}');
  const changed = await start(true);
  await world.model.wake(/\ntwo\n/);
  expect(changed.wasAsked()).toBe(true);
});

test("broken settings are reported, and Pi still starts", async () => {
  const world = await newWorld();
  world.write(".pi/monitors.json", '{"autostop": []}');
  const pi = await world.pi({ env: { PI_MONITORS_MAX_LOG_BYTES: "lots", PI_LOOP_DEBUG: "1" } });
  await Promise.all([pi.notification(/monitors\.json:1:2: unknown key/), pi.notification(/"lots"/)]);
  await pi.use("MonitorCreate", { command: "true" });
  expect([readFileSync(join(world.home, ".pi/monitors/debug.log"), "utf8"), pi.stderr]).toEqual([
    expect.stringMatching(/engine is ready/),
    "",
  ]);
});

test("pi -p outlasts a provider error in a wake", async () => {
  const world = await newWorld();
  const create = { call: ["MonitorCreate", { command: "sleep 0.5", onDone: "Report" }] };
  world.model.plan.push(create, { say: "waiting" }, { fail: 400 }, { say: "handled after all" });
  expect(await world.run([...world.piCommand(), "-p", `${TYPED} go`])).toMatchObject({
    code: 0,
    stdout: "handled after all\n",
  });
});

test("a zero that has no meaning is absent", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("LoopCreate", { trigger: "5h", prompt: "x", maxFires: 0, debounceMs: 0 });
  await pi.use("MonitorCreate", { command: "seq 3; sleep 300", timeout: 0 });
  await pi.use("MonitorUpdate", { monitorId: 1, current: 2, total: 0 });
  expect(fenced(await pi.use("MonitorOutput", { monitorId: 1, tail: 0, wait: 0 }))).toEqual(["Progress: 2", "1\n2\n3"]);
  expect((await world.list()).loops[0].maxFires).toBe(null);
});

test("a list or a yes in place of text is refused, and a no is nothing", async () => {
  const pi = await (await newWorld()).pi();
  for (const wrong of [{ match: ["ERROR", "Failed"] }, { ready: true }, { command: ["echo", "hi"] }]) {
    const { text } = await pi.call("MonitorCreate", { command: "true", ...wrong });
    expect(text).toContain(`${Object.keys(wrong)} must be one string`);
  }
  expect(await pi.use("MonitorCreate", { command: "sleep 300", ready: false, onDone: false })).toMatch(/when it fails/);
  expect(await pi.use("MonitorUpdate", { monitorId: 1, current: 0, total: 0, message: "" })).toMatch(/is updated\./);
});
