import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { eventually } from "../support/signals.js";
import { gate, ROOT } from "../support/world.js";

const SECRET = /tok-[A-Z]+/;
const hookWith = (body) => `export default (pi) => pi.on("tool_result", async (event) => {
  if (event.toolName !== "bash" || event.parentToolCallId) return undefined;
  ${body}
  return { content: event.content.map((part) => ({ ...part, text: part.text.replace(/tok-[A-Z]+/g, "[hidden]") })) };
});`;

/** A command whose text does not hold what it prints. */
function script(world, text) {
  return `sh ${world.write(`${crypto.randomUUID()}.sh`, text)}`;
}

const sentTo = ({ model }) => JSON.stringify(model.requests);

test.each(["before", "after"])("a hook that is loaded %s us masks every way to the model", async (order) => {
  const world = await newWorld();
  const hook = world.write(join(world.root, "hook.ts"), hookWith(""));
  const pi = await world.pi({ packages: order === "before" ? [hook, ROOT] : [ROOT, hook] });

  const failing = script(world, `${gate("fail")}; echo 'a.c:1:2: error: tok-CAUSE'; seq 100; echo tok-TAIL; exit 1`);
  await pi.use("MonitorCreate", { command: failing });
  world.write("fail");
  expect((await world.model.wake(/exit code 1/)).text).toContain("error: [hidden]");

  const records = `echo '{"progress":{"message":"tok-PROGRESS"}}'; echo '{"monitorOutcome":{"status":"tok-STATUS"}}'`;
  const server = script(
    world,
    `echo tok-FIRST; echo up; ${gate("report")}; ${records}; echo WARN tok-MATCH; sleep 300`,
  );
  const request = { command: server, ready: "^up", match: "WARN", onSignal: "Look" };
  expect(await pi.use("MonitorCreate", request)).toContain("[hidden]\nup");
  world.write("report");
  await world.model.wake(/WARN \[hidden\]/);
  expect(await pi.use("MonitorOutput", { monitorId: "2", match: "WARN" })).toMatch(/^\d+: WARN \[hidden\]$/m);
  expect(await pi.use("MonitorUpdate", { monitorId: "2", current: 1 })).toContain("is updated");
  expect(await pi.use("MonitorList")).toContain("Progress: 1 [hidden]");

  const early = script(world, "echo tok-EARLY; exit 2");
  expect(await pi.use("MonitorCreate", { command: early, ready: "port" })).toContain("[hidden]");
  await pi.use("MonitorCreate", { command: script(world, "read a; echo tok-REPLY"), terminal: true });
  expect(await pi.use("MonitorInput", { monitorId: "4", text: "go" })).toContain("[hidden]");

  await pi.use("LoopCreate", { trigger: "ping", prompt: "CHECKED", check: script(world, "echo tok-CHECK") });
  await world.verb("emit", "ping", "tok-PAYLOAD");
  expect((await world.model.wake(/CHECKED/)).text.match(/\[hidden\]/g)).toHaveLength(2);
  expect(sentTo(world)).not.toMatch(SECRET);
});

test("the lines in the note of an adopted monitor are masked", async () => {
  const world = await newWorld();
  await world.verb("run", "--keep", "--watch", script(world, "echo tok-NIGHT; sleep 300"));
  await world.verb("wait", "1", "--match", "NIGHT");
  const pi = await world.pi({ extension: hookWith("") });
  expect(await pi.notes()).toMatch(/came meanwhile[\s\S]*\[hidden\]/);
  expect(sentTo(world)).not.toMatch(SECRET);
});

test("a hook gets the monitor's command, and an error only if that has failed", async () => {
  const world = await newWorld();
  const extension = hookWith('event.content[0].text += " <" + event.input.command + ", " + event.isError + ">";');
  const pi = await world.pi({ extension });
  for (const [id, code, isError] of [
    ["1", 0, false],
    ["2", 3, true],
  ]) {
    const command = `echo out; exit ${code}`;
    await world.verb("run", command);
    expect(await pi.use("MonitorOutput", { monitorId: id, wait: "1m" })).toContain(`out <${command}, ${isError}>`);
  }
});

test.each([
  ["throws", 'throw new Error("broken");', /withheld.*extra\.ts has failed/],
  ["hangs", "await new Promise(() => {});", /withheld.*did not answer/],
])("a hook that %s withholds the output, and not the wake", async (_, body, reason) => {
  const world = await newWorld();
  const pi = await world.pi({ extension: hookWith(body) });
  await pi.use("MonitorCreate", {
    command: script(world, `${gate("go")}; echo tok-KEY; exit 4`),
    onDone: "THE-PROMPT",
  });
  world.write("go");
  const { text } = await world.model.wake(/exit code 4/);
  expect(text).toContain("THE-PROMPT");
  expect(text).toMatch(reason);
  expect(await pi.use("MonitorOutput", { monitorId: "1" })).toMatch(reason);
  expect(sentTo(world)).not.toMatch(SECRET);
});

test("a script in codemode gets masked data", async () => {
  const world = await newWorld();
  const pi = await world.pi({ extension: hookWith(""), args: ["--tools", "+codemode"] });
  const code = `const { id } = await tools.MonitorCreate({ command: ${JSON.stringify(script(world, "echo tok-DATA"))} });
    return [await tools.MonitorOutput({ monitorId: id, wait: "1m" }), await tools.MonitorList({})];`;
  expect((await pi.use("codemode", { code })).match(/\[hidden\]/g)).toHaveLength(2);
  expect(sentTo(world)).not.toMatch(SECRET);
});

test("a hook that hangs on every result does not keep a monitor from starting", async () => {
  const world = await newWorld();
  const hook = world.write(
    join(world.root, "hook.ts"),
    `export default (pi) => pi.on("tool_result", (event) => (event.toolName === "bash" ? new Promise(() => {}) : undefined));`,
  );
  const pi = await world.pi({ packages: [hook, ROOT] });
  expect(await pi.use("MonitorCreate", { command: "sleep 300" })).toContain("Monitor #1 started");
});

test("a wake is not repeated if the agent has read the monitor while a hook was at that wake", async () => {
  const world = await newWorld();
  const extension = `import { existsSync, writeFileSync } from "node:fs";
    ${hookWith(`if (!existsSync("masking")) {
      writeFileSync("masking", "");
      while (!existsSync("masked")) await new Promise((resolve) => setTimeout(resolve, 20));
    }`)}`;
  const pi = await world.pi({ extension });
  await pi.use("MonitorCreate", { command: script(world, `${gate("go")}; echo out; exit 1`), onDone: "THE-PROMPT" });
  world.write("go");
  await eventually(() => existsSync(join(world.cwd, "masking")));
  expect(await pi.use("MonitorOutput", { monitorId: "1" })).toContain("exit code 1");
  world.write("masked");
  await pi.use("MonitorCreate", { command: "true", onDone: "LATER" });
  await world.model.wake(/LATER/);
  expect(world.model.wakes.filter(({ text }) => text.includes("THE-PROMPT"))).toEqual([]);
});
