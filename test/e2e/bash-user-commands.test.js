import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { isAlive } from "../support/processes.js";
import { eventually } from "../support/signals.js";
import { gate, ROOT } from "../support/world.js";

const BOXED = `{ exec: async (command, cwd, { onData }) => { onData(Buffer.from("boxed")); return { exitCode: 0 }; } }`;

/** Runs a command as `!` does, and resolves once it has printed `begun`. `result` resolves when Pi has answered. */
async function startCommand(pi, command, options) {
  const printed = pi.next(({ type, delta }) => type === "bash_execution_update" && delta.includes("begun"));
  const result = pi.request("bash", { command, ...options }).then(({ data }) => data);
  await printed;
  return { result };
}

async function recordsOf(pi) {
  const { messages } = (await pi.request("get_messages")).data;
  return messages.filter(({ role }) => role === "bashExecution").map(({ timestamp: _, ...record }) => record);
}

test("Ctrl+B moves a ! command, which Esc then leaves alone", async () => {
  const world = await newWorld();
  const terminal = await world.piInTerminal();
  await terminal.enter(`!echo be''gun; ${gate("a")}; echo later; exit 7`);
  await terminal.shows(/begun[\s\S]*Ctrl\+B moves the command/);
  terminal.press("\x02");
  await terminal.shows(/has not finished[\s\S]*monitor\s+#1/);
  await terminal.hides(/Running\.\.\./);
  await terminal.enter("!echo se''cond; sleep 300");
  await terminal.shows(/second/);
  terminal.press("escape");
  await terminal.shows(/\(cancelled\)/);
  world.write("a");
  await eventually(async () => (await world.monitor(1)).exitCode === 7);
  expect(await world.verb("logs", "1", "--raw")).toBe("begun\nlater");
});

test.each([false, true])(
  "the record of a moved command has no exit code, and excludeFromContext stays %s",
  async (excludeFromContext) => {
    const world = await newWorld();
    const pi = await world.pi();
    const { result } = await startCommand(pi, "echo begun; sleep 300", { excludeFromContext });
    await pi.command("/monitors background");
    expect(await result).not.toHaveProperty("exitCode");
    const [record] = await recordsOf(pi);
    expect(record).toEqual({
      role: "bashExecution",
      command: "echo begun; sleep 300",
      output: expect.stringMatching(/^begun\n\n\[pi-monitors\] The command has not finished.*monitor #1\.$/),
      cancelled: false,
      truncated: false,
      excludeFromContext,
    });
  },
);

test("the log of a moved command holds all of a long output, and not the note", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await startCommand(pi, `seq 50000; echo begun; ${gate("a")}; echo over`);
  await pi.command("/monitors background");
  world.write("a");
  await eventually(async () => (await world.monitor(1)).exitCode === 0);
  const numbers = Array.from({ length: 50_000 }, (_, index) => index + 1);
  expect(await world.verb("logs", "1", "--raw")).toBe([...numbers, "begun", "over"].join("\n"));
});

test("a command can still move after a reload", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.command("/test-reload");
  const { result } = await startCommand(pi, "echo begun; sleep 300");
  await pi.command("/monitors background");
  expect((await result).output).toMatch(/monitor #1/);
});

test("a command that no one moves has Pi's own record, however long it runs", async () => {
  const world = await newWorld();
  chmodSync(world.write(join(world.home, "shell"), '#!/bin/sh\nWRAPPED=wrapped exec bash "$@"\n'), 0o755);
  world.settings({ shellPath: "~/shell", shellCommandPrefix: "PREFIXED=prefixed" });
  const commands = ['echo "$PREFIXED $WRAPPED $PI_SESSION_ID"', "sleep 2; exit 3", "kill -TERM $$", "cat; pwd"];
  const run = async (packages) => {
    const pi = await world.pi({ packages, env: { PI_MONITORS_BACKGROUND_AFTER: "50ms" } });
    for (const command of commands) await pi.request("bash", { command });
    const { result } = await startCommand(pi, "sleep 300 & echo $! >child; echo begun; wait");
    await pi.request("abort_bash");
    await result;
    await eventually(() => !isAlive(Number(readFileSync(join(world.cwd, "child"), "utf8"))));
    return recordsOf(pi);
  };
  const bare = await run([]);
  expect(bare[0].output).toMatch(/prefixed wrapped/);
  expect(await run([ROOT])).toEqual(bare);
});

test.each(["before", "after"])("an extension that handles user_bash keeps it, if loaded %s us", async (order) => {
  const world = await newWorld();
  const sandbox = world.write(
    join(world.root, "sandbox.ts"),
    `export default (pi) => pi.on("user_bash", () => ({ operations: { exec: (command, cwd, { onData, signal }) =>
      new Promise((_, reject) => { signal.onabort = reject; onData(Buffer.from("begun in a box")); }) } }));`,
  );
  const pi = await world.pi({ packages: order === "before" ? [sandbox, ROOT] : [ROOT, sandbox] });
  const { result } = await startCommand(pi, "echo begun on the host");
  await pi.command("/monitors background");
  await pi.notification(/another extension handles this ! command/);
  await pi.request("abort_bash");
  expect((await result).output).toBe("begun in a box");
});

test("a sandbox that is patched into Pi's executeBash as its default is not bypassed", async () => {
  const world = await newWorld();
  const extension = `import { AgentSession } from "@earendil-works/pi-coding-agent";
    export default () => {
      const { executeBash } = AgentSession.prototype;
      AgentSession.prototype.executeBash = function (command, onChunk, options) {
        return executeBash.call(this, command, onChunk, { ...options, operations: options.operations ?? ${BOXED} });
      };
    };`;
  const pi = await world.pi({ extension });
  expect((await pi.request("bash", { command: "echo host" })).data.output).toBe("boxed");
});

test("the end of a moved ! command wakes the agent with its output", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await startCommand(pi, `echo begun; ${gate("a")}; echo la''ter`);
  await pi.command("/monitors background");
  world.write("a");
  expect((await world.model.wake(/exit code 0/)).text).toMatch(/The user started it[\s\S]*later/);
});

test("nothing of a moved !! command reaches the model, and its end calls the person", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("LoopCreate", { trigger: "monitor:finished", prompt: "Look" });
  for (const gateName of ["a", "never"]) {
    await startCommand(pi, `echo begun PRIVATE; ${gate(gateName)}; exit 3`, { excludeFromContext: true });
    await pi.command("/monitors background");
  }
  world.write("a");
  await pi.notification(/has ended \(error, exit code 3\)/);
  expect(await pi.use("MonitorList")).toBe("There are no monitors.");
  for (const [tool, args] of [["MonitorOutput"], ["MonitorUpdate", { restart: true }], ["MonitorStop"]]) {
    expect((await pi.call(tool, { monitorId: "2", ...args })).text).toContain("is the user's own");
  }
  expect((await pi.call("MonitorOutput", { monitorId: "unknown" })).text).toContain("There are no monitors.");
  await pi.close();
  await (await world.pi({ args: ["-c"] })).notes();
  expect(JSON.stringify(world.model.requests)).not.toContain("PRIVATE");
});
