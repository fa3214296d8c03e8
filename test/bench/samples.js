import { createCipheriv } from "node:crypto";

const SAMPLE_MB = 16;

const lines = (line) => () => {
  const parts = [];
  for (let bytes = 0; bytes < SAMPLE_MB * 1e6; bytes += Buffer.byteLength(parts.at(-1))) parts.push(line(parts.length));
  return Buffer.from(parts.join(""));
};

/** Kinds of output, 16 MB of each. */
export const SAMPLES = {
  "server log": lines(
    (n) =>
      `2027-03-${10 + (n % 19)} 08:${10 + (n % 49)}:07 \x1b[36mdebug\x1b[0m pool-${n % 11} served /orders/${n * 613} with 200 after ${n % 97} ms\n`,
  ),
  "nothing but errors": lines((n) => `src/part${n}.c:${n % 90}:1: error: no member named field${n}\n`),
  "very short lines": lines((n) => `${n % 10}\n`),
  "one huge line": lines((n) => `chunk ${n} of a minified bundle;`),
  "JSON logs": lines(
    (n) => `{"level":"info","time":${1799e9 + n},"progress":{"current":${n}},"message":"handled","req":{"id":${n}}}\n`,
  ),
  "records only": lines((n) => `{"progress":{"current":${n},"total":1000000},"monitorOutcome":{"status":"working"}}\n`),
  "near records": lines(
    (n) => `{"job":{"progress":{"current":${n},"total":90},"monitorOutcome":{"status":"ok ${n}"}},"level":"info"}\n`,
  ),
  "heavy colour": lines(
    (n) => `${Array.from({ length: 8 }, (_, word) => `\x1b[38;5;${(n + word) % 256}mword\x1b[0m`).join(" ")}\n`,
  ),
  "progress bars": lines((n) => `\r${String(n % 100).padStart(3)}% [${"#".repeat(n % 40).padEnd(40)}] ${n} kB`),
  "cursor movement": lines(
    (n) => `\x1b[${1 + (n % 40)};1H\x1b[2K\x1b[32mtask ${n % 40}\x1b[0m\x1b[20G${"#".repeat(n % 37)}\x1b[70G${n} kB`,
  ),
  CJK: lines((n) => `第${n}行：服务器已经处理了这个请求，一切正常。リクエストを処理しました\n`),
  binary: () => createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(SAMPLE_MB * 1e6)),
};

/** Writes a sample into the project, and returns shell text that prints about `megabytes` of it. */
export function printer(world, kind, megabytes) {
  world.write("sample", SAMPLES[kind]());
  return `cat ${"sample ".repeat(Math.round(megabytes / SAMPLE_MB))}`;
}
