import { expect, test } from "vitest";
import { TYPED, textOf } from "../support/model.js";
import { newWorld } from "../support/new-world.js";
import { eventually } from "../support/signals.js";
import { CLI, gate, ROOT } from "../support/world.js";

const inBash = (pi) =>
  pi.next(
    ({ type, toolName, parentToolCallId }) =>
      type === "tool_execution_start" && toolName === "bash" && !parentToolCallId,
  );
const status = (pi, pattern) =>
  pi.until(() => pattern.test(pi.events.findLast(({ method }) => method === "setStatus")?.statusText));

test("ends wait for the run and come as one, while an urgent one enters it after the tool's result", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const busy = inBash(pi);
  await pi.prompt(
    { call: ["MonitorCreate", { command: gate("end"), onDone: "Hurry", urgent: true }] },
    { call: ["bash", { command: gate("go") }] },
    { say: "run over" },
  );
  await busy;
  for (const prompt of ["First", "Second"]) await world.verb("run", "--on-done", prompt, "true");
  world.write("end");
  await status(pi, /3 wakes pending/);
  world.write("go");
  await world.model.wake(/First/);
  const last = world.model.requests.at(-1).messages.slice(-5);
  expect(last.map(({ role }) => role)).toEqual(["tool", "user", "user", "assistant", "user"]);
  expect(last.slice(1).map(textOf)).toEqual(
    [/^[^#]*## Monitor #1[^#]*Hurry[^#]*$/, /The user started it/, /run over/, /First[\s\S]*Second/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );
});

test("after an abort the user's prompt is answered first; mute holds across a reload", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const busy = inBash(pi);
  await pi.prompt(
    { call: ["MonitorCreate", { command: "true", onDone: "First" }] },
    { call: ["bash", { command: "sleep 300" }] },
  );
  await busy;
  await pi.request("abort");
  await status(pi, /1 wake held \(after an abort\)/);
  await pi.prompt({ say: "answer" });
  await world.model.wake(/First/);
  expect(textOf(world.model.requests.at(-1).messages.at(-2))).toBe("answer");
  await pi.command("/monitors mute");
  await pi.request("abort");
  await pi.command("/test-reload");
  await world.verb("run", "--on-done", "Second", "true");
  await status(pi, /1 wake held \(muted\)/);
  await pi.command("/monitors");
  expect([pi.notifications.at(-1), world.model.wakes.length]).toEqual([
    expect.stringMatching(/Monitor #2.*completed[\s\S]*muted/),
    1,
  ]);
  await pi.command("/monitors unmute");
  await world.model.wake(/Second/);
});

test.each(["finished", "cancelled"])("a wake waits out a compaction that is %s", async (fate) => {
  const world = await newWorld();
  world.settings({ compaction: { keepRecentTokens: 1 } });
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command: "sleep 300", description: "dev server" });
  await pi.use("bash", { command: "true" });
  const summary = Promise.withResolvers();
  const requests = world.model.requests.length;
  world.model.plan.push({ say: "summary", after: summary.promise });
  const compacted = pi.request("compact");
  await world.model.until(() => world.model.requests.length > requests);
  await world.verb("run", "--on-done", "Report", "true");
  await status(pi, /1 wake pending/);
  expect(world.model.wakesWith(/Report/)).toEqual([]);
  if (fate === "finished") summary.resolve();
  else await Promise.all([pi.request("abort_compaction"), pi.request("abort")]);
  expect((await compacted).success).toBe(fate === "finished");
  await world.model.wake(/Report/);
  expect(world.model.wakesWith(/are live[\s\S]*dev server/)).toHaveLength(fate === "finished" ? 1 : 0);
});

test("after /tree the model is told what is live, without a turn", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("bash", { command: "true" });
  const { leafId } = (await pi.request("get_entries")).data;
  await pi.use("MonitorCreate", { command: "sleep 300", description: "dev server" });
  await pi.command(`/test-tree ${leafId}`);
  expect(world.model.requests).toHaveLength(4);
  expect((await pi.call("MonitorCreate", { command: "sleep 301" })).details.monitorId).toBe("2");
  expect(world.model.wakes.map(({ text }) => text)).toEqual([
    expect.stringMatching(/are live[\s\S]*#1 \(dev server\): running/),
  ]);
});

test("a branch from before a wake hears that the monitor has ended, and can read it anew", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command: `${gate("go")}; echo Error: late; exit 1`, description: "build" });
  const { leafId } = (await pi.request("get_entries")).data;
  const answered = pi.settled();
  world.write("go");
  await answered;
  await pi.command(`/test-tree ${leafId}`);
  expect(await pi.use("MonitorOutput", { monitorId: 1, unread: true })).toContain("\nError: late\n");
  await world.model.wake(/have ended[\s\S]*#1 \(build\): error/);
});

test("a wake that met a provider error holds the others, and is not sent again", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  world.model.plan.push({ fail: 401 });
  await world.verb("run", "--on-done", "First", "true");
  await world.model.wake(/First/);
  await world.verb("run", "--on-done", "Second", "true");
  await status(pi, /1 wake held \(provider error\)/);
  await pi.command("/monitors unmute");
  await world.model.wake(/Second/);
  const sent = world.model.requests
    .at(-1)
    .messages.filter(({ role }) => role === "user")
    .map(textOf);
  expect(sent).toEqual(
    [/First/, /#2.*\nThe user started it/, /provider error/, /Second/].map((pattern) => expect.stringMatching(pattern)),
  );
});

test("a wake goes once, though another extension is slow to let a run settle", async () => {
  const world = await newWorld();
  const pi = await world.pi({
    extension: `export default (pi) => pi.on("agent_settled", () => new Promise((done) => setTimeout(done, 400)));`,
  });
  await pi.use("MonitorCreate", { command: "true", onDone: "First" });
  await world.model.wake(/First/);
  await world.verb("run", "--on-done", "Second", "true");
  await world.model.wake(/Second/);
  expect(world.model.wakes).toHaveLength(2);
});

test("wakes wait while pi-ask's guard is up", async () => {
  const world = await newWorld();
  const extension = `export default (pi) => {
    let active = true;
    pi.events.on("pi-ask:guard:probe", (probe) => Object.assign(probe, { active }));
    pi.events.on("pi-ask:guard:released", () => { active = false; });
  };`;
  const pi = await world.pi({ extension });
  await world.verb("run", "--on-done", "Report", "true");
  await status(pi, /1 wake pending/);
  expect([(await world.list()).wakes.pending, world.model.wakes]).toEqual([1, []]);
  await pi.command("/test-emit pi-ask:guard:released");
  await world.model.wake(/Report/);
});

/** An extension whose hook, for a text with "slow" in it, says so and waits for the file `go`. */
const slowHook = (event, then = "") => `import { existsSync } from "node:fs";
  export default (pi) => pi.on("${event}", async (event, ctx) => {
    if (!JSON.stringify(event.text ?? event.message ?? "slow").includes("slow")) return;
    ctx.ui.notify("in the hook");
    while (!existsSync("go")) await new Promise((done) => setTimeout(done, 10));
    ${then}
  });`;

test.each([
  ["before", (hook) => [hook, ROOT]],
  ["after", (hook) => [ROOT, hook]],
])("a prompt in a slow input hook %s ours reaches the model once, and then the wake does", async (_, order) => {
  const world = await newWorld();
  const hook = world.write("hook.ts", slowHook("input", 'return { action: "transform", text: event.text + "!" };'));
  const pi = await world.pi({ packages: order(hook) });
  const typed = pi.command(`${TYPED} slow`);
  await pi.notification(/in the hook/);
  await world.verb("run", "--on-done", "Report", "true");
  await status(pi, /1 wake pending/);
  world.write("go");
  expect((await typed).success).toBe(true);
  await world.model.wake(/Report/);
  const sent = world.model.requests.at(-1).messages.filter(({ role }) => role === "user");
  expect(sent.map(textOf).filter((text) => text.startsWith(TYPED))).toEqual([`${TYPED} slow!`]);
});

test("a prompt that a hook swallows holds no wake, and one sent as a wake begins enters its run", async () => {
  const world = await newWorld();
  world.write("go");
  const pi = await world.pi({ extension: slowHook("input", 'return { action: "handled" };') });
  await pi.command("slow");
  const answer = Promise.withResolvers();
  world.model.plan.push({ after: answer.promise });
  await world.verb("run", "--on-done", "Report", "true");
  await world.model.wake(/Report/);
  expect((await pi.command(`${TYPED} mine`)).success).toBe(true);
  answer.resolve();
  await world.model.until(() => textOf(world.model.requests.at(-1).messages.at(-1)) === `${TYPED} mine`);
});

test.each(["before_agent_start", "turn_end"])(
  "a wake held up in a slow %s hook loses what was stopped meanwhile",
  async (event) => {
    const world = await newWorld();
    const pi = await world.pi({
      extension: slowHook(event).replace(
        'event.text ?? event.message ?? "slow"',
        "event.entries ?? event.message ?? 0",
      ),
    });
    const loop = ["LoopCreate", { trigger: "ping", prompt: "slow and stale" }];
    const urgent = [
      "MonitorCreate",
      { command: "echo slow and stale; sleep 300", match: "a", urgent: true, description: "job" },
    ];
    if (event === "turn_end") {
      await pi.prompt({ call: urgent }, { call: ["bash", { command: gate("pending") }] });
      await Promise.race([pi.notification(/in the hook/), status(pi, /1 wake pending/)]);
      await eventually(async () => (await world.list()).wakes.pending === 1);
      world.write("pending");
    } else {
      await pi.use(...loop);
      await world.verb("emit", "ping");
    }
    await pi.notification(/in the hook/);
    await world.verb(...(event === "turn_end" ? ["stop", "1"] : ["loop", "delete", "1"]));
    await pi.request("get_state");
    world.write("go");
    await world.model.wake(/withdrawn/);
    expect(world.model.wakesWith(/stale/)).toEqual([]);
  },
);

test("notes start no turn, and come as one message before the next request, also within a run", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  for (const id of ["1", "2"]) await world.verb("wait", await world.verb("run", `echo job ${id}`));
  expect(world.model.requests).toEqual([]);
  const wait = `${CLI.join(" ")} wait 3`;
  await pi.prompt({ call: ["MonitorCreate", { command: "true" }] }, { call: ["bash", { command: wait }] });
  await pi.settled();
  expect(world.model.wakes.map(({ text }) => text.match(/#\d.*completed/g).length)).toEqual([2, 1]);
  expect(world.model.requests).toHaveLength(3);
});
