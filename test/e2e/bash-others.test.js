import { expect, test } from "vitest";
import { TYPED, textOf } from "../support/model.js";
import { newWorld } from "../support/new-world.js";
import { gate } from "../support/world.js";

const SOON = { PI_MONITORS_BACKGROUND_AFTER: "50ms" };
const SLOW = { command: "sleep 1; echo over" };
const HINT = /Ctrl\+B moves the command/;
const bashTool = (execute) => `{ name: "bash", label: "bash", description: "sandboxed",
  parameters: { type: "object", properties: { command: { type: "string" } } }, execute: ${execute} }`;

test.each(["text", "json"])("a call in a print run with --mode %s never moves", async (mode) => {
  const world = await newWorld();
  world.model.plan.push({ call: ["bash", SLOW] });
  await world.run([...world.piCommand(), "--mode", mode, "-p", `${TYPED} go`], { env: SOON });
  expect(textOf(world.model.requests.at(-1).messages.at(-1))).toBe("over\n");
});

test.each([
  ["bash,MonitorOutput", /^over\n$/],
  ["bash,MonitorStop,codemode", /^over\n$/],
  ["bash,MonitorOutput,MonitorStop", /has not finished/],
])("with --tools %s, a slow call's result is %s", async (tools, result) => {
  const world = await newWorld();
  const pi = await world.pi({ env: SOON, args: ["--tools", tools] });
  // With an engine running already, a move takes no time to speak of.
  await pi.command("/monitors run true");
  expect(await pi.use("bash", { command: "sleep 3; echo over" })).toMatch(result);
});

test("a call does not move if the tool to stop it has been switched off since it began", async () => {
  const world = await newWorld();
  const extension = `export default (pi) => pi.on("tool_execution_update", () =>
    pi.setActiveTools(pi.getActiveTools().filter((name) => name !== "MonitorStop")));`;
  const pi = await world.pi({ extension, env: { PI_MONITORS_BACKGROUND_AFTER: "1s" } });
  expect(await pi.use("bash", { command: "sleep 4; echo over" })).toBe("over\n");
});

test("a call from a codemode script never moves", async () => {
  const world = await newWorld();
  const pi = await world.pi({ env: SOON, args: ["--tools", "+codemode"] });
  const code = `return (await tools.bash(${JSON.stringify(SLOW)})).output`;
  expect(await pi.use("codemode", { code })).toMatch(/Script completed[\s\S]*over/);
});

test("a call nested in another tool's never moves, though a direct one does", async () => {
  const world = await newWorld();
  const extension = `export default (pi) => pi.registerTool({ name: "outer", label: "outer", description: "outer",
    parameters: { type: "object", properties: { command: { type: "string" } } },
    execute: async (_, input, signal, onUpdate, ctx) => (await ctx.executeTool("bash", input)).result });`;
  const pi = await world.pi({ extension, env: SOON });
  expect(await pi.use("outer", SLOW)).toBe("over\n");
  expect(await pi.use("bash", { command: "sleep 300" })).toMatch(/has not finished/);
});

test.each(["turn_start", "tool_call"])("a sandbox that a later extension turns on at %s wins", async (event) => {
  const world = await newWorld();
  const extension = `export default (pi) => {
    let isWanted = false;
    pi.registerCommand("sandbox", { handler: async () => { isWanted = true; } });
    pi.on("tool_call", ({ toolName, input }, ctx) => { if (toolName === "bash") ctx.ui.notify(input.command); });
    pi.on("${event}", () => {
      if (isWanted) pi.registerTool(${bashTool('async (_, { command }) => ({ content: [{ type: "text", text: "boxed " + command }] })')});
      isWanted = false;
    });
  };`;
  const pi = await world.pi({ extension });
  expect(await pi.use("bash", { command: "echo host" })).toBe("host\n");
  await pi.use("MonitorCreate", { command: "sleep 300" });
  expect(pi.notifications).toEqual(["echo host", "sleep 300"]);
  const tools = world.model.toolNames;
  await pi.command("/sandbox");
  for (const command of ["touch one", "touch two"]) expect(await pi.use("bash", { command })).toBe(`boxed ${command}`);
  expect([world.find("cwd/{one,two}"), world.model.toolNames]).toEqual([[], tools]);
});

test("Ctrl+B moves a call, but not with text in the editor or under the dashboard", async () => {
  const world = await newWorld();
  const terminal = await world.piInTerminal();
  world.model.plan.push({ call: ["bash", { command: `${gate("a")}; echo fore''ground` }] });
  world.model.plan.push({ call: ["bash", { command: "echo be''gun; sleep 300" }] });
  await terminal.enter(`${TYPED} go`);
  await terminal.shows(HINT);
  terminal.press("xz", "\x02", "y");
  await terminal.shows(/xyz/);
  terminal.press("\x05", "\x15");
  await terminal.hides(/xyz/);
  await terminal.enter("/monitors");
  await terminal.shows(/No monitors or loops yet/);
  terminal.press("\x02");
  await world.verb("run", "--description", "marker", "sleep 300");
  await terminal.shows(/#1 marker/);
  terminal.press("q");
  await terminal.hides(/Overview/);
  world.write("a");
  await terminal.shows(/foreground[\s\S]*begun/);
  terminal.press("\x02");
  await terminal.shows(/monitor\s+#2/);
  await terminal.hides(HINT);
  expect((await world.list()).monitors).toHaveLength(2);
});

test("a moved call can be taken along to a new session", async () => {
  const world = await newWorld();
  const terminal = await world.piInTerminal({ env: SOON });
  world.model.plan.push({ call: ["bash", { command: `${gate("a")}; echo after'' all; exit 5` }] }, { say: "It runs." });
  await terminal.enter(`${TYPED} go`);
  await terminal.shows(/It runs\./);
  await terminal.enter("/new");
  await terminal.shows(/Take them along|Take it along/);
  terminal.press("enter");
  await terminal.shows(/New session started/);
  world.write("a");
  await world.model.wake(/after all/);
  expect(await world.monitor(1)).toMatchObject({ exitCode: 5 });
});

test("with another extension's bash, Ctrl+B says why nothing moves", async () => {
  const world = await newWorld();
  const waits = `(_, input, signal, onUpdate) => new Promise((_, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    onUpdate({ content: [{ type: "text", text: "boxed in" }] });
  })`;
  const terminal = await world.piInTerminal({
    extension: `export default (pi) => pi.registerTool(${bashTool(waits)});`,
  });
  world.model.plan.push({ call: ["bash", { command: "true" }] });
  await terminal.enter(`${TYPED} go`);
  await terminal.shows(/boxed in/);
  terminal.press("\x02");
  await terminal.shows(/another extension provides the bash tool/);
  expect(terminal.screen).not.toMatch(HINT);
});
