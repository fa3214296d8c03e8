import { describe, expect, test } from "vitest";
import { SECOND } from "../../src/time/duration.ts";
import { Rig } from "../support/fixtures.js";
import { lacks } from "../support/processes.js";
import { eventually } from "../support/signals.js";
import { gate } from "../support/world.js";

const node = (script) => `node -e '${script}'`;
const python = (script) => `python3 -c '${script}'`;
const programsOf = (command) => command.match(/\b(?:python3|zsh|perl|script|ssh-keygen)\b/g) ?? [];

/** Lets time pass until the probe holds. */
function advanceUntil(rig, probe) {
  return eventually(() => {
    rig.clock.advance(SECOND / 2);
    return probe();
  });
}

const untilWaiting = (rig, monitor) => advanceUntil(rig, () => monitor.view().isWaitingForInput);

/** Another terminal is seen to wait three times, by when all those that began before it have been checked. */
async function letChecksRun(rig) {
  const control = await rig.run("while read -p 'More? '; do :; done", { terminal: true });
  for (let round = 0; round < 3; round++) {
    await untilWaiting(rig, control);
    await control.type({ text: "" });
  }
  await control.stop("agent");
}

async function start(command) {
  const rig = await Rig.start();
  return { rig, monitor: await rig.run(command, { terminal: true }) };
}

describe.runIf(process.platform === "linux")("a command that is blocked reading its terminal", () => {
  test.for([
    "echo 'Type yes or no.'; read",
    "read",
    "read -t 600",
    "read -e",
    "cat | sort",
    "head -1 </dev/tty",
    "sleep 300 & read",
    "zsh -fc read",
    "script -qc 'head -1' /dev/null",
    python("input()"),
    python("import readline; input()"),
    python("import select; p = select.poll(); p.register(0, select.POLLIN); p.poll()"),
    python("import threading; threading.Thread(target=input).start()"),
    node('console.log("Type yes or no."); readline.createInterface(process.stdin).once("line", () => {})'),
  ])("waits for input: %s", async (command, { skip }) => {
    skip(lacks(...programsOf(command)));
    const { rig, monitor } = await start(command);
    expect(await untilWaiting(rig, monitor)).toBe(true);
  });

  test.for([
    "echo up; sleep 300",
    "echo up; sleep 300 | cat",
    "echo up; until read -t 1; do :; done",
    node(
      'process.stdin.resume(); net.createServer().listen(0, "127.0.0.1", () => console.log("up, press h for help"))',
    ),
    node('process.stdin.resume(); fs.watch(".", () => {}); console.log("up")'),
    node('process.stdin.resume(); setInterval(() => {}, 1000); console.log("up")'),
    node('process.stdin.resume(); child_process.spawn("sleep", ["300"], { stdio: "inherit" }); console.log("up")'),
    python(
      'import select, socket; s = socket.create_server(("127.0.0.1", 0)); print("up"); select.select([0, s], [], [])',
    ),
    python(
      'import socket, threading; s = socket.create_server(("127.0.0.1", 0)); threading.Timer(0.1, lambda: (print("up"), input())).start(); s.accept()',
    ),
    python('import os, pty, time; pid, _ = pty.fork(); print("up"); time.sleep(300) if pid else input()'),
  ])("is not this one: %s", async (command, { skip }) => {
    skip(lacks(...programsOf(command)));
    const { rig, monitor } = await start(command);
    await rig.printed(monitor, "up");
    await letChecksRun(rig);
    expect(monitor.view().isWaitingForInput).toBe(false);
  });

  test("is noticed when it begins to read after a silence", async () => {
    const { rig, monitor } = await start(`echo Checking.; ${gate("go")}; read`);
    await letChecksRun(rig);
    rig.write("go");
    await untilWaiting(rig, monitor);
    expect(rig.wake()).toMatch(/waiting for input[\s\S]*Checking\./);
  });

  test("has its last line as the headline", async () => {
    const { rig, monitor } = await start("echo 'Type yes or no.'; read");
    await untilWaiting(rig, monitor);
    expect(monitor.view().headline.text).toBe("Type yes or no.");
  });

  test("no longer waits once it has gone on by itself", async () => {
    const { rig, monitor } = await start(`head -1 </dev/tty & ${gate("go")}; kill $!; sleep 300`);
    await untilWaiting(rig, monitor);
    rig.write("go");
    await advanceUntil(rig, () => !monitor.view().isWaitingForInput);
    expect(rig.wake()).toBeUndefined();
  });

  test("wakes the agent once, however much its other processes print", async () => {
    const { rig, monitor } = await start(`echo Serving.; (${gate("go")}; echo GET /; sleep 300) & read`);
    await untilWaiting(rig, monitor);
    expect(rig.wake()).toContain("waiting for input");
    rig.write("go");
    await rig.printed(monitor, "GET /");
    await untilWaiting(rig, monitor);
    expect(rig.wake(60 * SECOND)).toBeUndefined();
  });

  test("wakes the agent again for the question after an answer", async () => {
    const { rig, monitor } = await start("echo First.; read; echo Second.; read");
    await untilWaiting(rig, monitor);
    rig.wake();
    await monitor.type({ text: "yes" });
    await rig.printed(monitor, "Second.");
    expect(await advanceUntil(rig, () => rig.wake())).toMatch(/waiting for input[\s\S]*Second\./);
  });
});

describe("a prompt for a secret", () => {
  test.for(["read -rsp 'Password: '", python("import getpass; getpass.getpass()"), "ssh-keygen -q -t ed25519 -f key"])(
    "is known by its terminal's settings: %s",
    async (command, { skip }) => {
      skip(lacks(...programsOf(command)));
      const { rig, monitor } = await start(command);
      await untilWaiting(rig, monitor);
      expect(monitor.console.isAskingForSecret).toBe(true);
    },
  );

  test.for(["read -p 'Password: '", "read -rsn1 -p 'Press any key'", "bash --norc", "python3 -q", "node"])(
    "is not this one: %s",
    async (command, { skip }) => {
      skip(lacks(...programsOf(command)));
      const { rig, monitor } = await start(command);
      await untilWaiting(rig, monitor);
      expect(monitor.console.isAskingForSecret).toBe(false);
    },
  );

  test("is not a command that only works with echo off", async () => {
    const { rig, monitor } = await start("stty -echo; echo up; sleep 300");
    await rig.printed(monitor, "up");
    await letChecksRun(rig);
    expect(monitor.console.isAskingForSecret).toBe(false);
  });

  test("lasts while its answer is typed, and ends with Enter", async () => {
    const { rig, monitor } = await start("read -rsp 'Password: '; sleep 300");
    await untilWaiting(rig, monitor);
    await monitor.type({ keys: "a b" });
    expect(monitor.console.isAskingForSecret).toBe(true);
    await monitor.type({ keys: "Enter" });
    expect(monitor.console.isAskingForSecret).toBe(false);
  });

  test("ends when the command goes on without an answer, though it never falls quiet", async () => {
    const asks = "stty -echo; printf 'Password: '; head -1 </dev/tty &";
    const { rig, monitor } = await start(`${asks} ${gate("go")}; kill $!; while echo working; do sleep 0.01; done`);
    await untilWaiting(rig, monitor);
    rig.write("go");
    expect(await advanceUntil(rig, () => !monitor.console.isAskingForSecret)).toBe(true);
  });
});
