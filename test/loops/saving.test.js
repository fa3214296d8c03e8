import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { HOUR, SECOND } from "../../src/time/duration.ts";
import { FakeClock } from "../support/fake-clock.js";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { scratchFolder } from "../support/scratch-folder.js";

process.env.TZ = "UTC";
const fixture = (name) => readFileSync(join(import.meta.dirname, "../fixtures", name), "utf8");

async function open(content) {
  const loopsPath = join(scratchFolder(), "loops", "loops-s.json");
  mkdirSync(dirname(loopsPath));
  if (content !== undefined) writeFileSync(loopsPath, content);
  const files = () =>
    readdirSync(dirname(loopsPath)).map((name) => readFileSync(join(dirname(loopsPath), name), "utf8"));
  return Object.assign(await Rig.start({ loopsPath }), { loopsPath, files });
}

test.each([
  ["as written", (text) => text],
  ["with a byte order mark and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
])("format 1 opens whole %s, and its pending wakes are delivered", async (_, save) => {
  const rig = await open(save(fixture("loops-v1.json")));
  await rig.loops.create({ trigger: "go", prompt: "new" });
  const { version, loops } = JSON.parse(readFileSync(rig.loopsPath, "utf8"));
  expect([version, loops.pop().id, loops]).toEqual([1, "8", JSON.parse(fixture("loops-v1.json")).loops]);
  expect(fenced(rig.wake())).toEqual(["healthy", "build 412"]);
});

test("a file of pi-loop-monitor opens, and a copy of it is kept", async () => {
  const rig = await open(fixture("loops-pi-loop-monitor.json"));
  expect(rig.snapshot().loops).toMatchObject([
    {
      id: "1",
      trigger: "0 9 * * 1-5",
      maxFires: 10,
      readOnly: true,
      fireCount: 2,
      nextFireAt: Date.parse("2027-01-05T09:00Z"),
      expiresAt: 1799664800000,
    },
    { id: "2", trigger: "build:done", status: "paused" },
    { id: "3", trigger: "cron:0 8 * * * event:deploy:done" },
    { id: "5", prompt: "Finish the checklist", state: "Tests pass\nMetrics: 3 of 5\nDone when: Tagged" },
    { id: "7", status: "paused", pauseReason: expect.stringContaining("regex:main") },
  ]);
  expect([rig.wake(), rig.warnings, rig.loops.lastId]).toEqual([
    expect.stringMatching(/iteration 4/),
    [expect.stringMatching(/Loop #6/)],
    8,
  ]);
  expect(rig.files()).toEqual([expect.stringContaining('"version": 1'), fixture("loops-pi-loop-monitor.json")]);
});

test.each([
  '{"loops": [{"prompt": "cut sho',
  "",
  "null",
  '{"version": 1, "nextId": 2, "loops": [{"id": "1"}]}',
  fixture("loops-v1.json").replace("0 9 * * 1-5", "99 9 * * *"),
])("a damaged file is kept aside and reported (%#)", async (content) => {
  const rig = await open(content);
  await rig.loops.create({ trigger: "go", prompt: "new" });
  expect([rig.files().includes(content), rig.files().length, rig.warnings]).toEqual([
    true,
    2,
    [expect.stringMatching(/damaged.*kept as/)],
  ]);
});

test("a file from a newer version is left untouched, and loops are refused", async () => {
  const rig = await open('{"version": 2, "things": []}');
  expect(() => rig.loops).toThrow(/newer pi-monitors/);
  await rig.close();
  expect(rig.files()).toEqual(['{"version": 2, "things": []}']);
});

test("every kind comes back, with what it missed and without what was delivered", async () => {
  const first = await open();
  for (const trigger of ["in 1s", "10m", "in 30m", "go", "idle"])
    await first.loops.create({ trigger, prompt: trigger });
  expect([first.wake(0, null), first.wake(SECOND, null)]).toEqual([
    expect.stringMatching(/#5/),
    expect.stringMatching(/#1/),
  ]);
  first.loops.emit("go", "payload");
  await first.close();
  expect(statSync(first.loopsPath).mode & 0o777).toBe(0o600);
  const second = await Rig.start({ loopsPath: first.loopsPath, clock: new FakeClock(first.clock.now() + HOUR) });
  const text = `${second.wake(0, null)}${second.wake(0, null)}`;
  expect(text.match(/(?<=## Loop #)\d/g).sort()).toEqual(["2", "3", "4", "5"]);
  expect([/6 ticks/.test(text), fenced(text)]).toEqual([true, ["payload"]]);
});

test("while the file cannot be written, new loops are refused, old ones carry on, and saving catches up", async () => {
  const rig = await open();
  await rig.loops.create({ trigger: "1s", prompt: "old" });
  const folder = dirname(rig.loopsPath);
  rmSync(folder, { recursive: true });
  writeFileSync(folder, "in the way");
  await expect(rig.loops.create({ trigger: "1s", prompt: "new" })).rejects.toThrow(
    /could not be saved, so it was not created/,
  );
  expect([rig.wake(SECOND), rig.wake(SECOND), rig.warnings.length]).toEqual([
    expect.stringMatching(/old/),
    expect.stringMatching(/old/),
    1,
  ]);
  expect(rig.loops.manage("1", "pause", "user").status).toBe("paused");
  rmSync(folder);
  rig.clock.advance(5 * SECOND);
  expect([JSON.parse(rig.files()[0]).loops, rig.snapshot().loopsProblem]).toMatchObject([
    [{ status: "paused", fireCount: 2 }],
    undefined,
  ]);
});

test("a new engine takes over the last one's hold and reminder, and repeats no wake that it had sent", async () => {
  const first = await open();
  await first.loops.create({ trigger: "in 1s", prompt: "once", readOnly: true });
  expect(first.wake(SECOND, "error")).toMatch(/once/);
  const expected = [
    {
      id: "1",
      name: "deploy",
      command: "make deploy",
      cwd: first.cwd,
      awaited: true,
      ending: "completed, exit code 0",
    },
    { id: "2", name: "unwanted", command: "serve", cwd: first.cwd },
  ];
  const second = await first.successor({ loopsPath: first.loopsPath, lastIds: { monitor: 2, loop: 1 }, expected });
  await second.call.stopMonitor("2");
  expect([second.wake(SECOND), second.wake(HOUR), second.lastDigest.readOnly]).toEqual([
    undefined,
    expect.stringMatching(/provider error/),
    first.lastDigest.readOnly,
  ]);
  expect(second.wake()).toMatch(/^(?![\s\S]*(#2|not finished))[\s\S]*#1 \(deploy\)[\s\S]*completed, exit code 0/);
  expect([second.wake(), second.snapshot().loops]).toEqual([undefined, []]);
});

test("an event from a script is in the file before the script hears that it has fired", async () => {
  const path = join(scratchFolder(), "loops.json");
  const rig = await Rig.start({ loopsPath: path });
  await rig.loops.create({ trigger: "event:deployed", prompt: "Look" });
  expect(await rig.user().call.emit("deployed", "version 7")).toBe(1);
  expect(readFileSync(path, "utf8")).toContain("version 7");
});
