import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { expect, test } from "vitest";
import { Rig } from "../support/fixtures.js";

const USERS_TERMINAL = {
  TERM: "tmux-256color",
  TERM_PROGRAM: "tmux",
  TMUX: "/no/such/socket,1,0",
  KITTY_WINDOW_ID: "1",
  VTE_VERSION: "7600",
  COLUMNS: "80",
  LINES: "24",
};

async function variablesOf(options, env) {
  const rig = await Rig.start({ env });
  await rig.runToEnd("env >variables; echo OWN_TTY=$(tty) >>variables", options);
  return parseEnv(readFileSync(join(rig.cwd, "variables"), "utf8"));
}

test("a terminal monitor has the emulator's TERM", async () => {
  expect((await variablesOf({ terminal: true }, USERS_TERMINAL)).TERM).toBe("xterm-256color");
});

test("nothing else that describes the user's terminal reaches it", async () => {
  const variables = await variablesOf({ terminal: true }, USERS_TERMINAL);
  expect(Object.keys(USERS_TERMINAL).filter((name) => name in variables)).toEqual(["TERM"]);
});

test("settings that only have a similar name stay", async () => {
  const settings = { TMUX_TMPDIR: "/sockets", TERMINFO: "/terminfo", COLORTERM: "truecolor" };
  expect(await variablesOf({ terminal: true }, settings)).toMatchObject(settings);
});

test("GnuPG is told to ask on the monitor's terminal", async () => {
  const variables = await variablesOf({ terminal: true }, { GPG_TTY: "/dev/the-users" });
  expect(variables.GPG_TTY).toBe(variables.OWN_TTY);
});

test("a monitor without a terminal keeps the user's variables", async () => {
  expect(await variablesOf({}, USERS_TERMINAL)).toMatchObject(USERS_TERMINAL);
});
