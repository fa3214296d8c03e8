import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { GAVE_WAY } from "../../src/agent/monitor-facts.ts";
import { RESTART_MARK } from "../../src/output/runs.ts";
import { TYPED, textOf } from "../support/model.js";
import { newWorld } from "../support/new-world.js";
import { freePort, listen, serve } from "../support/ports.js";
import { eventually } from "../support/signals.js";
import { CLI, gate } from "../support/world.js";

const refusal = (reason) => ({ isError: true, text: expect.stringMatching(reason) });

test("a server is waited for, holds its port against others, and restarts only if the guards agree", async () => {
  const world = await newWorld();
  const extension = `import { existsSync } from "node:fs";
    export default (pi) => pi.on("tool_call", ({ toolName }) =>
      toolName === "bash" && existsSync("frozen") ? { block: true, reason: "frozen" } : undefined);`;
  const pi = await world.pi({ extension });
  const port = await freePort();
  const request = { command: serve(port), description: "web", ready: port, keep: true };
  expect(await pi.use("MonitorCreate", request)).toContain(`ready on port ${port}`);
  expect(await pi.use("MonitorCreate", request)).toMatch(/nothing new was started[\s\S]*ready on port/);
  expect(await pi.call("MonitorCreate", { command: "sleep 300", ready: port })).toMatchObject(
    refusal(/already taken, by .*#1/),
  );
  const foreignPort = (await listen()).address().port;
  expect(await pi.call("MonitorCreate", { command: "sleep 300", ready: foreignPort })).toMatchObject(
    refusal(/already taken, by another program/),
  );
  const first = await world.monitor(1);
  expect(first.ports).toEqual([port]);

  expect(await pi.use("MonitorUpdate", { monitorId: 1, restart: true })).toMatch(/#1 restarted.*\nIt is ready on port/);
  const second = await world.monitor(1);
  expect(second.pid).not.toBe(first.pid);

  const frozen = world.write("frozen");
  const change = { monitorId: 1, restart: true, keep: false };
  expect(await pi.call("MonitorUpdate", change)).toMatchObject(refusal(/frozen/));
  expect((await world.list()).monitors).toMatchObject([{ pid: second.pid, keep: true, ports: [port] }]);

  rmSync(frozen);
  await pi.use("MonitorStop", { monitorId: 1 });
  await listen(port);
  expect(await pi.call("MonitorUpdate", change)).toMatchObject(refusal(/already taken/));
  expect(world.model.wakes).toEqual([]);
});

test("logs marks restarts, also while it follows, and not when it is raw", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  world.write("out", "one");
  await pi.use("MonitorCreate", { command: `cat out; ${gate("go")}` });
  const follower = spawn(CLI[0], [CLI[1], "logs", "1", "-f"], { cwd: world.cwd, env: world.env });
  const closed = once(follower, "close");
  let followed = "";
  follower.stdout.setEncoding("utf8").on("data", (text) => {
    followed += text;
  });
  const { logPath } = await world.monitor(1);
  await eventually(() => readFileSync(logPath, "utf8") === "one");
  world.write("out", "two\n");
  await pi.use("MonitorUpdate", { monitorId: 1, restart: true });
  await eventually(() => followed.includes("two"));
  world.write("out");
  await pi.use("MonitorUpdate", { monitorId: 1, restart: true });
  world.write("go");
  await closed;
  const marked = `one\n${RESTART_MARK}\ntwo\n${RESTART_MARK}\n`;
  expect(followed).toBe(marked);
  expect((await world.cli("logs", "1")).stdout).toBe(marked);
  expect((await world.cli("logs", "1", "--raw")).stdout).toBe("onetwo\n");
});

test("a wait shows its time and the latest line, and gives way once to a message", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const nextOf = (wanted, tool) => pi.next(({ type, toolName }) => type === wanted && toolName === tool);
  const shown = nextOf("tool_execution_update", "MonitorCreate");
  const created = nextOf("tool_execution_end", "MonitorCreate");
  const waitsAgain = nextOf("tool_execution_update", "MonitorOutput");
  const read = nextOf("tool_execution_end", "MonitorOutput");
  await pi.prompt(
    { call: ["MonitorCreate", { command: `echo compiling; ${gate("go")}; echo up; sleep 300`, ready: "^up" }] },
    { call: ["MonitorOutput", { monitorId: 1, wait: "1m", match: "^up" }] },
  );
  expect(textOf((await shown).partialResult)).toMatch(/^Waiting, \d+s so far\n(compiling)?$/);
  // A follow-up stays in Pi's queue while the second wait runs.
  await pi.prompt();
  expect(textOf((await created).result)).toContain(`${GAVE_WAY}\nIt is not ready yet`);
  expect(textOf((await waitsAgain).partialResult)).toMatch(/\ncompiling$/);
  await pi.request("prompt", { message: `${TYPED} stop waiting`, streamingBehavior: "steer" });
  expect(textOf((await read).result)).toContain(GAVE_WAY);
  world.write("go");
  expect((await world.model.wake(/: ready/)).text).toContain("up");
});
