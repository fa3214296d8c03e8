import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { lacks } from "../support/processes.js";
import { eventually } from "../support/signals.js";
import { CLI, gate, ROOT } from "../support/world.js";

const NEW_REPOSITORY = "git init -q . && git config user.name test && git config user.email test@example.com";
const HELPER = join(ROOT, "test/support/helper-extension.ts");
const QUESTION = /waiting for input/;
const END = /completed, exit code 0[\s\S]*Prompt \(written by the agent\): SAY-DONE/;

async function start(command) {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command, terminal: true, onDone: "SAY-DONE" });
  return { world, pi, type: (input) => pi.use("MonitorInput", { monitorId: "1", ...input }) };
}

test.skipIf(lacks("git"))("each hunk of git add -p is one call, and only the first question wakes", async () => {
  const edit = "seq 30 >f && git add f && { echo first; seq 30; echo last; } >f";
  const { world, pi, type } = await start(`${NEW_REPOSITORY} && ${edit} && git add -p`);
  expect((await world.model.wake(QUESTION)).text).toMatch(/\+first[\s\S]*Stage this hunk/);
  const reply = await type({ text: "y" });
  expect(reply).toMatch(/\+last[\s\S]*Stage this hunk/);
  expect(reply).not.toContain("+first");
  await eventually(async () => (await pi.use("MonitorList", {})).match(QUESTION));
  expect(await type({ text: "n" })).toMatch(END);
  expect(await pi.notes()).toBe("");
  expect(world.model.wakes).toHaveLength(1);
});

test.skipIf(lacks("git", "vim"))("a rebase is led through two editors to its end", async () => {
  const commits = "for n in 1 2 3; do touch $n; git add $n; git commit -qm c$n; done";
  const { world, type } = await start(`${NEW_REPOSITORY} && ${commits} && GIT_EDITOR=vim git rebase -i HEAD~2`);
  expect((await world.model.wake(QUESTION)).text).toMatch(/row 1, column 1[\s\S]*pick \w+ .*c2/);
  expect(await type({ keys: "j c w r Escape" })).toMatch(/row 2, column 1[\s\S]*\nr \w+ .*c3/);
  expect(await type({ text: ":wq" })).toContain("Please enter the commit message");
  const last = await type({ text: ":wq" });
  expect(last).toMatch(END);
  expect(last).toContain("Successfully rebased");
  expect(world.model.wakes).toHaveLength(1);
});

test.skipIf(process.platform !== "linux")("a line that looks like a prompt is none while nothing reads", async () => {
  const { world, pi } = await start(`node -e 'process.stdout.write("Status: "); setInterval(() => {}, 1000)'`);
  await eventually(async () => (await pi.use("MonitorOutput", { monitorId: "1", tail: 1 })).includes("Status:"));
  const asks = `node -e 'readline.createInterface(process.stdin, process.stdout).question("Name: ", () => {})'`;
  await pi.use("MonitorCreate", { command: asks, terminal: true });
  expect((await world.model.wake(QUESTION)).text).toContain("Name:");
  expect((await pi.use("MonitorList", {})).match(/waiting for input/g)).toHaveLength(1);
});

test("a question that is drawn again before the agent is free still wakes it", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const command = `(${gate("redraw")}; printf '\\rName? '; touch redrawn) & read -p 'Name? ' name`;
  const busy = Promise.withResolvers();
  await pi.prompt({ call: ["MonitorCreate", { command, terminal: true }] }, { after: busy.promise });
  await eventually(async () => QUESTION.test((await world.cli("list")).stdout));
  world.write("redraw");
  await eventually(() => world.find("cwd/redrawn").length > 0);
  busy.resolve();
  expect((await world.model.wake(QUESTION)).text).toContain("Name?");
});

test("the user's TERM reaches no terminal monitor, whoever starts or restarts it", async () => {
  const env = { TERM: "tmux-256color" };
  const world = await newWorld();
  const pi = await world.pi({ env });
  const command = "echo $TERM >>terms; sleep 300";
  const terms = () => readFileSync(join(world.cwd, "terms"), "utf8").split("\n").slice(0, -1);
  world.write("terms");
  const starts = [
    () => pi.use("MonitorCreate", { command, terminal: true }),
    () => pi.use("MonitorUpdate", { monitorId: "1", restart: true }),
    () => world.run([...CLI, "restart", "1"], { env }),
    () => world.run([...CLI, "run", "--terminal", "--", "sh", "-c", command], { env }),
  ];
  for (const [index, start] of starts.entries()) {
    await start();
    await eventually(() => terms().length > index);
  }
  expect(terms()).toEqual(starts.map(() => "xterm-256color"));
});

test("a guard sees each of several lines, and none is typed if it blocks one", async () => {
  const world = await newWorld();
  const guard = `export default (pi) => pi.on("tool_call", ({ toolName, input }) =>
    toolName === "bash" && input.command.startsWith("touch b") ? { block: true, reason: "No b" } : undefined);`;
  const pi = await world.pi({ packages: [ROOT, HELPER, world.write("guard.ts", guard)] });
  await pi.use("MonitorCreate", { command: "bash --norc", terminal: true });
  const refusal = await pi.call("MonitorInput", { monitorId: "1", text: "touch a\ntouch b" });
  expect(refusal.text).toContain("No b");
  await pi.use("MonitorInput", { monitorId: "1", text: "touch c\ntouch d" });
  await eventually(() => world.find("cwd/d").length > 0);
  expect(
    world
      .find("cwd/?")
      .map((path) => basename(path))
      .sort(),
  ).toEqual(["c", "d"]);
});
