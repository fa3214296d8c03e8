import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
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
  expect(await world.run([...CLI, "list"], { cwd: world.home })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(new RegExp(`${here}[\\s\\S]*${there}`)),
  });
  expect(JSON.parse(await world.verb("sessions", "--json")).map(({ id }) => id)).toEqual([here, there]);
});

test.each([
  [["--help"], 0],
  [["--version"], 0],
  [["logs", "--help"], 0],
  [["nonsense"], 2],
  [["logs"], 2],
  [["logs", "one"], 2],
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

test("a verb that changes anything reaches only a session above or below its folder", async () => {
  const world = await withPi();
  await world.verb("run", "sleep 300");
  const from = (cwd, ...args) => world.run([...CLI, ...args], { cwd });
  const changes = [
    ["run", "true"],
    ["stop", "1"],
    ["restart", "1"],
    ["input", "1", "x"],
    ["emit", "x"],
    ["loop", "fire", "1"],
  ];
  for (const args of changes) {
    expect(await from(world.home, ...args)).toMatchObject({ code: 1, stderr: expect.stringMatching(/above or below/) });
  }
  expect((await from(world.home, "list")).stdout).toMatch(/^monitor 1 .*running for.*\n$/);
  expect((await from(world.root, "stop", "1")).code).toBe(0);
});
