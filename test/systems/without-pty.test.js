import { mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { copyPackage, MODULES } from "../support/package-copy.js";

/** A Pi whose copy of the package has this script for node-pty. */
async function piWithPty(script) {
  const world = await newWorld();
  const { root, packages } = copyPackage(world, { hasModules: false });
  const modules = join(root, "node_modules");
  mkdirSync(modules);
  for (const name of readdirSync(MODULES).filter((each) => each !== "node-pty")) {
    symlinkSync(join(MODULES, name), join(modules, name));
  }
  const pty = join(modules, "node-pty");
  world.write(join(pty, "index.js"), script);
  world.write(join(pty, "package.json"), '{ "name": "node-pty", "version": "1.0.0" }');
  return { world, pty, root, pi: await world.pi({ packages }) };
}

const CRASHING = 'exports.native = { open: () => process.kill(process.pid, "SIGSEGV") };';

test.each([
  ["cannot be loaded", 'throw new Error("Error loading shared library ld-linux-x86-64.so.2");', /ld-linux-x86-64/],
  ["crashes", CRASHING, /crashes with SIGSEGV.*Alpine/],
  ["finds no /dev/ptmx", 'exports.native = { open() { throw new Error("openpty(3) failed."); } };', /openpty/],
])("when node-pty %s, listening goes on through pipes and a terminal is refused", async (_, script, cause) => {
  const { world, pi } = await piWithPty(script);
  await pi.use("MonitorCreate", { command: "sleep 300" });
  const refusal = await pi.call("MonitorCreate", { command: "cat", terminal: true });
  expect(refusal).toMatchObject({ isError: true, text: expect.stringMatching(cause) });

  const started = await pi.use("MonitorCreate", { command: "echo ERROR one; sleep 300", match: "^ERROR" });
  expect(started).toMatch(/through pipes/);
  expect(started).toMatch(cause);
  await world.model.wake(/\nERROR one\n/);
  expect((await world.list()).monitors.map(({ status }) => status)).toEqual(["running", "running"]);
});

test.each([
  ["cannot be loaded", 'throw new Error("Failed to load native module: pty.node");'],
  ["crashes", CRASHING],
])("when node-pty %s, the refusal says how to build it, and where", async (_, script) => {
  const { root, pi } = await piWithPty(script);
  const { text } = await pi.call("MonitorCreate", { command: "cat", terminal: true });
  expect(text).toContain(`"npm rebuild --build-from-source node-pty" in ${root}.`);
});

test("when the system has no pseudo-terminal to give, the refusal names the device", async () => {
  const { pi } = await piWithPty('exports.native = { open() { throw new Error("openpty(3) failed."); } };');
  const { text } = await pi.call("MonitorCreate", { command: "cat", terminal: true });
  expect(text).toMatch(/openpty\(3\) failed\. The system .* use \/dev\/ptmx/);
});

test("when node-pty has been removed, the refusal says how to install it", async () => {
  const { pty, pi } = await piWithPty(CRASHING);
  rmSync(pty, { recursive: true });
  const { text } = await pi.call("MonitorCreate", { command: "cat", terminal: true });
  expect(text).toMatch(/it is not installed\. To install it, type \/reload in Pi/);
});

test("the demo does without its terminal", async () => {
  const { world, root } = await piWithPty(CRASHING);
  const demo = world.terminal([process.execPath, join(root, "bin/pi-monitors.js"), "demo"], { columns: 160, rows: 50 });
  await demo.shows(/lint/);
  expect(demo.screen).not.toContain("migrations");
});

test("a node-pty that has been mended is used without a restart", async () => {
  const { world, pty, pi } = await piWithPty(CRASHING);
  expect((await pi.call("MonitorCreate", { command: "tty", terminal: true })).isError).toBe(true);
  world.write(join(pty, "index.js"), `module.exports = require("${MODULES}/node-pty");`);
  await pi.use("MonitorCreate", { command: "tty; exit 1", terminal: true });
  await world.model.wake(/\/dev\/(?:pts|tty)/);
});
