import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/time/duration.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";

const ERROR = "src/a.c:3:5: error: unknown type name 'strng'";
const WARNINGS = `seq -f "src/b.c:%.0f:1: warning: unused variable 'left_over_from_an_earlier_version'" 300`;
const BUILD = `echo "${ERROR}"; ${WARNINGS}; echo the end`;

function expectErrorThenLastLines(text) {
  const blocks = fenced(text);
  expect(text).toMatch(/Errors, picked[\s\S]*unknown type name[\s\S]*Last lines:/);
  expect(blocks.join("\n").split(ERROR)).toHaveLength(2);
  expect(blocks.at(-1)).toMatch(/the end$/);
  expect(Buffer.byteLength(blocks.join(""))).toBeLessThanOrEqual(4096);
}

test("a failure's wake has its errors, and then its last lines", async () => {
  const rig = await Rig.start();
  await rig.runToEnd(`${BUILD}; exit 1`);
  expectErrorThenLastLines(rig.wake());
});

test("many errors share the 4 KB with matched lines and a long outcome", async () => {
  const rig = await Rig.start();
  const outcome = JSON.stringify({ monitorOutcome: { status: "blocked", message: "why ".repeat(55) } });
  const names = Array.from({ length: 200 }, (_, n) => n.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit]));
  rig.write("more", names.map((name) => `src/${name}.c:1:1: error: no member named ${name}\n`).join(""));
  await rig.runToEnd(`echo '${outcome}'; echo "${ERROR}"; cat more; ${WARNINGS}; echo the end; exit 1`, {
    match: "warning|strng",
  });
  const text = rig.wake();
  expectErrorThenLastLines(text);
  expect(text).toMatch(/blocked: why[\s\S]*\nLines:\n.*\nsrc\/b.c:1:1: warning/);
});

test("a success, and a failure with no error, get their last 40 lines", async () => {
  const rig = await Rig.start();
  for (const command of [`echo "${ERROR}"; seq 100`, "seq 100; exit 1"]) {
    await rig.runToEnd(command, { onDone: "Go on" });
    expect(fenced(rig.wake())).toEqual([expect.stringMatching(/^61\n[\d\n]*100$/)]);
  }
});

test("a timeout's wake has the errors", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`${BUILD}; sleep 300`, { timeout: "1m" });
  await rig.printed(monitor, "the end");
  rig.clock.advance(MINUTE);
  await monitor.ended;
  expectErrorThenLastLines(rig.wake());
});

test("a watcher that is down has the errors of its last run", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`{ ${BUILD}; } >&2; exit 1`, { watch: true });
  for (const [restarts, seconds] of [2, 6, 18, 30].entries()) {
    await rig.until(() => monitor.phase.step === "backoff" && monitor.view().restarts === restarts);
    rig.clock.advance(seconds * SECOND);
  }
  await monitor.ended;
  const text = rig.wake();
  expectErrorThenLastLines(text);
  expect(text).not.toContain("the same");
});

test("a server that fails before it is ready answers with its errors", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`${BUILD}; exit 1`, { ready: "listening" });
  expectErrorThenLastLines((await rig.awaitReady(monitor, MINUTE)).text);
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("a read that takes the place of the wake has the errors, once", async () => {
  const rig = await Rig.start();
  const monitor = await rig.runToEnd(`${BUILD}; exit 1`);
  expect(fenced(await rig.read(monitor, { tail: 3 }))).toContain(ERROR);
  expect(fenced(await rig.read(monitor, { tail: 3 }))).not.toContain(ERROR);
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("the errors that a read has brought are no unread matches", async () => {
  const rig = await Rig.start();
  const monitor = await rig.runToEnd(`${BUILD}; exit 1`);
  await rig.read(monitor, { match: "the end" });
  expect(await rig.read(monitor, { match: "strng", unread: true })).toContain("No line fits");
});

test("the errors of an earlier run are left out", async () => {
  const rig = await Rig.start();
  const monitor = await rig.runToEnd(`[ -e again ] || echo 'old.c:1:1: error: mended'; touch again; ${BUILD}; exit 1`);
  await rig.call.updateMonitor(monitor.id, { restartWith: rig.shell });
  await monitor.ended;
  const text = rig.wake();
  expectErrorThenLastLines(text);
  expect(fenced(text).join("\n")).not.toContain("mended");
});

test("the errors outlast their engine", async () => {
  const rig = await Rig.start();
  await rig.runToEnd(`${BUILD}; exit 1`);
  expect(fenced((await rig.successor()).wake())[0]).toBe(ERROR);
});

test("a stop during the search for errors leaves no wake", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`yes 'error: again' | head -n 15000; yes 'no error here' | head -n 500000; exit 1`);
  await rig.until(() => monitor.run);
  await monitor.run.ended;
  expect(monitor.isRunning).toBe(true);
  await rig.call.stopMonitor(monitor.id);
  expect(monitor.phase).toMatchObject({ status: "stopped", by: "agent" });
  expect(rig.wake(MINUTE)).toBeUndefined();
});
