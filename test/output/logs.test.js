import { readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LogFile } from "../../src/output/log-file.ts";
import { LogFolder } from "../../src/output/log-folder.ts";
import { LogReader, SEGMENT_BYTES } from "../../src/output/log-reader.ts";
import { MatchingLines } from "../../src/output/matching-lines.ts";
import { Pattern } from "../../src/output/pattern.ts";
import { findSegments } from "../../src/output/search.ts";
import { tailOf } from "../../src/output/tail.ts";
import { logWith, scratchFolder } from "../support/fixtures.js";
import { eventually } from "../support/signals.js";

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
    await eventually(() => !large.isTrimming);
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
  expect(tailOf(log, 1, 1000).lines).toEqual(["two"]);
});

test("a tail keeps blank lines and an unfinished one, and marks a line that began earlier", () => {
  expect(tailOf(logWith("a\nb\n\nc"), 3, 1000)).toEqual({ lines: ["b", "", "c"], earlierBytes: 2 });
  expect(tailOf(logWith(""), 3, 1000).lines).toEqual([]);
  expect(tailOf(logWith("界".repeat(100)), 3, 10).lines).toEqual(["…界界界界"]);
});

test("segments are bounded, whole in their characters, and the same from both directions", () => {
  const piece = fc.tuple(
    fc.constantFrom("x", "界", "50%\r", "\x1b[31mx", "short\n"),
    fc.integer({ min: 1, max: 9000 }),
  );
  fc.assert(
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
  expect(search.lines).toEqual([
    { number: 399_997, text: "row 399997" },
    { number: 400_001, text: "row 77" },
  ]);
});

test("a log at rest can still be trimmed, and written again", async () => {
  const log = logWith(rows(100, 100));
  log.rest();
  log.dropOlderHalf();
  await eventually(() => !log.isTrimming);
  log.append(Buffer.from("again\n"));
  expect([readFileSync(log.path, "utf8"), log.view().start, log.view().error]).toEqual([
    `${rows(150, 50)}again\n`,
    400,
    undefined,
  ]);
});
