import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MINUTE } from "../../src/time/duration.ts";
import { fenced } from "../support/fenced.js";
import { Rig } from "../support/fixtures.js";
import { puppet } from "../support/puppet.js";

const PYTHON = [
  "Traceback (most recent call last):",
  '  File "app.py", line 9, in <module>',
  "    main()",
  '  File "app.py", line 4, in main',
  "    return users[name]",
  "KeyError: 'ada'",
];
const frames = (name) => Array.from({ length: 120 }, (_, n) => `\tat com.shop.${name}.step${n}(${name}.java:${n + 1})`);
const CAUSES = ["Caused by: java.io.IOException: no route", "Caused by: java.net.ConnectException: refused"];
const JAVA = [
  "java.lang.IllegalStateException: no order",
  ...frames("Orders"),
  CAUSES[0],
  ...frames("Client"),
  CAUSES[1],
  ...frames("Socket"),
];
const textOf = (lines) => `${lines.join("\n")}\n`;
const withoutNumbers = (text) => fenced(text)[0].replace(/^\d+: /gm, "");

test.each([
  ["Traceback", ""],
  ["KeyError", ""],
  ["Traceback", "web-1  | "],
])("a trace that comes line by line is whole, matched by %s behind '%s'", async (match, prefix) => {
  const rig = await Rig.start();
  const { monitor, print } = await puppet(rig, { match });
  for (const line of ["serving", ...PYTHON, "GET /health 200"]) await print(`${prefix}${line}\n`);
  const trace = PYTHON.map((line) => prefix + line).join("\n");
  expect(withoutNumbers(await rig.read(monitor, { match, peek: true }))).toBe(trace);
  expect(fenced(rig.wake(100))).toEqual([trace]);
});

test.each(["Traceback", "KeyError"])(
  "a trace that lies across two blocks of the log is whole for %s",
  async (match) => {
    const rig = await Rig.start();
    const filler = "-\n".repeat((96 * 1024 - 80) / 2);
    rig.write("out", `${filler}${textOf(PYTHON)}${filler}`);
    const text = await rig.read(await rig.runToEnd("cat out"), { match });
    const first = filler.length / 2 + 1;
    expect(fenced(text)).toEqual([PYTHON.map((line, index) => `${first + index}: ${line}`).join("\n")]);
  },
);

function expectShortenedJava(text) {
  const lines = text.split("\n");
  expect(lines.filter((line) => !/^\s+at /.test(line))).toEqual([
    JAVA[0],
    "[… 104 lines left out …]",
    CAUSES[0],
    "[… 104 lines left out …]",
    CAUSES[1],
    "[… 104 lines left out …]",
  ]);
  expect(lines.at(-1)).toContain(JAVA.at(-1).trim());
}

test("a long trace keeps each cause, and marks its gaps, also when it comes in pieces", async () => {
  const rig = await Rig.start();
  const { print } = await puppet(rig, { match: "IllegalState" });
  for (let at = 0; at < JAVA.length; at += 30) {
    await print(textOf(JAVA.slice(at, at + 30)));
    // The journal is written whenever the engine sees fit.
    rig.engine.save();
  }
  await print("next request\n");
  expectShortenedJava(fenced(rig.wake(100))[0]);
});

test.each([
  ["a search", { match: "IllegalState" }],
  ["a tail", { tail: 1000 }],
])("a long trace that %s has shown does not wake", async (_, request) => {
  const rig = await Rig.start();
  const { monitor, print } = await puppet(rig, { match: "IllegalState" });
  await print(textOf([...JAVA, "next request"]));
  expectShortenedJava(withoutNumbers(await rig.read(monitor, { match: "IllegalState", peek: true })));
  await rig.read(monitor, request);
  expect(rig.wake(MINUTE)).toBeUndefined();
});

test("a wake waits for a trace that is still arriving, but not for ever", async () => {
  const rig = await Rig.start();
  const { print } = await puppet(rig, { match: "Traceback" });
  for (const line of PYTHON) {
    await print(`${line}\n`);
    expect(rig.wake(60)).toBeUndefined();
  }
  expect(fenced(rig.wake(60))).toEqual([PYTHON.join("\n")]);
  rig.clock.advance(MINUTE);
  await print(`${PYTHON[0]}\n`);
  const wakes = [];
  for (let count = 0; count < 11; count++) {
    await print(`${PYTHON[1]}\n`);
    wakes.push(rig.wake(60));
  }
  expect(wakes.filter(Boolean)).toHaveLength(1);
});

test("a wait for a line returns with the trace that is still arriving, which then wakes no one", async () => {
  const rig = await Rig.start();
  const rest = `printf '  File "a.py", line 1, in f\\n    f()\\nTypeError: boom\\n'`;
  // The rest is printed just after the wait has begun.
  const script = `echo 'Traceback (most recent call last):'; read -r _ <pipe; ${rest}; sleep 300`;
  execFileSync("mkfifo", [join(rig.cwd, "pipe")]);
  const monitor = await rig.run(script, { match: "Traceback" });
  await rig.printed(monitor, "Traceback");
  const [text] = await Promise.all([
    rig.read(monitor, { match: "Traceback", wait: "1m" }),
    writeFile(join(rig.cwd, "pipe"), "\n"),
  ]);
  expect(text).toMatch(/Traceback.*\n.*a\.py[\s\S]*TypeError: boom/);
  expect(rig.wake(1000)).toBeUndefined();
});
