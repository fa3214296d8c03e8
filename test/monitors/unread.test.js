import { expect, test } from "vitest";
import { RESTART_MARK } from "../../src/output/runs.ts";
import { MINUTE } from "../../src/time/duration.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { puppet } from "../support/puppet.js";
import { gate } from "../support/world.js";

async function reading(options) {
  const rig = await Rig.start();
  const { monitor, print } = await puppet(rig, options);
  const unread = async (request) => fenced(await rig.read(monitor, { unread: true, ...request })).join("\n");
  return { rig, monitor, print, unread };
}

test("after a read, only what has come since is unread, even if it is the same text", async () => {
  const { rig, monitor, print, unread } = await reading();
  await print("one\ntwo\n");
  await rig.read(monitor);
  expect(await rig.read(monitor, { unread: true })).toContain("No unread output.");
  await print("two\nthree\n");
  expect(await unread()).toBe("two\nthree");
  expect(await unread()).toBe("");
});

test("what a search has shown is read, and the lines around it are not", async () => {
  const { rig, monitor, print, unread } = await reading();
  await print("one\nhit\ntwo\n");
  await rig.read(monitor, { match: "hit" });
  await print("hit\n");
  expect(await unread()).toBe("one\ntwo\nhit");
});

test("what a wake has shown is read, also where it has folded repeats", async () => {
  const { rig, print, unread } = await reading({ match: "hit" });
  await print("one\nhit a\nhit b\nhit b\ntwo\n");
  expect(fenced(rig.wake())).toEqual(["hit a\nhit b [2 times]"]);
  await print("hit a\n");
  expect(await unread()).toBe("one\ntwo\nhit a");
});

test("what the list has shown is read, once the session says that it has shown it", async () => {
  const { rig, print, unread } = await reading();
  await print("1\n2\n3\n4\n5\n6\n7\n");
  const [{ view, lastLines }] = await rig.call.listMonitors();
  expect(await unread({ peek: true })).toBe("1\n2\n3\n4\n5\n6\n7");
  await rig.call.linesShown([{ monitorId: view.id, lines: lastLines, logEnd: view.log.end }]);
  expect(await unread()).toBe("1\n2");
});

test("a wait for an unread match passes over those that were shown", async () => {
  const { print, unread } = await reading();
  await print("done\n");
  expect(await unread({ match: "done" })).toBe("1: done");
  const waiting = unread({ match: "done", wait: "1m" });
  await print("working\ndone\n");
  expect(await waiting).toBe("3: done");
});

test("a new run's output is unread", async () => {
  const rig = await Rig.start();
  const monitor = await rig.runToEnd("echo same");
  await rig.read(monitor);
  await rig.call.updateMonitor(monitor.id, { restartWith: rig.shell });
  await monitor.ended;
  expect(fenced(await rig.read(monitor, { unread: true }))).toEqual([`${RESTART_MARK}\nsame`]);
});

test("neither a peek nor another session's read uses anything up", async () => {
  const { rig, monitor, print, unread } = await reading({ match: "one" });
  await print("one\n");
  const other = await rig.otherSession();
  expect(fenced(await other.read(monitor, { unread: true }))).toEqual(["one"]);
  expect(await unread({ peek: true })).toBe("one");
  expect(await unread()).toBe("one");
  expect(rig.wake(MINUTE)).toBeUndefined();
  expect(fenced(await other.read(monitor))).toEqual(["one"]);
});

test("a line that was unfinished at the last read is given again from its start", async () => {
  const { print, unread } = await reading();
  await print("one\nkey ghp_");
  expect(await unread()).toBe("one\nkey ghp_");
  await print("0123");
  expect(await unread()).toBe("key ghp_0123");
  await print("4567\ntwo\n");
  expect(await unread()).toBe("key ghp_01234567\ntwo");
});

test.each([
  ["nothing", ""],
  ["its line break", "\n"],
  ["a colour", "\x1b[0m"],
])("an unfinished line that has gained %s is not unread", async (_, rest) => {
  const { rig, monitor, print, unread } = await reading();
  await print("working");
  await unread();
  await print(rest);
  expect(await rig.read(monitor, { unread: true })).toContain("No unread output.");
});

test("an unfinished line that is too long to give again goes on after an ellipsis", async () => {
  const { print, unread } = await reading();
  await print(".".repeat(5000));
  await unread();
  await print("done\n");
  expect(await unread()).toBe("…done");
});

test("an unfinished line is not given again with the next run's output", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`printf begun; ${gate("go")}; echo ' and done'`);
  await rig.printed(monitor, "begun");
  await rig.read(monitor);
  await rig.call.updateMonitor(monitor.id, { restartWith: rig.shell });
  await rig.until(() => monitor.log.view().end === 2 * "begun".length);
  expect(fenced(await rig.read(monitor, { unread: true }))).toEqual([`${RESTART_MARK}\nbegun`]);
  rig.write("go");
  await monitor.ended;
  expect(fenced(await rig.read(monitor, { unread: true }))).toEqual(["begun and done"]);
});
