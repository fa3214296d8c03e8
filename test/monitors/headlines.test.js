import { expect, test } from "vitest";
import { hasErrors } from "../../src/state/health.ts";
import { HOUR } from "../../src/time/duration.ts";
import { Rig } from "../support/fixtures.js";
import { puppet } from "../support/puppet.js";
import { eventually } from "../support/signals.js";

const CLEAR = "\x1b[2J\x1b[H";
const TRACE =
  'Traceback (most recent call last):\n  File "app.py", line 3, in <module>\n    cart["sku"]\nKeyError: \'sku\'\n';
const headlineOf = (monitor) => monitor.view().headline;

test("the headline is the last match, clean, and an error counts for five minutes", async () => {
  const rig = await Rig.start();
  const { monitor, print } = await puppet(rig, { match: "error|built" });
  await print("starting\n");
  expect(headlineOf(monitor)).toBeUndefined();
  await print("built in 3s\n\x1b[31merror: no such table\x1b[0m\nidle\n");
  expect(headlineOf(monitor)).toMatchObject({ text: "error: no such table", isError: true });
  const now = rig.clock.now();
  expect([hasErrors(monitor.view(), now), hasErrors(monitor.view(), now + HOUR)]).toEqual([true, false]);
  await print("built in 2s\n");
  expect(headlineOf(monitor)).toMatchObject({ text: "built in 2s", isError: false });
});

test("with no pattern, a watcher's headline is its last line that holds anything", async () => {
  const { monitor, print } = await puppet(await Rig.start(), { watch: true });
  await print("one\ntwo\n\n");
  expect(headlineOf(monitor).text).toBe("two");
});

test.each([
  ["at once", [TRACE]],
  ["line by line", TRACE.split(/(?<=\n)/)],
])("of a Python trace that comes %s, the headline is the exception", async (_, pieces) => {
  const { monitor, print } = await puppet(await Rig.start(), { match: "Traceback" });
  for (const piece of pieces) {
    await print(piece);
    expect(headlineOf(monitor).isError).toBe(true);
  }
  expect(headlineOf(monitor).text).toBe("KeyError: 'sku'");
});

test("an error counts for as long as it is on a screen that is cleared for each run", async () => {
  const rig = await Rig.start();
  const { monitor, print } = await puppet(rig, { match: "error" });
  await print(`${CLEAR}error: no such table\n`);
  expect(hasErrors(monitor.view(), rig.clock.now() + HOUR)).toBe(true);
  await print(`${CLEAR}all is well\n`);
  expect(headlineOf(monitor)).toBeUndefined();
});

test("a failure's headline is its cause, also under the next engine, and a restart forgets it", async () => {
  const rig = await Rig.start();
  await rig.runToEnd("[ -e mended ] && exit; echo 'a.c:3:1: error: no member'; seq 100; exit 1");
  const next = await rig.successor();
  const monitor = next.engine.monitor("1");
  expect(headlineOf(monitor)).toMatchObject({ text: "a.c:3:1: error: no member", isError: true });
  next.write("mended");
  await next.user().call.restartMonitor("1", next.shell, "user");
  await monitor.ended;
  expect(headlineOf(monitor)).toBeUndefined();
});

test("a watcher that waits to restart shows why it crashed", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("echo connection refused >&2; exit 1", { watch: true, match: "never" });
  await rig.until(() => monitor.phase.step === "backoff");
  expect(headlineOf(monitor)).toMatchObject({ text: "connection refused", isError: true });
});

test("a question is the headline until it is answered", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("echo hello; read -p 'Overwrite? [y/N] ' answer", { terminal: true });
  await rig.printed(monitor, "Overwrite");
  await eventually(() => {
    rig.clock.advance(1000);
    return monitor.view().isWaitingForInput;
  });
  expect(headlineOf(monitor)).toMatchObject({ text: "Overwrite? [y/N]", isError: false });
  await rig.user().call.typeInto("1", { text: "y" });
  await monitor.ended;
  expect(headlineOf(monitor)).toBeUndefined();
});

test("a failure is no longer counted once the same job has been started again", async () => {
  const rig = await Rig.start();
  const failed = () => rig.lease.status().failed;
  await rig.runToEnd("test -e mended");
  await rig.runToEnd("true");
  expect(failed()).toBe(1);
  await rig.runToEnd("test -e mended");
  expect(failed()).toBe(1);
  rig.write("mended");
  await rig.runToEnd("test -e mended");
  const superseded = rig.snapshot().monitors.filter(({ isSuperseded }) => isSuperseded);
  expect([failed(), superseded.map(({ id }) => id)]).toEqual([0, ["1", "3"]]);
});
