import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { startCalls } from "../support/bash-calls.js";
import { newWorld } from "../support/new-world.js";
import { childrenOf, isAlive } from "../support/processes.js";
import { eventually } from "../support/signals.js";
import { ROOT } from "../support/world.js";

const OUTPUT_FILE = /\/[^\s"]*pi-bash-\w+\.log/g;
const octal = (bytes) => [...bytes].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
const printing = fc.oneof(
  fc.uint8Array({ maxLength: 60 }).map((bytes) => `printf '${octal(bytes)}'`),
  fc.constantFrom(1, 2000, 2001, 30_000).map((count) => `seq ${count}`),
  fc.constantFrom(51_200, 51_201, 300_000).map((size) => `head -c ${size} /dev/zero | tr '\\0' x`),
  fc.constantFrom("echo 界é", "cat", "pwd", 'echo "$0 $PI_MODEL $PREFIXED $WRAPPED"', "printf 'a\\r\\033[31mb'"),
);
const ending = fc.oneof(
  fc.nat(255).map((code) => `exit ${code}`),
  fc.constantFrom("TERM", "KILL", "HUP").map((signal) => `kill -${signal} $$`),
  fc.constantFrom("true", "no-such-program 2>/dev/null"),
);
// Each command uses one stream, since the order of two is a matter of chance.
const generated = fc.record({
  command: fc
    .tuple(fc.constantFrom("", "exec >&2; "), fc.array(printing, { maxLength: 3 }), ending)
    .map(([stream, steps, last]) => stream + [...steps, last].join("; ")),
  timeout: fc.constantFrom(undefined, 60),
});
const SPECIAL = [
  { command: 'echo "$0 $PREFIXED $WRAPPED"' },
  { command: "sleep 300", timeout: 0.1 },
  { command: "true", timeout: -1 },
  { command: "true", timeout: 1e10 },
  { command: "" },
  { command: "echo \0" },
];

/** Without what differs from one run to the next. A file of full output stands for its content. */
function comparable(value) {
  const digest = (path) => createHash("sha256").update(readFileSync(path)).digest("hex");
  return JSON.stringify(value)
    .replace(OUTPUT_FILE, digest)
    .replace(/"(id|tool_call_id)":"c\d+"/g, '"$1":"call"');
}

async function outcomeOf(pi, input) {
  const { text, details, isError } = await pi.call("bash", input);
  return comparable({ text, details, isError });
}

const ownersOf = `export default (pi) => pi.registerCommand("owner", {
  handler: async (_, ctx) => ctx.ui.notify(pi.getAllTools().find(({ name }) => name === "bash").sourceInfo.source) });`;

async function ownerOfBash(pi) {
  await pi.command("/owner");
  return pi.notifications.at(-1);
}

test("a call that ends in time has Pi's own result, and starts no engine", async () => {
  const world = await newWorld();
  chmodSync(world.write(join(world.home, "shell"), '#!/bin/sh\nWRAPPED=wrapped exec bash "$@"\n'), 0o755);
  world.settings({ shellPath: "~/shell", shellCommandPrefix: "PREFIXED=prefixed" });
  world.model.keepsRequests = false;
  const cwd = join(world.cwd, "project");
  mkdirSync(cwd);
  const plain = await world.pi({ cwd, packages: [] });
  const ours = await world.pi({ cwd, extension: ownersOf });
  const same = async (observe) => {
    const expected = await observe(plain);
    expect(await observe(ours)).toEqual(expected);
    return expected;
  };

  expect(await same((pi) => outcomeOf(pi, SPECIAL[0]))).toMatch(/prefixed wrapped/);
  expect(await ownerOfBash(ours)).not.toBe("builtin");
  for (const input of [...SPECIAL, ...(await fc.sample(generated, { numRuns: 20 }))])
    await same((pi) => outcomeOf(pi, input));

  const writesOn = await same(async (pi) => {
    const { text } = await pi.call("bash", { command: "yes '' & exit 3", timeout: 0.5 });
    return text.slice(text.lastIndexOf("\n")).replace(/code 3 after [\d.]+/, "code 3");
  });
  expect(writesOn).toMatch(/timed out.*exited with code 3/);

  for (const pi of [plain, ours]) {
    const leftover = Number(await pi.use("bash", { command: "sleep 300 & echo $!" }));
    expect(isAlive(leftover)).toBe(true);
    process.kill(leftover);
  }

  const aborted = await same(async (pi) => {
    const { results } = await startCalls(pi, [{ command: "sleep 300 & echo $! >child; echo begun; wait" }]);
    await pi.request("abort");
    await eventually(() => !isAlive(Number(readFileSync(join(cwd, "child"), "utf8"))));
    return results;
  });
  expect(aborted).toEqual([{ text: expect.stringMatching(/Command aborted/), isError: true }]);

  rmSync(cwd, { recursive: true });
  expect(await same((pi) => outcomeOf(pi, { command: "true" }))).toMatch(/does not exist/);
  expect([childrenOf(ours.pid), world.find("tmp/pi-monitors-*/journal"), ours.notifications.length]).toEqual([
    [],
    [],
    1,
  ]);
});

async function requestsOf(world, options) {
  const pi = await world.pi({ extension: ownersOf, ...options });
  const from = world.model.requests.length;
  for (const command of ["echo one", "exit 2"]) await pi.call("bash", { command });
  const requests = world.model.requests.slice(from).map(comparable);
  return { requests, owner: await ownerOfBash(pi) };
}

test("the requests are those of a Pi whose bash tool is left alone", async () => {
  const world = await newWorld();
  const off = await requestsOf(world, { env: { PI_MONITORS_BACKGROUND_AFTER: "off" } });
  const on = await requestsOf(world);
  expect(on.requests).toEqual(off.requests);
  expect([off.owner, on.owner === "builtin"]).toEqual(["builtin", false]);
});

test.each(["write,bash,read", "read"])("with --tools %s, the requests are those of a Pi without us", async (tools) => {
  const world = await newWorld();
  const options = { args: ["--tools", tools], extension: undefined };
  const run = async (packages) => {
    const pi = await world.pi({ ...options, packages });
    const from = world.model.requests.length;
    for (const command of ["echo one", "exit 2"]) await pi.call("bash", { command });
    return world.model.requests.slice(from).map(comparable);
  };
  expect(await run([ROOT])).toEqual(await run([]));
});
