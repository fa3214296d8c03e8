import { expect, test } from "vitest";
import { MINUTE } from "../../src/time/duration.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { gate } from "../support/world.js";

test("output is the last 200 lines, each cut, within Pi's limit, and says what it left out", async () => {
  const rig = await Rig.start();
  const monitor = await rig.runToEnd("seq 1000; printf '界%.0s' $(seq 5000)");
  const text = await rig.read(monitor);
  const lines = fenced(text)[0].split("\n");
  expect([lines.length, lines[0], lines.at(-1).length]).toEqual([200, "802", 4096]);
  expect(text).toMatch(/left out: 3.1 kB of earlier output/);
  const wide = await rig.read(await rig.runToEnd("seq -f '%0900.0f' 500"), { tail: 1e6 });
  expect([Buffer.byteLength(wide) < 50 * 1024, /lines over the size limit/.test(wide)]).toEqual([true, true]);
  await expect(rig.read(monitor, { tail: -1 })).rejects.toThrow(/tail -1/);
});

test("match searches the whole log, and numbers the lines", async () => {
  const rig = await Rig.start();
  const text = await rig.read(await rig.runToEnd("seq 300000"), { match: "^7+$", tail: 2 });
  expect([fenced(text), /last 2 of 5 matching/.test(text)]).toEqual([["7777: 7777\n77777: 77777"], true]);
});

test("a wait ends with the command, brings the prompt, and leaves no wake", async () => {
  const rig = await Rig.start();
  const reading = rig.read(await rig.run(`${gate("go")}; echo over; exit 1`, { onDone: "Then deploy" }), {
    wait: "1m",
  });
  rig.write("go");
  expect(await reading).toMatch(/exit code 1[\s\S]*Prompt \(written by the agent\): Then deploy[\s\S]*over/);
  expect(rig.wake()).toBeUndefined();
});

test("a wait ends at a line that fits, which does not wake again, though the others do", async () => {
  const rig = await Rig.start();
  const reading = rig.read(await rig.run(`${gate("go")}; printf 'other\\nready\\n'; sleep 300`, { watch: true }), {
    wait: "1m",
    match: "ready",
  });
  rig.write("go");
  expect([fenced(await reading), fenced(rig.wake())]).toEqual([["2: ready"], ["other"]]);
});

test("a wait that runs out or is aborted leaves the command running", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("sleep 300");
  const [late, aborted] = [rig.read(monitor, { wait: "1m" }), rig.read(monitor, { wait: "1h" }, 1)];
  await rig.call.cancel(1);
  await expect(aborted).rejects.toThrow(/abort/);
  rig.clock.advance(MINUTE);
  expect(await late).toMatch(/running for 1m[\s\S]*wait of 1m ran out/);
});

test("a peek leaves the wake", async () => {
  const rig = await Rig.start();
  expect(await rig.read(await rig.runToEnd("true", { onDone: "Then deploy" }), { peek: true })).not.toMatch(
    /Then deploy/,
  );
  expect(rig.wake()).toMatch(/Then deploy/);
});

test("the list fences what commands say, and names each of many monitors within Pi's limit", async () => {
  const rig = await Rig.start();
  await rig.runToEnd(`echo '{"progress":{"current":1,"total":4,"message":"linking"}}'; seq 9`, {
    description: "build",
  });
  expect(fenced(await rig.list())).toEqual(["Progress: 1/4 linking", "5\n6\n7\n8\n9"]);
  await Promise.all(Array.from({ length: 60 }, () => rig.runToEnd("seq -f '%0900.0f' 5")));
  const text = await rig.list();
  expect([Buffer.byteLength(text) < 50 * 1024, text.match(/^Monitor #/gm).length]).toEqual([true, 61]);
});

test("a trace and a question that were read with their match do not wake again", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run("printf 'ERROR x\\n  at a\\nok\\nGo on? '; sleep 300", { match: "ERROR|Go" });
  await rig.printed(monitor, "Go on?");
  expect(fenced(await rig.read(monitor, { match: "ERROR|Go" }))).toEqual(["1: ERROR x\n2:   at a\n4: Go on? "]);
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("reading neither resets a flood's pace nor excuses a wake from its reminder", async () => {
  const rig = await Rig.start();
  const monitor = await rig.run(`echo one; ${gate("go")}; echo two; sleep 300`, { watch: true });
  await rig.printed(monitor, "one");
  rig.wake(50, null);
  await rig.read(monitor);
  rig.write("go");
  await rig.printed(monitor, "two");
  expect(rig.inbox.view().pending[0].until - rig.clock.now()).toBe(1000);
  rig.inbox.runEnded("error", 0);
  expect(rig.wake(MINUTE)).toMatch(/provider error/);
});
