import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { CLI } from "../support/world.js";

/** Monitor #1 was typed after `!!`, and #2 is the agent's. `script` runs a verb as the agent's bash would. */
async function withPrivateMonitor() {
  const world = await newWorld();
  const pi = await world.pi();
  const printed = pi.next(({ type }) => type === "bash_execution_update");
  const result = pi.request("bash", { command: "echo PRIVATE; sleep 300", excludeFromContext: true });
  await printed;
  await pi.command("/monitors background");
  await result;
  await pi.use("MonitorCreate", { command: "sleep 301" });
  const env = { PI_SESSION_ID: await pi.sessionId() };
  return { world, pi, env, script: (...args) => world.run([...CLI, ...args], { env }) };
}

test("the agent's bash gets nothing of a !! command from the command line, and the user does", async () => {
  const { world, pi } = await withPrivateMonitor();
  const { text } = await pi.call("bash", { command: `${CLI.join(" ")} list; ${CLI.join(" ")} logs 1` });
  expect(text).toContain("sleep 301");
  expect(text).not.toContain("PRIVATE");
  expect(await world.verb("list")).toContain("PRIVATE");
  expect(await world.verb("logs", "1")).toBe("PRIVATE");
});

test("a script's lists leave a !! command out", async () => {
  const { script } = await withPrivateMonitor();
  for (const args of [[], ["list", "--json"], ["list", "--all"], ["list", "--all", "--json"], ["logs", "unknown"]]) {
    const { stdout, stderr } = await script(...args);
    expect(stdout + stderr, args.join(" ")).toContain("sleep 301");
    expect(stdout + stderr, args.join(" ")).not.toContain("PRIVATE");
  }
});

test("a script's verbs refuse a !! command, and its stop --all spares it", async () => {
  const { world, script } = await withPrivateMonitor();
  for (const [verb, ...rest] of [["logs"], ["wait"], ["stop"], ["restart"], ["mute"], ["attach"], ["input", "x"]]) {
    const refusal = { code: 1, stdout: "", stderr: expect.stringContaining("is the user's own") };
    expect(await script(verb, "1", ...rest), verb).toMatchObject(refusal);
  }
  await script("stop", "--all");
  expect((await world.list()).monitors.map(({ status }) => status)).toEqual(["running", "stopped"]);
});

test("a dashboard that a script has opened leaves a !! command out", async () => {
  const { world, env } = await withPrivateMonitor();
  const dashboard = world.terminal(CLI, { env });
  await dashboard.shows(/running +#2/);
  await dashboard.hides(/PRIVATE/);
});
