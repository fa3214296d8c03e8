import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TYPED, textOf } from "../support/model.js";
import { newWorld } from "../support/new-world.js";
import { gate, ROOT } from "../support/world.js";

const SDK = join(ROOT, "node_modules/@earendil-works/pi-coding-agent/dist/index.js");

/** Runs a program that has Pi's SDK as `sdk`, and finds pi-monitors among the installed packages. */
function runProgram(world, source) {
  world.settings({ defaultProvider: "local", defaultModel: "planned", packages: [ROOT] });
  const path = world.write(join(world.root, "program.mjs"), `import * as sdk from ${JSON.stringify(SDK)};\n${source}`);
  return world.run([process.execPath, path], { env: { PI_MONITORS_BACKGROUND_AFTER: "1m" } });
}

/** Its bash tool is Pi's own in every way that can be seen, but runs nothing. */
const withSandbox = (mode) => `
  const exec = async (command, cwd, options) => {
    options.onData(Buffer.from("in the sandbox"));
    return { exitCode: 0 };
  };
  const cwd = process.cwd();
  const plain = (await sdk.createAgentSession()).session;
  plain.dispose();
  const resourceLoader = new sdk.DefaultResourceLoader({ cwd, agentDir: sdk.getAgentDir() });
  await resourceLoader.reload();
  const session = new sdk.AgentSession({
    agent: plain.agent,
    sessionManager: plain.sessionManager,
    settingsManager: plain.settingsManager,
    modelRuntime: plain.modelRuntime,
    baseToolsOverride: { bash: sdk.createBashTool(cwd, { operations: { exec } }) },
    cwd,
    resourceLoader,
  });
  await session.bindExtensions({ mode: "${mode}" });
  await session.prompt("${TYPED} go");
  session.dispose();`;

const lastResult = ({ model }) => textOf(model.requests.at(-1).messages.findLast(({ role }) => role === "tool"));

test("an embedding program's bash stays in charge", async () => {
  const world = await newWorld();
  world.model.plan.push({ call: ["bash", { command: "touch on-host" }] });
  await runProgram(world, withSandbox("rpc"));
  expect(lastResult(world)).toBe("in the sandbox");
  expect(existsSync(join(world.cwd, "on-host"))).toBe(false);
});

test.each([
  ["MonitorCreate", { command: "touch on-host" }],
  ["LoopCreate", { trigger: "1s", prompt: "look", check: "touch on-host" }],
])("beside an embedding program's bash, %s needs consent", async (tool, args) => {
  const world = await newWorld();
  world.model.plan.push({ call: [tool, args] });
  await runProgram(world, withSandbox("print"));
  expect(lastResult(world)).toMatch(/bash tool has been replaced, a command needs the user's consent/);
  expect(existsSync(join(world.cwd, "on-host"))).toBe(false);
});

test.each([
  ["print", "session.dispose();"],
  ["rpc", "session.dispose();"],
  ["rpc", ""],
])("a program in %s mode exits by itself, with a monitor and a loop, after %j", async (mode, ending) => {
  const world = await newWorld();
  world.model.plan.push({
    calls: [
      ["MonitorCreate", { command: gate("never") }],
      ["LoopCreate", { trigger: "5h", prompt: "look" }],
    ],
  });
  const source = `const { session } = await sdk.createAgentSession();
    await session.bindExtensions({ mode: "${mode}" });
    await session.prompt("${TYPED} go");
    ${ending}`;
  expect(await runProgram(world, source)).toMatchObject({ code: 0, stderr: "" });
});

test("disposing of a session stops its monitors, while the program goes on", async () => {
  const world = await newWorld();
  world.model.plan.push({
    call: ["MonitorCreate", { command: "trap 'touch stopped' TERM; echo up; sleep 300 & wait", ready: "^up" }],
  });
  const source = `import { existsSync } from "node:fs";
    import { setTimeout } from "node:timers/promises";
    const { session } = await sdk.createAgentSession();
    await session.bindExtensions({});
    await session.prompt("${TYPED} go");
    session.dispose();
    while (!existsSync("stopped")) await setTimeout(20);`;
  expect(await runProgram(world, source)).toMatchObject({ code: 0, stderr: "" });
});
