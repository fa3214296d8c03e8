import * as fc from "fast-check";
import { expect, test } from "vitest";
import { notificationOf } from "../../src/client/notification.ts";

const OSC_9 = /^\x1b\]9;pi-monitors: ([^\p{Cc}]*)\x07$/u;
const OSC_99 = /^\x1b\]99;;([^\p{Cc}]*)\x1b\\$/u;
const OSC_777 = /^\x1b\]777;notify;pi-monitors;([^\p{Cc};]*)\x07$/u;
const TERMINALS = [
  [{}, OSC_9],
  [{ TERM_PROGRAM: "iTerm.app" }, OSC_9],
  [{ TERM: "xterm-kitty" }, OSC_99],
  [{ KITTY_WINDOW_ID: "1" }, OSC_99],
  [{ TERM_PROGRAM: "vscode" }, OSC_99],
  // VTE itself shows neither kind, but a terminal that was started from it inherits its variable.
  [{ VTE_VERSION: "7600", TERM_PROGRAM: "WezTerm" }, OSC_9],
  [{ KONSOLE_VERSION: "240800" }, OSC_777],
  [{ TERM: "foot" }, OSC_777],
];
const NEED = { item: "Loop #1 (migrate)", reason: "is blocked: no password" };

const controls = fc.integer({ min: 0, max: 0x9f }).map((code) => String.fromCharCode(code));
const sequences = fc.constantFrom("\x1b\\", "\x1b]0;", "\x1b[31m", "\x1bP", "\x07", "\x9c", ";", "word ".repeat(60));
const text = fc.string({ unit: fc.oneof(controls, sequences, fc.string({ unit: "binary", maxLength: 3 })) });
const needs = fc.array(fc.record({ item: text, reason: text }), { minLength: 1, maxLength: 3 });

test.each(TERMINALS)("for %j it holds no control character but its own framing, also in tmux", (env, framing) => {
  fc.assert(
    fc.property(text, needs, (project, given) => {
      const plain = notificationOf(project, given, env);
      const sequence = plain.slice(0, -1);
      expect([sequence, plain.at(-1)]).toEqual([expect.stringMatching(framing), "\x07"]);
      expect(framing.exec(sequence)[1].length).toBeLessThan(550);
      const inTmux = notificationOf(project, given, { ...env, TMUX: "on" });
      const [, wrapped] = /^\x1bPtmux;((?:[^\x1b]|\x1b\x1b)*)\x1b\\\x07$/.exec(inTmux);
      expect(wrapped.replaceAll("\x1b\x1b", "\x1b")).toBe(sequence);
    }),
  );
});

test("it names the project, the item and the reason, and counts what came with it", () => {
  expect(notificationOf("/srv/shop", [NEED, NEED, NEED], {})).toBe(
    "\x1b]9;pi-monitors: shop: Loop #1 (migrate) is blocked: no password (and 2 more)\x07\x07",
  );
  expect(notificationOf("/srv/shop", [], {})).toBe("");
});
