import * as fs from "node:fs";
import { existsSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { LogFile } from "../../src/output/log-file.ts";
import { LogFolder } from "../../src/output/log-folder.ts";
import { LogReader, LogTrimmedError, SEGMENT_BYTES } from "../../src/output/log-reader.ts";
import { MatchingLines } from "../../src/output/matching-lines.ts";
import { Pattern } from "../../src/output/pattern.ts";
import { findSegments } from "../../src/output/search.ts";
import { tailOf } from "../../src/output/tail.ts";
import { FakeClock } from "../support/fake-clock.js";
import { logWith } from "../support/fixtures.js";
import { scratchFolder } from "../support/scratch-folder.js";
import { eventually } from "../support/signals.js";

vi.mock("node:fs", { spy: true });

const signal = new AbortController().signal;
const rows = (from, count) => Array.from({ length: count }, (_, n) => `row ${from + n}\n`).join("");

test.each([20_000, 6_000_000])(
  "past a cap of %i the largest log loses its oldest output, and the others none",
  async (cap) => {
    const folder = new LogFolder(scratchFolder(), cap);
    const [small, large] = [folder.create("1"), folder.create("2")];
    folder.append(small, Buffer.from("precious\n"));
    let all = "";
    for (let n = 0; all.length < cap * 3; n += cap / 2000) {
      const text = rows(n, cap / 2000);
      folder.append(large, Buffer.from(text));
      all += text;
      expect(statSync(large.path).size).toBeLessThan(cap * 1.2);
    }
    await eventually(() => !existsSync(`${large.path}.new`));
    const kept = readFileSync(large.path, "utf8");
    expect(kept === all.slice(large.view().start)).toBe(true);
    expect(kept.length).toBeGreaterThan(cap * 0.49);
    expect(kept).toMatch(/^row /);
    expect(readFileSync(small.path, "utf8")).toBe("precious\n");
    expect(statSync(large.path).mode & 0o777).toBe(0o600);
  },
);

test.runIf(process.platform === "linux")("a full disk is shown, and the last lines are still known", () => {
  const path = join(scratchFolder(), "1.log");
  symlinkSync("/dev/full", path);
  const log = new LogFile(path);
  log.append(Buffer.from("one\ntwo\n"));
  expect(log.view().error).toMatch(/^8 bytes of output could not be saved: ENOSPC/);
  expect(tailOf(log.view(), 1, 1000, log.unsaved).lines).toEqual(["two"]);
});

test("a tail keeps blank lines and an unfinished one, and marks a line that began earlier", () => {
  expect(tailOf(logWith("a\nb\n\nc").view(), 3, 1000)).toEqual({ lines: ["b", "", "c"], earlierBytes: 2 });
  expect(tailOf(logWith("").view(), 3, 1000).lines).toEqual([]);
  expect(tailOf(logWith("界".repeat(100)).view(), 3, 10).lines).toEqual(["…界界界界"]);
});

test("segments are bounded, whole in their characters, and the same from both directions", async () => {
  const piece = fc.tuple(
    fc.constantFrom("x", "界", "50%\r", "\x1b[31mx", "short\n"),
    fc.integer({ min: 1, max: 9000 }),
  );
  await fc.assert(
    fc.property(fc.array(piece, { minLength: 1, maxLength: 5 }), (pieces) => {
      const log = logWith(pieces.map(([text, times]) => text.repeat(text.endsWith("\n") ? times % 5 : times)).join(""));
      LogReader.with(log.view(), (reader) => {
        for (let start = 0; start < reader.end; ) {
          const end = reader.segmentEnd(start);
          expect(end - start).toBeLessThanOrEqual(2 * SEGMENT_BYTES + 1);
          expect([reader.segmentStart(start), reader.segmentStart(end - 1)]).toEqual([start, start]);
          expect(reader.read(start, end).toString()).not.toContain("\ufffd");
          start = end;
        }
      });
    }),
    { numRuns: 60 },
  );
});

test("a search goes both ways over coloured text, and into a huge line", async () => {
  const text = `${rows(0, 50_000)}\x1b[31mnee\x1b[0mdle\n${"x".repeat(1e6)}needle${"x".repeat(1e6)}\n${rows(0, 50_000)}`;
  const reader = new LogReader(logWith(text).view());
  const [first, second, ...rest] = await findSegments(reader, new Pattern("needle"), { from: 0, signal }, 9);
  expect([first, rest]).toEqual([text.indexOf("\x1b"), []]);
  expect(text.indexOf("needle") - second).toBeLessThan(SEGMENT_BYTES);
  expect(await findSegments(reader, new Pattern("needle"), { from: reader.end, backwards: true, signal }, 9)).toEqual([
    second,
    first,
  ]);
  await expect(findSegments(reader, new Pattern("none"), { from: 0, signal: AbortSignal.abort() }, 1)).rejects.toThrow(
    /abort/,
  );
  reader.close();
});

test("matching lines are numbered as the log grows, and an unfinished one counts once", async () => {
  const log = logWith(`${rows(1, 400_000)}row 7`);
  const search = new MatchingLines(new Pattern("7$"), 2, 100);
  await search.catchUp(log.view(), signal);
  log.append(Buffer.from("7\nother\n"));
  await search.catchUp(log.view(), signal);
  expect(search.total).toBe(40_001);
  expect(search.lines).toMatchObject([
    { number: 399_997, text: "row 399997" },
    { number: 400_001, text: "row 77" },
  ]);
});

test("a log at rest can still be trimmed, and written again", async () => {
  const log = logWith(rows(100, 100));
  log.rest();
  const trim = log.keepNewest(400);
  await eventually(() => !trim.isUnderWay());
  log.append(Buffer.from("again\n"));
  expect([readFileSync(log.path, "utf8"), log.view().start, log.view().error]).toEqual([
    `${rows(150, 50)}again\n`,
    400,
    undefined,
  ]);
});

const cleanFolderOf = (log) => rmSync(dirname(log.path), { recursive: true });

test.each([
  ["is read", (log) => new LogReader(log.view()).close()],
  ["is closed", (log) => log.rest()],
])("a log whose folder has been cleaned is made again, with all its output, when it %s", (_, act) => {
  const log = logWith("before\n");
  cleanFolderOf(log);
  log.append(Buffer.from("after\n"));
  act(log);
  expect(readFileSync(log.path, "utf8")).toBe("before\nafter\n");
  expect(log.view()).toMatchObject({ start: 0, end: 13, inode: statSync(log.path).ino, error: undefined });
});

test("a view of a log whose folder has been cleaned copies nothing", () => {
  const log = logWith("before\n");
  cleanFolderOf(log);
  log.view();
  expect(fs.existsSync(log.path)).toBe(false);
});

test("a cleaning in the middle of a trim loses none of what the trim keeps", async () => {
  const log = logWith("flood..\n".repeat(1_000_000));
  const trim = log.keepNewest(4_000_000);
  cleanFolderOf(log);
  await eventually(() => !trim.isUnderWay());
  expect(statSync(log.path).size).toBe(4_000_000);
  expect(log.view()).toMatchObject({ start: 4_000_000, error: undefined });
});

test("a log that was closed before the cleaning says why its output is gone", () => {
  const log = logWith("before\n");
  log.rest();
  cleanFolderOf(log);
  expect(() => new LogReader(log.view())).toThrow(/has been removed.*temporary folder is emptied/);
  log.append(Buffer.from("after\n"));
  expect(readFileSync(log.path, "utf8")).toBe("after\n");
  expect(log.view().error).toBe("7 bytes of output could not be saved: the temporary folder was emptied");
});

const MB = 1024 * 1024;
const realFs = await vi.importActual("node:fs");

/** A folder on a disk of `size` bytes, which weighs every open log, deleted or not, after each write. */
function smallDisk({ size = 1e12, cap = 1e12 }) {
  const path = scratchFolder();
  const clock = new FakeClock();
  const open = new Set();
  // A step of freeing that runs late can make a deleted file longer again, but only by a hole.
  const weigh = ({ size, blocks }) => Math.min(size, blocks * 512);
  const used = () => [...open].reduce((sum, fd) => sum + weigh(realFs.fstatSync(fd)), 0);
  const disk = { size, peak: 0, used, clock };
  vi.mocked(fs.openSync).mockImplementation((name, flags, mode) => {
    const fd = realFs.openSync(name, flags, mode);
    if (flags !== "r" && name.startsWith(path)) open.add(fd);
    return fd;
  });
  vi.mocked(fs.closeSync).mockImplementation((fd) => {
    open.delete(fd);
    realFs.closeSync(fd);
  });
  vi.mocked(fs.writeSync).mockImplementation((fd, bytes, offset, length, position) => {
    const after = used() + length;
    if (after > disk.size) throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" });
    disk.peak = Math.max(disk.peak, after);
    return realFs.writeSync(fd, bytes, offset, length, position);
  });
  onTestFinished(() => vi.resetAllMocks());
  const folder = new LogFolder(path, cap, { readFreeBytes: () => Math.max(disk.size - used(), 0), clock });
  const create = (name) => {
    const log = folder.create(name);
    onTestFinished(() => folder.remove(log));
    return log;
  };
  return { disk, folder, create };
}

test.each([
  { floods: 1, cap: 4000, chunk: 65_536, total: MB },
  { floods: 100, cap: 100_000, chunk: 65_536, total: 13 * MB },
  { floods: 100, cap: 2 * MB, chunk: 16_384, total: 8 * MB },
  { floods: 1, cap: 20 * MB, chunk: MB / 2, total: 70 * MB },
  { floods: 3, cap: 30 * MB, chunk: MB / 2, total: 90 * MB },
  { floods: 1, size: 100 * MB, chunk: MB / 2, total: 60 * MB },
  { floods: 100, size: 8 * MB, chunk: 65_536, total: 13 * MB },
])("floods stay within their bounds at every write: %j", ({ floods, chunk, total, ...limits }) => {
  const { disk, folder, create } = smallDisk(limits);
  const small = create("small");
  folder.append(small, Buffer.from("precious\n"));
  const logs = Array.from({ length: floods }, (_, n) => create(n));
  const rounds = Math.ceil(total / chunk / floods);
  for (let round = 0; round < rounds; round++) {
    for (const log of logs) folder.append(log, Buffer.alloc(chunk, `${round % 10}......\n`));
  }
  for (const log of logs) folder.append(log, Buffer.from("newest\n"));
  const bound = limits.cap ? limits.cap * 1.7 : limits.size / 4;
  expect(disk.peak).toBeLessThanOrEqual(bound);
  expect(disk.peak).toBeGreaterThan(bound / 5);
  expect(readFileSync(small.path, "utf8")).toBe("precious\n");
  for (const log of logs) {
    const { start, end, error } = log.view();
    expect([end, end - start, error]).toEqual([rounds * chunk + 7, statSync(log.path).size, undefined]);
    expect(tailOf(log.view(), 2, 100, log.unsaved).lines).toEqual([`${(rounds - 1) % 10}......`, "newest"]);
  }
});

test("whatever the chunks, each log is the end of its output, and the peak holds", async () => {
  const { disk, folder, create } = smallDisk({ cap: 5000 });
  const logs = [0, 1, 2, 3].map((n) => ({ log: create(n), all: "" }));
  await fc.assert(
    fc.property(fc.nat(3), fc.integer({ min: 1, max: 900 }), (index, count) => {
      const text = rows(logs[index].all.length, count);
      logs[index].all += text;
      folder.append(logs[index].log, Buffer.from(text));
      for (const { log, all } of logs) expect(readFileSync(log.path, "utf8")).toBe(all.slice(log.view().start));
      expect(logs[index].log.keptBytes).toBeGreaterThan(0);
      expect(disk.peak).toBeLessThanOrEqual(5000 * 1.7);
    }),
  );
});

test.each([
  [20 * MB, undefined],
  [0, expect.stringMatching(/could not be saved: ENOSPC/)],
])("quiet logs give way when others leave %i bytes free, and keep their newest output", async (free, error) => {
  const { disk, folder, create } = smallDisk({ size: 1000 * MB });
  const [small, large] = [create("1"), create("2")];
  folder.append(small, Buffer.from("precious\n"));
  for (let n = 0; n < 40; n++) folder.append(large, Buffer.alloc(MB, "flood..\n"));
  folder.append(large, Buffer.from("newest\n"));
  disk.size = disk.used() + free;
  disk.clock.advance(2000);
  await eventually(() => disk.used() <= disk.size / 8);
  expect([
    tailOf(large.view(), 1, 100, large.unsaved).lines,
    tailOf(small.view(), 1, 100, small.unsaved).lines,
  ]).toEqual([["newest"], ["precious"]]);
  expect(large.view()).toMatchObject({ start: 40 * MB + 7 - statSync(large.path).size, end: 40 * MB + 7, error });
});

test("a reader keeps no large deleted log on the disk, and a search goes on in the new file", async () => {
  const log = logWith(`${"flood..\n".repeat(8 * MB)}needle\n`);
  const reader = new LogReader(log.view());
  const search = new MatchingLines(new Pattern("needle"), 1, 100);
  const searching = search.catchUp(log.view(), signal);
  log.keepNewest(1000);
  expect([await searching, await search.catchUp(log.view(), signal), search.total]).toEqual([false, true, 1]);
  expect(() => reader.read(reader.end - 7, reader.end)).toThrow(LogTrimmedError);
  reader.close();
});
