import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Interleaver } from "../../src/output/interleaver.ts";
import { LineSplitter } from "../../src/output/line-splitter.ts";
import { clean } from "../../src/text/clean.ts";
import { FakeClock } from "../support/fake-clock.js";

function split(chunks) {
  const splitter = new LineSplitter();
  const cleaned = (blocks) => Array.from(blocks, (block) => clean(block));
  return [...chunks.flatMap((chunk) => cleaned(splitter.push(Buffer.from(chunk)))), ...cleaned(splitter.end())];
}

test("however a stream is cut, the same whole lines come out", async () => {
  const text = fc
    .array(fc.constantFrom("a", "界", "\n", "\x1b[31m", "\r"), { maxLength: 50 })
    .map((parts) => Buffer.from(`${parts.join("")}\n`));
  await fc.assert(
    fc.property(text, fc.integer({ min: 1, max: 9 }), (bytes, size) => {
      const blocks = split(
        Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => bytes.subarray(n * size, (n + 1) * size)),
      );
      expect(blocks.join("")).toBe(clean(bytes));
      expect(blocks.every((block) => block.endsWith("\n"))).toBe(true);
    }),
  );
});

test("an endless line comes out in pieces, with no character broken", () => {
  const chunks = Array(30).fill("界".repeat(20_000));
  const pieces = split(chunks);
  expect(Math.max(...pieces.map((piece) => piece.length))).toBeLessThan(120_000);
  expect(pieces.join("").replaceAll("\n", "")).toBe(chunks.join(""));
});

test("a long progress bar is one line, in its last state", () => {
  expect(split([...Array(40).fill("\r42% of the way".repeat(3000)), "\rdone\n"])).toEqual(["done\n"]);
});

test("two streams do not tear each other's lines, and neither waits for long", () => {
  const clock = new FakeClock();
  let log = "";
  const merged = new Interleaver((chunk) => (log += chunk), clock);
  const write = (stream, text) => merged.write(stream, Buffer.from(text));
  write("err", "warn");
  write("out", "result\nnext");
  write("err", "ing\nagain");
  write("out", " one\n");
  expect(log).toBe("warning\nresult\nnext one\nagain");
  write("out", "late\n");
  clock.advance(30);
  expect(log).toMatch(/againlate\n$/);
});

test("merging loses no byte of either stream, and keeps each in order", async () => {
  const writes = fc.array(fc.tuple(fc.constantFrom("a", "b"), fc.stringMatching(/^[xy\n]{1,6}$/)));
  await fc.assert(
    fc.property(writes, (all) => {
      let log = "";
      const merged = new Interleaver((chunk) => (log += chunk), new FakeClock());
      const texts = all.map(([stream, text]) => [stream, stream === "a" ? text : text.toUpperCase()]);
      for (const [stream, text] of texts) merged.write(stream, Buffer.from(text));
      merged.flush();
      const whole = texts.map(([, text]) => text).join("");
      for (const others of [/[^xy]/g, /[^XY]/g, /[^\n]/g])
        expect(log.replace(others, "")).toBe(whole.replace(others, ""));
    }),
  );
});
