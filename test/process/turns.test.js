import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Interleaver } from "../../src/output/interleaver.ts";
import { isWaitingForTurn, shareTurn, stopSharingTurns } from "../../src/process/turns.ts";
import { FakeClock } from "../support/fake-clock.js";
import { Rig } from "../support/fixtures.js";

const FLOOD = 65_536;

/** Readers in a turn that has had its time. */
function lateReaders(count) {
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 10));
  const readers = Array.from({ length: count }, () => new PassThrough().resume());
  onTestFinished(() => {
    clock.mockRestore();
    stopSharingTurns(readers);
  });
  return readers;
}

const paused = (readers) => readers.map((reader) => reader.isPaused());

test("floods wait, and go on one in each turn, in the order in which they came", async () => {
  const readers = lateReaders(3);
  for (const reader of readers) shareTurn(reader, FLOOD);
  expect(paused(readers)).toEqual([true, true, true]);
  await nextTurn();
  expect(paused(readers)).toEqual([false, true, true]);
  shareTurn(readers[0], FLOOD);
  await nextTurn();
  expect(paused(readers)).toEqual([true, false, true]);
  await nextTurn();
  await nextTurn();
  expect(paused(readers)).toEqual([false, false, false]);
});

test("a reader counts as waiting until it has had its turn", async () => {
  const readers = lateReaders(2);
  for (const reader of readers) shareTurn(reader, FLOOD);
  await nextTurn();
  expect(isWaitingForTurn([readers[0]])).toBe(true);
  await nextTurn();
  expect(isWaitingForTurn([readers[0]])).toBe(false);
});

test("a line is not torn while the rest of it waits for its turn", () => {
  const clock = new FakeClock();
  let log = "";
  let isWaiting = true;
  const merged = new Interleaver(
    (chunk) => (log += chunk),
    clock,
    () => isWaiting,
  );
  merged.write("stdout", Buffer.from("first half, "));
  merged.write("stderr", Buffer.from("warning\n"));
  clock.advance(500);
  isWaiting = false;
  merged.write("stdout", Buffer.from("second half\n"));
  expect(log).toBe("first half, second half\nwarning\n");
});

test("lines and stack traces never wait, and neither does a command that has exited", () => {
  const [flood, line, exited] = lateReaders(3);
  shareTurn(flood, FLOOD);
  for (const bytes of [80, 40_000, 80, 40_000]) shareTurn(line, bytes);
  shareTurn(exited, FLOOD);
  stopSharingTurns([exited]);
  shareTurn(exited, FLOOD);
  expect(paused([flood, line, exited])).toEqual([true, false, false]);
});

test.each([undefined, "never"])("no byte of 30 floods is lost, with the pattern %s", async (match) => {
  const rig = await Rig.start();
  // The daemon holds the output open, so that only a silence can end the reading.
  const command = "(sleep 3 &); head -c 2000000 /dev/zero | tr '\\0' '\\n'";
  const monitors = await Promise.all(Array.from({ length: 30 }, () => rig.runToEnd(command, { match })));
  expect(monitors.map(({ log }) => log.view().end)).toEqual(Array(30).fill(2_000_000));
});
