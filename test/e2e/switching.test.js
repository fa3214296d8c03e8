import { expect, test } from "vitest";
import { TYPED } from "../support/model.js";
import { newWorld } from "../support/new-world.js";
import { isAlive } from "../support/processes.js";
import { KEPT_SERVER, SERVER } from "../support/server.js";
import { eventually } from "../support/signals.js";
import { gate } from "../support/world.js";

const QUESTION = /Take them along[\s\S]*Stop them[\s\S]*Cancel/;
const SWITCHES = {
  "/new": (terminal) => terminal.enter("/new"),
  async "/resume"(terminal) {
    await terminal.enter("/resume");
    await terminal.shows(/Resume Session[\s\S]*typed: go/);
    terminal.press("down", "enter");
  },
  async "/fork"(terminal) {
    await terminal.enter("/fork");
    await terminal.shows(/Fork from Message/);
    terminal.press("enter");
  },
};

let turns = 0;

/** Types a prompt, and resolves once the model has made these calls and has answered. */
async function turn(world, terminal, ...calls) {
  const answer = `answer ${++turns}.`;
  world.model.plan.push(...calls.map((call) => ({ call })), { say: answer });
  await terminal.enter(`${TYPED} turn ${turns}`);
  await terminal.shows(new RegExp(answer));
}

/** `/resume` needs an earlier session to go to. */
async function worldFor(name) {
  const world = await newWorld();
  if (name === "/resume") {
    const earlier = await world.pi();
    await earlier.notes();
    await earlier.close();
  }
  return world;
}

async function afterSwitchFrom(world, sessionId) {
  const isNew = async () => JSON.parse(await world.verb("sessions", "--json")).some(({ id }) => id !== sessionId);
  await eventually(isNew);
}

test.each(Object.keys(SWITCHES))("%s can be cancelled, or take monitors along with their news", async (name) => {
  const world = await worldFor(name);
  const terminal = await world.piInTerminal();
  await turn(world, terminal, ["MonitorCreate", SERVER]);
  const before = await world.list();
  await SWITCHES[name](terminal);
  await terminal.shows(QUESTION);
  terminal.press("down", "down", "enter");
  await terminal.hides(QUESTION);
  expect((await world.list()).session.id).toBe(before.session.id);

  await terminal.enter("/monitors mute");
  await terminal.shows(/muted/);
  world.append("app.log", "ERROR before\n");
  await terminal.shows(/1 wake held/);
  await SWITCHES[name](terminal);
  await terminal.shows(QUESTION);
  terminal.press("enter");
  await world.model.wake(/ERROR before/);
  world.append("app.log", "ERROR after\n");
  await world.model.wake(/ERROR after/);
  const after = await world.list();
  const [{ id, pid, logPath }] = before.monitors;
  expect(after.session.id).not.toBe(before.session.id);
  expect(after.monitors).toMatchObject([{ id, pid, logPath, keep: false }]);
  expect(world.model.wakesWith(/taken along/)).toHaveLength(1);
  expect(world.model.wakesWith(/gone/)).toEqual([]);
  terminal.child.kill("SIGKILL");
  await eventually(() => !isAlive(pid));
});

test.each(Object.keys(SWITCHES))("%s can stop monitors, and a kept one follows all the same", async (name) => {
  const world = await worldFor(name);
  const terminal = await world.piInTerminal();
  await turn(world, terminal, ["MonitorCreate", { command: "sleep 300" }], ["MonitorCreate", KEPT_SERVER]);
  const { session, monitors } = await world.list();
  await SWITCHES[name](terminal);
  await terminal.shows(/1 running monitor: #1 sleep 300[\s\S]*Stop them/);
  terminal.press("down", "enter");
  await afterSwitchFrom(world, session.id);
  expect(monitors.map(({ pid }) => isAlive(pid))).toEqual([false, true]);
  world.append("app.log", "ERROR after\n");
  await world.model.wake(/ERROR after/);
  expect(world.model.wakesWith(/dev server.*running[\s\S]*now this session's/)).toHaveLength(1);
});

test("a conversation whose monitor was taken away is not told that it is gone while it runs", async () => {
  const world = await newWorld();
  const terminal = await world.piInTerminal();
  await turn(world, terminal, ["MonitorCreate", SERVER]);
  const { session } = await world.list();
  await terminal.enter("/new");
  await terminal.shows(QUESTION);
  terminal.press("enter");
  await afterSwitchFrom(world, session.id);
  const notes = await (await world.pi({ args: ["--session", session.id] })).notes();
  expect(notes).toMatch(/dev server.*taken along/);
  expect(notes).not.toMatch(/was still running/);
});

test("with no one to ask, a switch stops what is not kept, and the kept end wakes the new conversation", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command: "sleep 300" });
  await pi.use("MonitorCreate", { command: gate("go"), onDone: "Report", keep: true });
  const { pid } = await world.monitor(1);
  await pi.request("new_session");
  expect(isAlive(pid)).toBe(false);
  world.write("go");
  await world.model.wake(/Report/);
  expect((await pi.call("MonitorCreate", { command: "true" })).details.monitorId).toBe("3");
});

test("a fork, in Pi or from the command line, is told once of the loops that stay behind", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  await pi.use("LoopCreate", { trigger: "5h", prompt: "Check the queue" });
  const original = await pi.sessionId();
  await pi.request("clone");
  const forked = await world.pi({ args: ["--fork", original] });
  for (const each of [pi, forked]) expect(await each.notes()).toMatch(/fork[\s\S]*Loop #1: Check the queue/);
  const fork = await forked.sessionId();
  await forked.close();
  expect(await (await world.pi({ args: ["--session", fork] })).notes()).toBe("");
});

test("a reload in the middle of a wake neither loses nor repeats it, nor the next", async () => {
  const world = await newWorld();
  const pi = await world.pi();
  const reply = Promise.withResolvers();
  world.model.onWake = (text) => (/ERROR one/.test(text) ? [{ after: reply.promise }] : []);
  await pi.use("MonitorCreate", SERVER);
  world.append("app.log", "ERROR one\n");
  await world.model.wake(/ERROR one/);
  world.append("app.log", "ERROR two\n");
  await pi.showsInFooter(/1 wake pending/);
  await pi.command("/test-reload");
  reply.resolve();
  await world.model.wake(/ERROR two/);
  await pi.notes();
  expect(world.model.wakes.map(({ text }) => text.match(/^ERROR \w+/gm))).toEqual([["ERROR one"], ["ERROR two"]]);
});
