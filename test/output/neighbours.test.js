import { mkdirSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { LogFolder } from "../../src/output/log-folder.ts";
import { FakeClock } from "../support/fake-clock.js";
import { scratchFolder } from "../support/scratch-folder.js";

const DISK_BYTES = 16_000_000;
const CHUNK = Buffer.from(`${"x".repeat(127)}\n`.repeat(256));

test.each([
  ["all at once", (round) => round % 8],
  ["one after the other", (round) => Math.floor(round / 120)],
])("eight engines that flood %s stay within a quarter of the disk together", async (_, whoseTurn) => {
  const disk = scratchFolder();
  const paths = Array.from({ length: 8 }, (_, n) => join(disk, `pi-monitors-${n}`));
  for (const path of paths) mkdirSync(path, { mode: 0o700 });
  const used = () =>
    paths
      .flatMap((path) => readdirSync(path).map((name) => statSync(join(path, name)).size))
      .reduce((sum, bytes) => sum + bytes, 0);
  const clock = new FakeClock();
  const engines = paths.map((path) => {
    const folder = new LogFolder(path, 2 ** 31, { readFreeBytes: () => DISK_BYTES - used(), clock });
    const log = folder.create("1");
    onTestFinished(() => folder.remove(log));
    return { folder, log };
  });
  let peak = 0;
  for (let round = 0; round < 8 * 120; round++) {
    const { folder, log } = engines[whoseTurn(round)];
    folder.append(log, CHUNK);
    peak = Math.max(peak, used());
    clock.advance(10);
    await nextTurn();
  }
  expect(peak).toBeLessThanOrEqual(DISK_BYTES / 4);
  for (const { log } of engines) expect(log.keptBytes).toBeGreaterThan(CHUNK.length);
});
