import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { eventually } from "../support/signals.js";
import { CLI, gate } from "../support/world.js";

async function withPi() {
  const world = await newWorld();
  return Object.assign(world, { first: await world.pi() });
}

test("run takes words as words and one argument as shell text, in this folder and environment", async () => {
  const world = await withPi();
  mkdirSync(join(world.cwd, "sub"));
  await world.verb("run", "--", "printf", "%s|", "it's $HOME", "", "a  b");
  await world.run([...CLI, "run", "echo $MINE $(basename $PWD) $PI_SESSION_ID"], {
    cwd: join(world.cwd, "sub"),
    env: { MINE: "yes" },
  });
  expect([await world.verb("logs", "1", "-f"), await world.verb("logs", "#2", "-f")]).toEqual([
    "it's $HOME||a  b|",
    `yes sub ${await world.first.sessionId()}`,
  ]);
});

test("logs cleans unless it is raw, takes the last lines, follows to the end, and minds no closed pipe", async () => {
  const world = await withPi();
  await world.verb("run", `seq 200000; ${gate("go")}; printf '\\033[31mred\\033[0m\\n'; exit 5`);
  const following = world.cli("logs", "1", "--follow");
  world.write("go");
  expect([(await following).stdout.split("\n").length, (await world.cli("wait", "1")).code]).toEqual([200_002, 5]);
  expect([
    await world.verb("logs", "1", "-n", "2"),
    await world.verb("logs", "1", "-n1", "--raw"),
    await world.verb("logs", "1", "-n", "0"),
  ]).toEqual(["200000\nred", "\x1b[31mred\x1b[0m", ""]);
  expect(await world.run(["bash", "-o", "pipefail", "-c", `${CLI.join(" ")} logs 1 | head -1`])).toEqual({
    code: 0,
    stdout: "1\n",
    stderr: "",
  });
});

test("past the log cap, every view says what was dropped", async () => {
  const world = await newWorld();
  const pi = await world.pi({ env: { PI_MONITORS_MAX_LOG_BYTES: "100kB" } });
  await world.verb("run", "--on-done", "Report", "seq 1000000");
  const { text } = await world.model.wake(/Report/);
  const logs = await world.cli("logs", "1");
  const views = [
    text,
    logs.stderr,
    await world.verb("list"),
    await pi.use("MonitorList"),
    await pi.use("MonitorOutput", { monitorId: 1 }),
  ];
  for (const view of views) expect(view).toMatch(/log cap dropped the oldest 6\.\d MB/);
  expect(logs.stdout).toBe(readFileSync((await world.list()).monitors[0].logPath, "utf8"));
});

test("stop, restart, input and wait", async () => {
  const world = await withPi();
  await world.verb("run", "--terminal", 'read -r line; echo "got $line"');
  await world.verb("stop", "1");
  expect(await world.cli("wait", "1")).toMatchObject({
    code: 143,
    stderr: expect.stringMatching(/stopped by the user/),
  });
  await world.verb("restart", "1");
  await world.verb("input", "1", "two words");
  expect([await world.verb("logs", "1", "-f"), (await world.cli("wait", "1")).code]).toEqual([
    "──── restarted ────\ntwo words\ngot two words",
    0,
  ]);
});

test("list --json has null for what does not apply, and ISO times", async () => {
  const world = await withPi();
  await world.verb("run", "sleep 300");
  await world.first.command("/loop event go x");
  expect(await world.list()).toMatchObject({
    session: { id: await world.first.sessionId(), cwd: world.cwd, enginePid: expect.any(Number) },
    monitors: [
      {
        id: "1",
        status: "running",
        command: "sleep 300",
        pid: expect.any(Number),
        exitCode: null,
        signal: null,
        restarts: 0,
        progress: null,
        outcome: null,
      },
    ],
    loops: [
      {
        id: "1",
        status: "active",
        prompt: "x",
        trigger: "go",
        fireCount: 0,
        nextFireAt: null,
        expiresAt: expect.stringMatching(/^\d{4}-.*Z$/),
      },
    ],
  });
  expect(await world.verb()).toMatch(/^monitor 1 {2}sleep 300 .*\nloop 1 {2}x /);
});

test("the session is the one named, else the environment's, else the folder's, else a question", async () => {
  const world = await withPi();
  const elsewhere = join(world.root, "project two");
  mkdirSync(join(elsewhere, "deep"), { recursive: true });
  const [here, there] = [await world.first.sessionId(), await (await world.pi({ cwd: elsewhere })).sessionId()];
  const chosen = async (options, ...args) =>
    JSON.parse((await world.run([...CLI, "list", "--json", ...args], options)).stdout).session.id;
  const env = { PI_SESSION_ID: there };
  expect([
    await chosen({}),
    await chosen({ cwd: join(elsewhere, "deep") }),
    await chosen({ env }),
    await chosen({ env }, "--session", here),
  ]).toEqual([here, there, there, here]);
  expect(JSON.parse(await world.verb("sessions", "--json")).map(({ id }) => id)).toEqual([here, there]);
  const second = await (await world.pi()).sessionId();
  expect(await world.cli("list")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(new RegExp(`${here}[\\s\\S]*${second}`)),
  });
});

test.each([
  [["--help"], 0],
  [["--version"], 0],
  [["logs", "--help"], 0],
  [["nonsense"], 2],
  [["logs"], 2],
  [["logs", "one"], 1],
  [["stop"], 2],
  [["stop", "1", "--all"], 2],
  [["mute", "1", "--all"], 2],
  [["list", "--all", "--session", "a"], 2],
  [["wait", "1", "--timeout", "soon"], 2],
  [["list", "--all", "--json"], 0],
  [["logs", "1", "-n", "many"], 2],
  [["list", "extra"], 2],
  [["loop", "explode", "1"], 2],
  [["list"], 1],
  [["trust"], 1],
  [["demo"], 1],
])("pi-monitors %j exits with %i, and writes to one stream", async (args, code) => {
  const result = await (await newWorld()).cli(...args);
  expect([result.code, result.stdout !== "", result.stderr !== "", /\n\s+at /.test(result.stderr)]).toEqual([
    code,
    code === 0,
    code !== 0,
    false,
  ]);
});

test("/monitors link puts a working command into ~/.local/bin, and replaces nothing else", async () => {
  const world = await withPi();
  const path = world.write(join(world.home, ".local/bin/pi-monitors"), "mine");
  await world.first.command("/monitors link");
  expect([readFileSync(path, "utf8"), world.first.notifications.at(-1)]).toEqual([
    "mine",
    expect.stringMatching(/not a link/),
  ]);
  await world.run(["rm", path]);
  for (let n = 0; n < 2; n++) await world.first.command("/monitors link");
  expect(await world.run([path, "sessions"])).toMatchObject({ code: 0, stdout: expect.stringContaining(world.cwd) });
});

const refusal = (code, words) => ({ code, stderr: expect.stringMatching(words) });

test("a description means the latest run of a command that has been run again", async () => {
  const world = await newWorld();
  for (const id of ["1", "2"]) {
    await world.verb("run", "--keep", "--description", "api", "sleep 300");
    await world.verb("stop", "api");
    expect((await world.monitor(id)).status).toBe("stopped");
  }
});

test("a description does for an id, unless it fits two monitors or none", async () => {
  const world = await withPi();
  await world.verb("run", "--description", "Dev server", "echo up; sleep 300");
  expect(await world.verb("wait", "dev server", "--match", "up")).toBe("up");
  expect(await world.verb("logs", "Dev server")).toBe("up");
  expect(await world.cli("stop", "Dev")).toMatchObject(refusal(1, /No monitor is called "Dev"[\s\S]*#1/));
  await world.verb("run", "--description", "Dev server", "sleep 301");
  expect(await world.cli("stop", "Dev server")).toMatchObject(refusal(1, /2 monitors[\s\S]*#1[\s\S]*#2/));
  expect((await world.list()).monitors.map(({ status }) => status)).toEqual(["running", "running"]);
});

test("mute makes a monitor's wake wait, and unmute lets it go", async () => {
  const world = await withPi();
  await world.verb("run", "--description", "job", "--on-done", "Report", gate("go"));
  await world.verb("mute", "job");
  world.write("go");
  await world.verb("wait", "job");
  expect([(await world.monitor(1)).muted, world.model.wakes]).toEqual([true, []]);
  await world.verb("unmute", "job");
  await world.model.wake(/Report/);
  expect(await world.cli("mute", "7")).toMatchObject(refusal(1, /7/));
});

test("list --all shows every project, and stop --all stops only this session's monitors", async () => {
  const world = await withPi();
  const elsewhere = join(world.root, "other");
  mkdirSync(elsewhere);
  await world.pi({ cwd: elsewhere });
  const statuses = async () => {
    const { sessions } = JSON.parse(await world.verb("list", "--all", "--json"));
    return Object.fromEntries(
      sessions.map(({ session, monitors }) => [session.cwd, monitors.map(({ status }) => status)]),
    );
  };
  expect(await statuses()).toEqual({ [world.cwd]: [], [elsewhere]: [] });
  expect(world.find("tmp*/pi-monitors-*/journal")).toEqual([]);
  await world.run([...CLI, "run", "sleep 300"], { cwd: elsewhere });
  for (const command of ["sleep 301", "sleep 302"]) await world.verb("run", command);
  expect(await world.cli("stop", "--all")).toMatchObject(refusal(0, /Stopped 2 monitors/));
  expect(await statuses()).toEqual({ [world.cwd]: ["stopped", "stopped"], [elsewhere]: ["running"] });
});

test("run --ready returns once the command is ready, and fails with the cause if it ends before", async () => {
  const world = await withPi();
  const starting = world.cli("run", "--ready", "listening", `touch begun; ${gate("go")}; echo listening; sleep 300`);
  await eventually(() => world.find("cwd/begun").length > 0);
  world.write("go");
  expect(await starting).toMatchObject({ code: 0, stdout: "1\n", stderr: expect.stringMatching(/is ready/) });
  expect(await world.cli("run", "--ready", "listening", "echo 'error: no config'; exit 4")).toMatchObject(
    refusal(1, /ended before it was ready.*exit code 4[\s\S]*error: no config/),
  );
});

test("wait prints the line that matches, exits with 124 when time is up, and fails at an end with no match", async () => {
  const world = await withPi();
  await world.verb("run", `echo one; ${gate("go")}; echo two; ${gate("end")}`);
  for (const match of [[], ["--match", "two"]])
    expect(await world.cli("wait", "1", ...match, "--timeout", "1s")).toMatchObject(refusal(124, /still running/));
  const waiting = world.cli("wait", "1", "--match", "^tw", "--timeout", "1m");
  world.write("go");
  expect(await waiting).toEqual({ code: 0, stdout: "two\n", stderr: "" });
  expect(await world.cli("wait", "1", "--match", "(")).toMatchObject(refusal(1, /\(/));
  world.write("end");
  expect(await world.cli("wait", "1", "--match", "three")).toMatchObject(refusal(1, /no line matched/));
});
