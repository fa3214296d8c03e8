import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { installDependencies } from "../../loader/dependencies.js";
import { launchEngine } from "../../src/client/launch.ts";
import { FakeClock } from "../support/fake-clock.js";
import { newWorld } from "../support/new-world.js";
import { copyPackage, edit, MODULES } from "../support/package-copy.js";
import { isAlive } from "../support/processes.js";
import { scratchFolder } from "../support/scratch-folder.js";
import { ROOT } from "../support/world.js";

const PATIENCE = { timeout: 30_000 };

function remove(path) {
  rmSync(path, { recursive: true });
}

/** An environment whose `name` is this shell script. */
function withProgram(name, script) {
  const folder = scratchFolder();
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { PATH: `${folder}:${process.env.PATH}` };
}

const withWorkingNpm = () => withProgram("npm", `ln -s '${MODULES}' node_modules`);

async function expectMonitorsToWork(world, pi, word = "alive") {
  await pi.use("monitor", { command: `echo ${word}; sleep 300`, description: word });
  await world.model.wake(new RegExp(`\\n${word}\\n`));
}

describe("a bundle", () => {
  test("deleted under a running Pi, whose sources have changed too, serves that Pi and the next", async () => {
    const world = await newWorld();
    const { root, dist, packages } = copyPackage(world);
    const pi = await world.pi({ packages });
    edit(join(root, "extension/commands/monitors.ts"), "Show this", "The new release");
    remove(dist);
    await expectMonitorsToWork(world, pi);
    remove(dist);
    await pi.command("/loop every 5m check the deploy");
    expect(await pi.use("LoopList", {})).toContain("check the deploy");

    edit(join(root, "loader/bundle.js"), "const BUILD_LIMIT_MS", 'console.error("new loader");\nconst BUILD_LIMIT_MS');
    await pi.command("/test-reload");
    await pi.command("/monitors help");
    await pi.notification(/The new release/);
    expect(pi.stderr).toBe("new loader\n");
    remove(dist);
    await expectMonitorsToWork(world, await world.pi({ packages }), "next");
  });

  test("that lacks single files is mended for the overlay, and for the next start", async () => {
    const world = await newWorld();
    const { packages, bundles, cli } = copyPackage(world);
    const terminal = await world.piInTerminal({ packages });
    const [bundle] = bundles();
    const chunks = readdirSync(bundle).filter((name) => name.startsWith("chunk-"));
    for (const name of chunks) remove(join(bundle, name));
    await terminal.enter("/monitors");
    await terminal.shows(/\? help/);

    writeFileSync(join(bundle, "cli.mjs"), "");
    remove(join(bundle, "engine.mjs"));
    expect((await cli(["--version"])).stdout).toMatch(/^\d+\.\d+/);
    expect(existsSync(join(bundle, "engine.mjs"))).toBe(true);
  });

  test("that cannot be put back says to reload, which then works", async () => {
    const world = await newWorld();
    const { dist, packages } = copyPackage(world);
    const pi = await world.pi({ packages });
    remove(dist);
    writeFileSync(dist, "");
    await pi.command("/loop list");
    await pi.notification(/cannot be put back: ENOTDIR.*\/reload/);
    await pi.command("/test-reload");
    await expectMonitorsToWork(world, pi);
  });

  test("whose node_modules was cleaned away says to reload, which installs it", async () => {
    const world = await newWorld();
    const { root, dist, packages } = copyPackage(world);
    const pi = await world.pi({ packages, env: withWorkingNpm() });
    remove(dist);
    remove(join(root, "node_modules"));
    const refusal = await pi.call("MonitorCreate", { command: "cat", terminal: true });
    expect(refusal.text).toMatch(/headless is no longer installed.*\/reload/);
    const { text } = await pi.call("MonitorCreate", { command: "cat", match: "ready" });
    expect(text).toMatch(/node-pty does not work here: it is not installed.*\/reload/);
    await pi.command("/test-reload");
    await expectMonitorsToWork(world, pi);
  });

  test("is built by several processes at once, and old ones are pruned", async () => {
    const world = await newWorld();
    const { dist, bundles, cli } = copyPackage(world);
    mkdirSync(join(dist, "old"), { recursive: true });
    utimesSync(join(dist, "old"), 0, 0);
    const runs = await Promise.all([cli(["--version"]), cli(["--version"]), cli(["--version"])]);
    expect(runs.map(({ code, stderr }) => `${code}${stderr}`)).toEqual(["0", "0", "0"]);
    expect(bundles()).toHaveLength(1);
  });

  test("follows an update of a hoisted dependency", async () => {
    const world = await newWorld();
    const { root, cli } = copyPackage(world, { hasModules: false });
    const hoisted = join(dirname(root), "node_modules");
    mkdirSync(hoisted);
    for (const name of readdirSync(MODULES).filter((each) => each !== "commander")) {
      symlinkSync(join(MODULES, name), join(hoisted, name));
    }
    const commander = join(hoisted, "commander");
    cpSync(join(MODULES, "commander"), commander, { recursive: true });
    expect((await cli(["--help"])).stdout).toContain("display help for command");

    cpSync(commander, `${commander}.new`, { recursive: true });
    edit(join(`${commander}.new`, "lib/command.js"), "'output the version number'", "'the updated dependency'");
    remove(commander);
    renameSync(`${commander}.new`, commander);
    expect((await cli(["--help"])).stdout).toContain("the updated dependency");
  });
});

describe("the first install", () => {
  test("says so, and happens under a folder that has only esbuild", async () => {
    const world = await newWorld();
    const { root, cli } = copyPackage(world, { hasModules: false });
    mkdirSync(join(dirname(root), "node_modules"));
    symlinkSync(join(MODULES, "esbuild"), join(dirname(root), "node_modules/esbuild"));
    const { code, stderr } = await cli(["--version"], { env: withWorkingNpm() });
    expect(stderr).toMatch(/^pi-monitors: installing its dependencies/);
    expect(code).toBe(0);
  });

  test("is stopped when its time is up, even if npm ignores that", async () => {
    const { root } = copyPackage(await newWorld(), { hasModules: false });
    vi.stubEnv("PATH", withProgram("npm", "trap '' TERM; exec sleep 300").PATH);
    onTestFinished(() => vi.unstubAllEnvs());
    await expect(installDependencies(root, 200)).rejects.toThrow(/did not finish in time[\s\S]*Run "npm install/);
  });
});

describe("Pi starts, and says why we did not load,", () => {
  test("in every mode, and a reload after the repair loads", async () => {
    const world = await newWorld();
    const { root, packages } = copyPackage(world);
    const source = join(root, "src/system/errors.ts");
    edit(source, "export function messageOf", "export broken messageOf");
    const why = /pi-monitors could not load[\s\S]*src\/system\/errors\.ts/;

    const printed = await world.run(world.piCommand({ packages, args: ["-p", "hello"] }));
    expect(printed).toMatchObject({ code: 0, stderr: expect.stringMatching(why) });
    await (await world.piInTerminal({ packages })).shows(why);
    const pi = await world.pi({ packages });
    await pi.notification(why);

    edit(source, "export broken messageOf", "export function messageOf");
    await pi.command("/test-reload");
    await expectMonitorsToWork(world, pi);
  });

  test("if npm fails", async () => {
    const world = await newWorld();
    const { packages } = copyPackage(world, { hasModules: false });
    const pi = await world.pi({ packages, env: withProgram("npm", "echo 'no network' >&2; exit 1") });
    expect(await pi.notification(/could not load/)).toMatch(/npm failed \(1\)\.\nno network/);
  });

  test("if the loader itself is missing", async () => {
    const world = await newWorld();
    const { root, packages } = copyPackage(world);
    remove(join(root, "loader"));
    expect(await (await world.pi({ packages })).notification(/could not load/)).toMatch(
      /Cannot find module .*loader\//,
    );
  });
});

describe("the engine", () => {
  function bundleWith(code) {
    const bundle = scratchFolder();
    writeFileSync(join(bundle, "engine.mjs"), code);
    return bundle;
  }

  test("and the build run without the project's Node settings, and commands get those and none of ours", async () => {
    const world = await newWorld();
    world.write("hook.cjs");
    const env = { NODE_OPTIONS: "--require ./hook.cjs", NODE_PATH: "lib" };
    const pi = await world.pi({ packages: copyPackage(world).packages, env });
    await pi.use("MonitorCreate", { command: "env | grep -E '^(NODE_|GOGC)' | sort > seen", onDone: "Look at it" });
    await world.model.wake(/Look at it/);
    expect(readFileSync(join(world.cwd, "seen"), "utf8")).toBe("NODE_OPTIONS=--require ./hook.cjs\nNODE_PATH=lib\n");
  });

  test("that fails to start gives the cause, and does not blame Node", async () => {
    await expect(launchEngine({}, bundleWith('throw new Error("the disk is full");'))).rejects.toThrow(
      /^The pi-monitors engine ended as it started \(exit code 1\)\. Error: the disk is full$/,
    );
  });

  test("of a compiled Pi blames a Node that is too old", async () => {
    const world = await newWorld();
    const script = `process.versions.bun = "1";
      const { launchEngine } = await import(${JSON.stringify(join(ROOT, "src/client/launch.ts"))});
      await launchEngine({}, "/").catch((error) => console.log(error.message));`;
    const env = withProgram("node", `[ "$1" = --version ] && echo v16.20.2 || { echo SyntaxError >&2; exit 1; }`);
    const { stdout } = await world.run([process.execPath, "--input-type=module", "-e", script], { env });
    expect(stdout).toContain("This is Node 16.20.2. Put Node 22.19 or later first on your PATH.");
  });

  test("that is not ready after 10 s awake is killed", async () => {
    const pidFile = join(scratchFolder(), "pid");
    const bundle = bundleWith(`import { writeFileSync } from "node:fs";
      writeFileSync(${JSON.stringify(pidFile)}, String(process.pid));
      process.stdin.resume();`);
    const clock = new FakeClock();
    let asleepMs = 0;
    const launch = launchEngine({}, bundle, { ...clock, awake: () => clock.awake() - asleepMs });
    const readPid = () => Number(readFileSync(pidFile, "utf8"));
    await vi.waitFor(() => expect(readPid()).toBeGreaterThan(0), PATIENCE);

    asleepMs = 8000;
    clock.advance(17_999);
    expect(await Promise.race([launch, new Promise((resolve) => setImmediate(resolve, "waiting"))])).toBe("waiting");
    clock.advance(1);
    await expect(launch).rejects.toThrow("was not ready within 10 s, and was killed");
    await vi.waitFor(() => expect(isAlive(readPid())).toBe(false), PATIENCE);
  });
});
