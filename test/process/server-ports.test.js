import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { cpuSecondsOf } from "../../src/process/cpu-time.ts";
import { serverPortsOf } from "../../src/process/server-ports.ts";
import { portsIn, serve } from "../support/ports.js";

/** Starts a command as the leader of a session, and resolves once it has printed. */
async function start(command) {
  const child = spawn("/bin/sh", ["-c", `${command}; exit`], { detached: true });
  onTestFinished(() => void process.kill(-child.pid, "SIGKILL"));
  const [output] = await once(child.stdout, "data");
  return { pid: child.pid, port: portsIn(String(output))[0] };
}

test("a port below the ephemeral range is a server's, though it was not printed", async () => {
  const firstFreePort = `'${process.execPath}' -e 'let port = 21000;
    const s = net.createServer().on("error", () => s.listen(++port, "127.0.0.1"));
    s.listen(port, "127.0.0.1", () => console.log("port " + port))'`;
  const { pid, port } = await start(firstFreePort);
  expect(await serverPortsOf(pid, "")).toEqual([port]);
});

test.each([
  ["Local: http://localhost:\x1b[1mPORT\x1b[22m/", true],
  ["Listening on PORT.", true],
  ["", false],
  ["took 0.PORT s, PORT.5 ms, 1PORT bytes, in commit aPORTf", false],
  ["Debugger listening on ws://127.0.0.1:PORT/0f2c", false],
  ["Debugger listening on ws://[::1]:PORT/0f2c", false],
  ["Listening for transport dt_socket at address: PORT", false],
])("after the output %j, that an ephemeral port is a server's is %s", async (output, isServer) => {
  const { pid, port } = await start(serve());
  expect(await serverPortsOf(pid, output.replaceAll("PORT", port))).toEqual(isServer ? [port] : []);
});

test.runIf(process.platform === "linux")("a command's CPU time includes that of children that have ended", async () => {
  const work = `'${process.execPath}' -e 'while (process.cpuUsage().user < 300_000);'`;
  const { pid } = await start(`${work}; echo over; sleep 300`);
  expect(await cpuSecondsOf(pid)).toBeGreaterThan(0.25);
});
