import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { commandLinesInPs } from "../../src/process/command-lines.ts";
import { debuggerPortsAmong, withoutDebuggerPorts } from "../../src/process/debugger-ports.ts";
import { portsOf } from "../../src/process/ports.ts";
import { freePort, portsIn, serve } from "../support/ports.js";
import { eventually } from "../support/signals.js";

const IDLE = `'${process.execPath}' -e 'console.log("idle"); setInterval(() => {}, 1000)'`;

/** Starts a command as the leader of a session, and resolves once it has printed. */
async function start(command, env) {
  const child = spawn("/bin/sh", ["-c", `${command}; exit`], { detached: true, env: { ...process.env, ...env } });
  onTestFinished(() => void process.kill(-child.pid, "SIGKILL"));
  const [output] = await once(child.stdout, "data");
  return { pid: child.pid, output: String(output) };
}

const portsOfCommand = async (pid) => (await portsOf([pid])).get(pid);

test("the port of a child's inspector is left out, and its server's stays", async () => {
  const { pid, output } = await start(serve(), { NODE_OPTIONS: `--inspect=127.0.0.1:${await freePort()}` });
  const ports = await portsOfCommand(pid);
  expect(ports).toHaveLength(2);
  expect(await withoutDebuggerPorts(ports, pid)).toEqual(portsIn(output));
});

test("an inspector on any free port is left out", async () => {
  const { pid } = await start(IDLE, { NODE_OPTIONS: "--inspect=0" });
  const ports = await portsOfCommand(pid);
  expect(ports).toHaveLength(1);
  expect(await withoutDebuggerPorts(ports, pid)).toEqual([]);
});

test("ps gives a process's arguments and environment", async () => {
  const child = spawn("sleep", ["300"], { env: { PATH: process.env.PATH, NODE_OPTIONS: "--no-warnings --inspect" } });
  onTestFinished(() => void child.kill());
  await eventually(async () => (await commandLinesInPs([child.pid]))[0]?.program === "sleep");
  expect(await commandLinesInPs([child.pid])).toMatchObject([
    { pid: child.pid, args: "sleep 300", env: { NODE_OPTIONS: "--no-warnings --inspect" } },
  ]);
});

const JDWP = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n";

test.each([
  ["node --inspect app.js", {}, [3000, 9229], [9229]],
  ["node --inspect-brk=9300 app.js", {}, [9229, 9300], [9300]],
  ["node --inspect-wait=[::1]:9300 app.js", {}, [3000, 9300], [9300]],
  ["node --inspect=0.0.0.0 app.js", {}, [3000, 9229], [9229]],
  ["node --inspect --inspect-port=9230 worker.js", {}, [9230], [9230]],
  ["node --inspect=9300 app.js", { NODE_OPTIONS: "--inspect=9400" }, [9300, 9400], [9300]],
  ["node --inspect=0 app.js", {}, [3000, 50_000], [50_000]],
  ["node --inspect=0 app.js", {}, [50_000, 50_001], []],
  ["node app.js", {}, [9229], []],
  ["node --inspect-port=3000 app.js", {}, [3000], []],
  ["python3 app.py", { NODE_OPTIONS: "--inspect=0" }, [50_000], []],
  ["deno run --inspect app.ts", {}, [8000, 9229], [9229]],
  ["bun --inspect app.ts", {}, [3000, 6499], [6499]],
  ["bun --inspect=localhost:4000/prefix app.ts", {}, [3000, 4000], [4000]],
  ["bun app.ts", { BUN_INSPECT: "ws://localhost:4000/prefix" }, [3000, 4000], [4000]],
  [`java ${JDWP},address=*:5005 -jar app.jar`, {}, [5005, 8080], [5005]],
  ["java -jar app.jar", { JAVA_TOOL_OPTIONS: JDWP }, [8080, 50_000], [50_000]],
  ["python3 /lib/debugpy/adapter --for-server 50001 --port 5678", {}, [5678, 50_000], [5678, 50_000]],
  ["dlv debug --headless --listen=:2345", {}, [2345], [2345]],
  ["ruby app.rb", { RUBY_DEBUG_PORT: "12345" }, [3000, 12_345], [12_345]],
])("of %s with %j, among %j, the debugger has %j", (args, env, ports, expected) => {
  const [program] = args.split(" ");
  expect(debuggerPortsAmong(ports, { pid: 1, program, args, env })).toEqual(expected);
});
