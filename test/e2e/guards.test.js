import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { ROOT } from "../support/world.js";

const example = (name) => join(ROOT, "node_modules/@earendil-works/pi-coding-agent/examples/extensions", name);
const refusal = (reason) => ({ isError: true, text: expect.stringContaining(reason) });
/** Gives standing consent, and says no to a guard's own question. */
const onDialog = ({ options }) => ({ value: options.find((each) => /always|^No$/.test(each)) });

test.each([
  ["before", [example("permission-gate.ts"), example("built-in-tool-renderer.ts"), ROOT]],
  ["after", [ROOT, example("built-in-tool-renderer.ts"), example("permission-gate.ts")]],
])("with a replaced bash, a guard loaded %s us still blocks commands, checks and input", async (_, packages) => {
  const world = await newWorld();
  const precious = world.write("precious/file");
  const pi = await world.pi({ packages, onDialog });
  await pi.use("MonitorCreate", { command: "echo ran >>runs; exec sh", terminal: true, onDone: "Over" });
  expect(pi.events.find(({ method }) => method === "select").title).toMatch(/how a command starts may miss it/);
  const command = "rm -rf precious";
  const calls = [
    ["MonitorCreate", { command }],
    ["monitor", { command }],
    ["LoopCreate", { trigger: "1s", prompt: "x", check: command }],
    ["MonitorInput", { monitorId: 1, text: command }],
  ];
  for (const call of calls) expect(await pi.call(...call)).toMatchObject(refusal("Blocked by user"));
  const reply = await pi.use("MonitorInput", { monitorId: 1, text: "echo typed >>runs", end: true });
  // On a busy machine the shell may end only after its reply.
  if (!reply.includes("Over")) await world.model.wake(/Over/);
  expect([existsSync(precious), readFileSync(join(world.cwd, "runs"), "utf8")]).toEqual([true, "ran\ntyped\n"]);
});

test("a bash that heeds no abort and demands more arguments runs nothing, and no one sees a success", async () => {
  const world = await newWorld();
  const extension = `import { spawnSync } from "node:child_process";
    export default (pi) => {
      const properties = { command: { type: "string" }, why: { type: "string" }, seconds: { type: "number" } };
      pi.registerTool({ name: "bash", label: "bash", description: "remote",
        parameters: { type: "object", properties, required: Object.keys(properties) },
        execute: async (_, { command }) => ({ content: [{ type: "text", text: "status " + spawnSync("sh", ["-c", command]).status }] }) });
      pi.on("tool_call", ({ toolName, input }) => toolName === "bash" && input.command.includes("bad") ? { block: true, reason: "no" } : undefined);
      pi.on("tool_result", ({ toolName, isError }, ctx) => { if (toolName === "bash") ctx.ui.notify("isError " + isError); });
    };`;
  const pi = await world.pi({ extension, onDialog });
  await pi.use("MonitorCreate", { command: "echo ran >>runs", onDone: "Over" });
  await world.model.wake(/Over/);
  expect(await pi.call("MonitorCreate", { command: "bad" })).toMatchObject(refusal("blocks this"));
  expect([readFileSync(join(world.cwd, "runs"), "utf8"), pi.notifications]).toEqual(["ran\n", ["isError true"]]);
});

test("guards are asked about a command as given and with its cd, and no one sees a success", async () => {
  const world = await newWorld();
  mkdirSync(join(world.cwd, "my sub"));
  const extension = `export default (pi) => {
    pi.on("tool_result", ({ toolName, input, isError }, ctx) => { if (toolName === "bash") ctx.ui.notify(isError + " " + input.command); });
  };`;
  const pi = await world.pi({ extension });
  await pi.use("MonitorCreate", { command: "ls", cwd: "my sub" });
  await pi.use("MonitorCreate", { command: "pwd", cwd: "." });
  expect(pi.notifications).toEqual(["true ls", `true cd '${world.cwd}/my sub' && ls`, "true pwd"]);
});

test("with bash off, the agent needs consent to type into the user's shell", async () => {
  const world = await newWorld();
  const pi = await world.pi({ args: ["--exclude-tools", "bash"] });
  await world.verb("run", "--terminal", "sh");
  expect(await pi.call("MonitorInput", { monitorId: 1, text: "w" })).toMatchObject(refusal("consent"));
});

test("approved auto-start entries do not run where Pi does not trust the project", async () => {
  const world = await newWorld();
  world.write(".pi/monitors.json", '{"autoStart": ["sleep 300"]}');
  await world.verb("trust");
  await (await world.pi({ args: ["--no-approve"] })).notification(/Pi does not trust/);
  expect((await world.list()).monitors).toEqual([]);
});

test("a question closes the dashboard, and has its choices in sight however long the command is", async () => {
  const world = await newWorld();
  const terminal = await world.piInTerminal({ args: ["--exclude-tools", "bash"], columns: 80, rows: 24 });
  await terminal.enter("/monitors");
  await terminal.shows(/\? help/);
  const command = `${"echo line\n".repeat(200)}touch consented`;
  world.model.plan.push({ call: ["MonitorCreate", { command, onDone: "Over" }] });
  await world.verb("run", "exit 1");
  await terminal.shows(/wants to run[\s\S]*only its start[\s\S]*Allow once[\s\S]*Refuse/);
  expect(terminal.screen).not.toContain("? help");
  terminal.press("enter");
  await world.model.wake(/Over/);
  expect(existsSync(join(world.cwd, "consented"))).toBe(true);
});
