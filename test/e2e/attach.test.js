import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { CLI } from "../support/world.js";

const DETACH = "\x1d";
/** Shows what it reads and its size, and asks for application keys and bracketed pastes. */
const PROBE = String.raw`
  const { stdin, stdout } = process;
  const size = () => console.log("size " + stdout.columns + "x" + stdout.rows + ".");
  stdin.setRawMode(true).setEncoding("utf8").on("data", (text) => {
    if (text === "q") process.exit();
    if (text === "!") stdout.write("\x1b]2;HIJACK\x07\x1b]52;c;SElKQUNL\x07\x1b[?1003h\x1b[5n");
    console.log("got " + JSON.stringify(text));
  });
  stdout.on("resize", size).write("\x1b[?1h\x1b[?2004h");
  size();`;
/** Runs its arguments, and then says how they ended and whether the terminal's settings are as before. */
const WRAPPER = `before=$(stty -g); sh -c 'echo $$ >pid; exec "$@"' - "$@"; code=$?
  [ "$(stty -g)" = "$before" ] && state=same || state=changed; echo "code $code, settings $state"; read line`;

const wrapped = (world, command) => world.terminal(["sh", "-c", WRAPPER, "-", ...command]);
const signalWrapped = (world, signal) => process.kill(Number(readFileSync(join(world.cwd, "pid"), "utf8")), signal);

function startProbe(world, ...options) {
  return world.verb("run", "--terminal", ...options, "--", process.execPath, world.write("probe.cjs", PROBE));
}

async function attachTo(world, id) {
  const terminal = wrapped(world, [...CLI, "attach", id]);
  await terminal.shows(/size 120x40\./);
  return terminal;
}

async function expectRestored(terminal, code) {
  await terminal.shows(/settings \w+/);
  expect(terminal.screen).toContain(`code ${code}, settings same`);
  expect(terminal.emulator.buffer.active.type).toBe("normal");
  expect(terminal.emulator.modes).toMatchObject({
    applicationCursorKeysMode: false,
    bracketedPasteMode: false,
    mouseTrackingMode: "none",
    wraparoundMode: true,
  });
  expect(terminal.raw.lastIndexOf("\x1b[?25h")).toBeGreaterThan(terminal.raw.lastIndexOf("\x1b[?25l"));
}

test("a person's keys and size reach the program, only its screen reaches them, and the agent waits", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await startProbe(world);
  const terminal = await attachTo(world, "1");
  expect(terminal.emulator.modes).toMatchObject({ applicationCursorKeysMode: true, bracketedPasteMode: true });
  for (const keys of ["\x1bOA", "\x03", "\x1a", "\x1b[200~Zoë\r界\x1b[201~", `\x1b[200~a${DETACH}b\x1b[201~`, "!"]) {
    terminal.press(keys);
    await terminal.until(() => terminal.screen.includes(`got ${JSON.stringify(keys)}`));
  }
  await terminal.shows(/got "\\u001b\[0n"/);
  expect(terminal.raw).not.toMatch(/HIJACK|SElKQUNL|\[\?1003h|\[5n/);
  terminal.resize(100, 30);
  await terminal.shows(/size 100x30\./);

  const refused = await pi.call("MonitorInput", { monitorId: "1", text: "mine" });
  expect(refused).toMatchObject({ isError: true, text: expect.stringContaining("has taken this terminal over") });
  terminal.press(DETACH);
  await expectRestored(terminal, 0);
  expect(await pi.notes()).toMatch(/handed/);
  expect(await pi.use("MonitorInput", { monitorId: "1", keys: "y" })).toContain('got "y"');
});

test("with no Pi, the terminal is restored after a signal and after the program's exit", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await startProbe(world, "--keep");
  await pi.close();

  const signalled = await attachTo(world, "1");
  signalWrapped(world, "SIGTERM");
  await expectRestored(signalled, 143);

  const finished = await attachTo(world, "1");
  finished.press("q");
  await expectRestored(finished, 0);
  expect(finished.screen).toContain("Monitor 1 has ended.");
});

test("a killed engine leaves the terminal restored, with an error", async () => {
  const world = await newWorld();
  await world.pi();
  await startProbe(world);
  const terminal = await attachTo(world, "1");
  process.kill((await world.list()).session.enginePid, "SIGKILL");
  await expectRestored(terminal, 1);
  expect(terminal.screen).toMatch(/engine/);
});

test("the standalone dashboard takes keys after an engine has died under a takeover", async () => {
  const world = await newWorld();
  await world.pi();
  await startProbe(world);
  const terminal = world.terminal(CLI);
  await terminal.shows(/t take over/);
  terminal.press("t");
  await terminal.shows(/^size 120x40\./m);
  process.kill((await world.list()).session.enginePid, "SIGKILL");
  await terminal.shows(/its engine was killed/);
  terminal.press("q");
  expect(await terminal.exited).toMatchObject({ exitCode: 0 });
});

test("a password that is not echoed is in no file, and never reaches the model", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const command = "read -s -p 'Password: ' word; printf %s \"$word\" | wc -c; sleep 300";
  await world.run([...CLI, "run", "--terminal", "--keep", "--", "bash", "-c", command]);
  const terminal = wrapped(world, [...CLI, "attach", "1"]);
  await terminal.shows(/Password:/);
  terminal.press("correct-horse\r");
  await terminal.shows(/Password: +13/);
  terminal.press(DETACH);
  await expectRestored(terminal, 0);
  await pi.notes();
  await pi.close();
  const paths = world.find("{tmp,home/.*,home,cwd}/**/*");
  const files = paths.filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  const holding = (text) => files.filter((path) => readFileSync(path).includes(text));
  expect(holding("Password:")).not.toEqual([]);
  expect(holding("correct-horse")).toEqual([]);
  expect(JSON.stringify(world.model.requests)).not.toContain("correct-horse");
});

const DASHBOARDS = {
  async overlay(world) {
    const terminal = wrapped(world, world.piCommand());
    await terminal.shows(/\[Extensions\][\s\S]*planned|planned[\s\S]*\[Extensions\]/);
    await terminal.enter("/monitors");
    return terminal;
  },
  async viewer(world) {
    await world.pi();
    return wrapped(world, CLI);
  },
};

for (const [place, open] of Object.entries(DASHBOARDS)) {
  test(`${place}: t lends the terminal, the dashboard works afterwards, and a signal restores it`, async () => {
    const world = await newWorld();
    const terminal = await open(world);
    await terminal.shows(/No monitors or loops yet/);
    await startProbe(world);
    const takeOver = async (keys, key) => {
      await terminal.shows(/t take over/);
      terminal.press(keys);
      await terminal.hides(/Overview/);
      await terminal.shows(/^size \d+x\d+\./m);
      terminal.press(key);
      await terminal.shows(new RegExp(`^got "${key}"`, "m"));
    };
    // A second press can come before the first has taken effect.
    await takeOver("tt", "a");
    terminal.resize(110, 35);
    await terminal.shows(/^size 110x35\./m);
    terminal.press(DETACH);
    await terminal.shows(/Overview/);
    terminal.press("?");
    await terminal.shows(/a page down/);
    terminal.press("q");
    await terminal.hides(/a page down/);
    await takeOver("t", "b");
    expect(terminal.screen).not.toMatch(/got "(?:aa|\?|q)"|got "a"\s+got "a"/);
    signalWrapped(world, "SIGTERM");
    await expectRestored(terminal, place === "viewer" ? 143 : 0);
  });
}
