import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test, vi } from "vitest";
import { MINUTE, SECOND } from "../../src/time/duration.ts";
import { Rig } from "../support/fixtures.js";
import { isAlive } from "../support/processes.js";
import { eventually } from "../support/signals.js";
import { gate } from "../support/world.js";

const withCommand = (command) => Rig.start({ env: { PI_MONITORS_NOTIFY: command } });
const has = (rig, name) => existsSync(join(rig.cwd, name));
const contentOf = (rig, name) => readFileSync(join(rig.cwd, name), "utf8");
const commandsEnded = (rig) => rig.engine.announcer.idle();

async function blockGoal(rig, state = "stuck") {
  const { loop } = await rig.loops.create({ trigger: "idle", prompt: "migrate" });
  rig.wake(0, null);
  rig.loops.update(loop.id, { status: "paused", state });
  rig.inbox.runEnded("completed", 0);
}

test("the command gets one clean line of bounded length, as data", async () => {
  const rig = await withCommand("cat >>told");
  await blockGoal(rig, `$(touch ran) \`touch ran\` '"\r\n\x1b[31mred\x07\x9b0m\u2028${"long ".repeat(2000)}`);
  await commandsEnded(rig);
  const told = contentOf(rig, "told");
  expect(told).toContain(`${basename(rig.cwd)}: Loop #1 (migrate) is blocked: $(touch ran) \`touch ran\` '" ⏎ red`);
  expect(told).toMatch(/^[^\p{Cc}\u2028]{100,500}\n$/u);
  expect([has(rig, "ran"), rig.warnings]).toEqual([false, []]);
});

test.each([
  ["fails", "echo >>runs; echo no such topic >&2; exit 3", /failed \(exit code 3: no such topic\)/],
  ["does not exist", "echo >>runs; no-such-notifier", /failed \(exit code 127: .*no-such-notifier/],
])("a command that %s is reported, and is tried again", async (_, command, complaint) => {
  const rig = await withCommand(command);
  for (let round = 0; round < 2; round++) {
    await blockGoal(rig);
    await commandsEnded(rig);
  }
  expect([contentOf(rig, "runs"), rig.warnings[0]]).toEqual(["\n\n", expect.stringMatching(complaint)]);
  expect(rig.announcements).toHaveLength(2);
});

test("a command that hangs delays no wake, is stopped after 10 s, and is reported once", async () => {
  const rig = await withCommand("echo $$ >pid; touch begun; exec sleep 300");
  const runs = vi.spyOn(rig.launcher, "start");
  await blockGoal(rig);
  await eventually(() => has(rig, "begun"));
  await runs.mock.results[0].value;
  await rig.runToEnd("exit 1");
  expect([rig.wake(), rig.warnings]).toEqual([expect.stringMatching(/exit code 1/), []]);
  rig.clock.advance(10 * SECOND);
  await commandsEnded(rig);
  expect(isAlive(Number(contentOf(rig, "pid")))).toBe(false);
  expect(rig.warnings).toEqual([expect.stringMatching(/PI_MONITORS_NOTIFY.*did not finish within 10 s/)]);
});

async function keptWithNoPi() {
  const rig = await Rig.start();
  vi.stubEnv("PI_MONITORS_NOTIFY", `${gate("deliver")}; cat >>told`);
  const monitor = await rig.run(`${gate("go")}; exit 3`, { keep: true, description: "backup" });
  await rig.call.leave("quit");
  return { rig, monitor };
}

test("a kept monitor's end with no Pi open is told once, before the engine leaves", async () => {
  const { rig, monitor } = await keptWithNoPi();
  rig.write("go");
  await monitor.ended;
  const toldAtClose = rig.close().then(() => contentOf(rig, "told"));
  rig.write("deliver");
  const line = `${basename(rig.cwd)}: Monitor #1 (backup) ended while no Pi was open (error, exit code 3)\n`;
  expect(await toldAtClose).toBe(line);
  const next = await Rig.start({ cwd: rig.cwd, folder: rig.folder, id: rig.listing.id });
  next.wake(MINUTE);
  await commandsEnded(next);
  expect([contentOf(rig, "told"), next.announcements]).toEqual([line, []]);
});

test("the next Pi shows that such an end needs the person, until they speak", async () => {
  const { rig, monitor } = await keptWithNoPi();
  for (const name of ["go", "deliver"]) rig.write(name);
  await monitor.ended;
  const resumed = await rig.otherSession({ id: rig.listing.id });
  expect(resumed.lease.status().needs).toEqual(["Monitor #1 (backup)"]);
  await resumed.call.userSpoke();
  expect([resumed.lease.status().needs, resumed.announcements]).toEqual([[], []]);
});

test("the user's own stop of a kept monitor with no Pi open is not told", async () => {
  const { rig } = await keptWithNoPi();
  rig.write("deliver");
  await rig.user().call.stopMonitor("1");
  await rig.close();
  expect(has(rig, "told")).toBe(false);
});

test("with no Pi open the engine serves until the command is done, and its failure waits with the monitor", async () => {
  const { rig, monitor } = await keptWithNoPi();
  vi.stubEnv("PI_MONITORS_NOTIFY", `${gate("deliver")}; exit 7`);
  rig.write("go");
  await monitor.ended;
  expect(rig.engine.isIdle).toBe(false);
  rig.write("deliver");
  await commandsEnded(rig);
  expect([rig.engine.isIdle, monitor.view().needsYou]).toEqual([
    true,
    expect.stringMatching(/exit code 3\)\. Your PI_MONITORS_NOTIFY command failed \(exit code 7\)$/),
  ]);
});
