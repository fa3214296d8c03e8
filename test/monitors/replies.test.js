import { expect, test } from "vitest";
import { timerClock } from "../../src/time/clock.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { gate } from "../support/world.js";

const ECHOING = `while printf '> '; read -r line; do echo "got $line"; done`;

test("lines between two inputs are counted in the reply, and stay unread", async () => {
  const rig = await Rig.start({ clock: { ...timerClock, advance() {} } });
  const monitor = await rig.run(`(${gate("go")}; printf '\\nlate one\\nlate two\\n> ') & ${ECHOING}`, {
    terminal: true,
  });
  const type = (text) => rig.converse(monitor, { text });
  await rig.printed(monitor, ">");
  expect(await type("a")).toEqual(expect.not.stringContaining("not seen"));
  rig.write("go");
  await rig.printed(monitor, "late two\n>");
  expect(await type("b")).toMatch(/got b[\s\S]*printed 2 lines that you have not seen/);
  expect(await type("c")).toEqual(expect.not.stringContaining("not seen"));
  const [unread] = fenced(await rig.read(monitor, { unread: true }));
  expect(unread.trim()).toBe("late one\nlate two");
  expect(await rig.read(monitor, { unread: true })).toContain("No unread output");
});

test("unread with a tail gives that many lines, from before those that a wake has shown", async () => {
  const rig = await Rig.start();
  const monitor = await rig.runToEnd("seq 300; exit 1");
  expect(rig.wake()).toContain("\n261\n");
  expect(fenced(await rig.read(monitor, { unread: true, tail: 3 }))).toEqual(["258\n259\n260"]);
});
