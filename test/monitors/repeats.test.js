import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/time/duration.ts";
import { Rig } from "../support/fixtures.js";
import { puppet } from "../support/puppet.js";

const traceOf = (exception) =>
  `Traceback (most recent call last):\n  File "a.py", line 3, in f\n    g()\n${exception}\n`;

/** A monitor whose first output has woken the agent two minutes ago. */
async function wokenBy(output, match = "ERROR|Traceback| 500 ") {
  const rig = await Rig.start();
  const { print } = await puppet(rig, { match });
  await print(output);
  expect(rig.wake(SECOND)).not.toContain("You last saw");
  rig.clock.advance(2 * MINUTE);
  return { rig, print };
}

test.each([
  ["with a new time", "10:00:01 ERROR disk full\n", "10:02:07 ERROR disk full\n"],
  ["that only fits the pattern", "GET /cart 500 3ms\n", "GET /cart 500 3ms\n"],
  ["with its trace", traceOf("KeyError: 1"), traceOf("KeyError: 1")],
])("an error %s says when the agent last saw it", async (_, first, second) => {
  const { rig, print } = await wokenBy(first);
  await print(second);
  expect(rig.wake(SECOND)).toContain("You last saw the same 2m1s ago.\n");
});

test.each([
  ["ERROR disk full\n", "ERROR no route\n"],
  [traceOf("KeyError: 1"), traceOf("ValueError: empty")],
])("after %j, %j is a new error", async (first, second) => {
  const { rig, print } = await wokenBy(first);
  await print(second);
  expect(rig.wake(SECOND)).not.toContain("You last saw");
});

test("known errors are pointed at among new ones", async () => {
  const { rig, print } = await wokenBy("ERROR disk full\n");
  await print("ERROR no route\nERROR disk full\n");
  expect(rig.wake(SECOND)).toContain("You last saw part of this 2m1s ago: what begins in line 2 of the output below.");
});

test("an error that came before the agent's edit says so", async () => {
  const { rig, print } = await wokenBy("ERROR disk full\n");
  await print("ERROR disk full\n");
  rig.clock.advance(SECOND);
  await rig.call.fileEdited();
  expect(rig.wake(SECOND)).toContain("printed before your last edit");
});

test("an edit from before the agent last saw the error is not mentioned", async () => {
  const { rig, print } = await wokenBy("ERROR no route\n");
  await rig.call.fileEdited();
  await print("ERROR disk full\n");
  rig.wake(MINUTE);
  await print("ERROR disk full\n");
  expect(rig.wake(MINUTE)).toContain("You last saw the same 1m ago.\n");
});

test("another branch of the conversation has seen nothing", async () => {
  const { rig, print } = await wokenBy("ERROR disk full\n");
  await rig.call.branchChanged();
  await print("ERROR disk full\n");
  expect(rig.wake(SECOND)).not.toContain("You last saw");
});

test("a command that is run again, and fails in the same way, says so", async () => {
  const rig = await Rig.start();
  const command = "echo 'a.c:3:1: error: no member'; exit 1";
  await rig.runToEnd(command);
  rig.wake();
  await rig.call.fileEdited();
  rig.clock.advance(MINUTE);
  await rig.runToEnd(command);
  expect(rig.wake(0)).toContain("You last saw the same 1m ago. This time it was printed after your last edit.");
});
