import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Rig } from "../support/fixtures.js";
import { lacks } from "../support/processes.js";
import { scratchFolder } from "../support/scratch-folder.js";

const SHELL_BLOCK = "for n in 6; do\n  echo is $((n * 7))\ndone";

async function startAtPrompt(command) {
  const rig = await Rig.start({ env: { HOME: scratchFolder(), LANG: "C.UTF-8" } });
  const monitor = await rig.run(command, { terminal: true });
  await rig.until(() => monitor.console.isAtPrompt);
  return { rig, monitor };
}

test.for([
  ["python3 -q", "def f(n):\n    if n:\n        return n * 7\n\nprint('is', f(6))\n"],
  ["node", "function f(n) {\n  return n * 7;\n}\nconsole.log('is', f(6))"],
  ["bash --norc", SHELL_BLOCK],
  ["zsh -f", SHELL_BLOCK],
  ["dash", SHELL_BLOCK],
  ["sqlite3", "select\n  'is ' || (6 * 7);"],
])("%s runs a block", async ([command, text], { skip }) => {
  skip(lacks(command.split(" ")[0]));
  const { rig, monitor } = await startAtPrompt(command);
  await monitor.type({ text });
  expect(await rig.printed(monitor, "is 42")).toBe(true);
});

test.each([
  ["has asked for pastes", "\\033[?2004h", "\x1b[200~a\rb\x1b[201~\r"],
  ["has ceased to", "\\033[?2004h\\033[?2004l", "a\rb\r"],
])("what a program reads that %s", async (_, request, expected) => {
  const { rig, monitor } = await startAtPrompt(`stty raw; printf '${request}> '; head -c ${expected.length} >got`);
  await monitor.type({ text: "a\nb" });
  await monitor.ended;
  expect(readFileSync(join(rig.cwd, "got"), "utf8")).toBe(expected);
});

test("lines that are more than a terminal holds all arrive, though they are read late", async () => {
  const { rig, monitor } = await startAtPrompt("printf '> '; until [ -e go ]; do sleep 0.02; done; cat >got");
  const text = `${"x".repeat(999)}\n`.repeat(60);
  await monitor.type({ text, end: true });
  rig.write("go");
  await monitor.ended;
  expect(readFileSync(join(rig.cwd, "got"), "utf8")).toBe(text);
});
