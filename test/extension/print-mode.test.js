import { EventEmitter } from "node:events";
import { expect, test } from "vitest";
import { PrintRun } from "../../extension/print-mode.ts";
import { textOfSection } from "../../src/agent/message.ts";
import { MINUTE } from "../../src/time/duration.ts";
import { FakeClock } from "../support/fake-clock.js";

test("every 30 minutes the agent is told what it still waits for, whatever else wakes it", async () => {
  const clock = new FakeClock();
  const open = [
    { id: "1", name: "build", awaited: true },
    { id: "2", name: "watcher" },
  ];
  const host = Object.assign(new EventEmitter(), { status: { open }, own() {} });
  const run = new PrintRun(
    { host, closing: new AbortController().signal },
    { takeForRun: async () => ({ parts: [{ section: { title: "a line", paragraphs: [] } }] }) },
    clock,
  );
  const texts = [];
  for (let n = 0; n < 4; n++, clock.advance(20 * MINUTE))
    texts.push(textOfSection((await run.nextWake()).parts[0].section));
  expect(texts).toEqual([
    "## a line",
    "## a line",
    expect.stringMatching(/still waiting[^#]*#1 \(build\)[^#]*$/),
    "## a line",
  ]);
  open.shift();
  expect(await run.nextWake()).toBeUndefined();
});
