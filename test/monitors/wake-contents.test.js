import { expect, test } from "vitest";
import { SECOND } from "../../src/time/duration.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { gate } from "../support/world.js";

test("a line that fits is not shown again among the last lines", async () => {
  const rig = await Rig.start();
  await rig.runToEnd("echo one; echo WARN two; echo three", { match: "WARN", onDone: "Look" });
  expect(fenced(rig.wake())).toEqual(["WARN two", "one\nthree"]);
});

test.each([
  ["seq 200", "Left out: 160 earlier lines"],
  ["seq 100000", "Left out: about 589 kB of earlier output"],
  ["seq 40", "\nLast lines:"],
])("the wake of %s says what it leaves out", async (command, heading) => {
  const rig = await Rig.start();
  await rig.runToEnd(command, { onDone: "Look" });
  expect(rig.wake()).toContain(heading);
});

test("no note tells of an end while lines from before it wait, and their wake tells of both", async () => {
  const rig = await Rig.start();
  await rig.runToEnd("echo WARN last", { match: "WARN" });
  expect(rig.notes).toEqual([]);
  expect(rig.wake()).toContain("matching output, 1 line; completed, exit code 0");
  expect(rig.notes).toEqual([]);
});

test("an end that comes while lines are on their way is noted once they have arrived", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`echo WARN last; ${gate("go")}`, { match: "WARN" });
  await rig.printed(monitor, "WARN");
  rig.clock.advance(SECOND);
  const digest = rig.take();
  rig.write("go");
  await monitor.ended;
  expect(rig.notes).toEqual([]);
  await rig.call.confirm(digest);
  expect(rig.notes).toEqual([expect.stringContaining("completed, exit code 0")]);
});

test("a muted monitor's lines outlast a restart, and say that they are from before it", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`[ -e again ] || { ${gate("go")}; echo WARN early; }; sleep 300`, { match: "WARN" });
  const { call } = rig.user();
  await call.muteMonitor(monitor.id, true);
  rig.write("go");
  await rig.printed(monitor, "WARN early");
  rig.write("again");
  rig.clock.advance(SECOND);
  await call.restartMonitor(monitor.id, rig.shell, "user");
  expect(rig.notes).toEqual([expect.stringMatching(/muted it.*restarted it/)]);
  await call.muteMonitor(monitor.id, false);
  const text = rig.wake();
  expect(text).toMatch(/It was restarted .* after the first of these lines/);
  expect(fenced(text)).toEqual(["WARN early"]);
});

test.each([
  ["echo 'stopped because stdin was closed'", { match: "error" }, true],
  ["echo 'EOFError: EOF when reading a line'; exit 1", {}, true],
  ["true tailwindcss --watch", { match: "error" }, true],
  ["true", { ready: "port" }, true],
  ["echo built", { match: "error" }, false],
  ["echo 'a.c:1:1: error: no'; exit 1", { match: "error" }, false],
  ["echo '<stdin>:1:1: error: no'; exit 1", {}, false],
  ["echo event", { watch: true }, false],
  ["true npm run build:dev", { onDone: "Look" }, false],
])("the hint about input, for %s with %j: %s", async (command, options, hasHint) => {
  const rig = await Rig.start();
  await rig.runToEnd(command, options);
  expect(rig.wake().includes("It had no input")).toBe(hasHint);
});

test("npm's notices do not push a failed run's totals out of its last lines", async () => {
  const rig = await Rig.start();
  const notices = "for n in $(seq 9); do echo npm notice $n; done";
  await rig.runToEnd(`echo 'a.c:3:1: error: no member'; seq 60; echo '3 passed, 1 skipped'; ${notices}; exit 1`);
  expect(rig.wake()).toContain("60\n3 passed, 1 skipped\n</untrusted-output>");
});
