import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newWorld } from "../support/new-world.js";
import { isAlive } from "../support/processes.js";
import { KEPT_SERVER } from "../support/server.js";
import { eventually } from "../support/signals.js";
import { gate } from "../support/world.js";

test("another session reads and stops a kept monitor without using up its owner's news", async () => {
  const world = await newWorld();
  const [owner, other] = await Promise.all([world.pi(), world.pi()]);
  await owner.use("MonitorCreate", KEPT_SERVER);
  await owner.command("/monitors mute");
  world.append("app.log", "ERROR once\n");
  await owner.showsInFooter(/1 wake held/);
  expect(await other.use("MonitorList")).toMatch(/dev server[\s\S]*does not wake you/);
  const output = await other.use("MonitorOutput", { monitorId: 1 });
  expect(output).toMatch(/ERROR once/);
  expect(output).toMatch(/does not wake you/);
  const woken = owner.settled();
  await owner.command("/monitors unmute");
  await woken;
  expect(world.model.wakesWith(/ERROR once/)).toHaveLength(1);
  await other.use("MonitorStop", { monitorId: 1 });
  expect([await owner.notes(), await other.notes()]).toEqual([expect.stringMatching(/another session/), ""]);
});

test("an open session adopts what a killed Pi has kept, and a print run does not", async () => {
  const world = await newWorld();
  const first = await world.pi();
  await first.use("MonitorCreate", KEPT_SERVER);
  await first.close();
  world.append("app.log", "ERROR meanwhile\n");
  await eventually(async () => /meanwhile/.test(await world.verb("logs", "1")));
  world.model.plan.push({ call: ["MonitorList"] });
  expect((await world.run([...world.piCommand(), "-p", "typed: go"])).code).toBe(0);
  expect(world.model.wakes).toEqual([]);

  const both = await Promise.all([world.pi(), world.pi()]);
  const adopter = await eventually(() => both.find(({ footer }) => /1 kept/.test(footer)));
  const other = both.find((pi) => pi !== adopter);
  expect(await adopter.notes()).toMatch(/now this session's[\s\S]*tail -n[\s\S]*\nERROR meanwhile\n/);
  expect([await other.notes(), other.footer]).toEqual(["", ""]);
  adopter.child.kill("SIGKILL");
  await other.showsInFooter(/1 kept/);
  world.append("app.log", "ERROR later\n");
  await world.model.wake(/ERROR later/);
  expect(world.model.wakesWith(/ERROR meanwhile/)).toHaveLength(1);
});

test("the same kept monitor, created from several places at once, runs once", async () => {
  const world = await newWorld();
  const command = "echo ran >>runs; sleep 300";
  const ids = await Promise.all([1, 2, 3, 4].map(() => world.verb("run", "--keep", command)));
  expect(ids).toEqual(["1", "1", "1", "1"]);

  const sessions = await Promise.all([world.pi(), world.pi()]);
  for (const pi of sessions) await pi.use("MonitorCreate", { command: "sleep 300" });
  const reply = Promise.withResolvers();
  const requests = world.model.requests.length;
  const ends = sessions.map((pi) =>
    pi.next(({ type, toolName }) => type === "tool_execution_end" && toolName === "MonitorCreate"),
  );
  const call = ["MonitorCreate", { command: `${command}; true`, keep: true }];
  for (const pi of sessions) await pi.prompt({ call, after: reply.promise });
  await world.model.until(() => world.model.requests.length === requests + 2);
  reply.resolve();
  expect((await Promise.all(ends)).map(({ result }) => result.details.monitorId)).toEqual(["4", "4"]);
  await eventually(() => readFileSync(join(world.cwd, "runs"), "utf8") === "ran\nran\n");
});

test("an end with no Pi open is a note for others, and wakes its own conversation once", async () => {
  const world = await newWorld();
  const starter = await world.pi();
  await starter.use("MonitorCreate", { command: `${gate("go")}; echo BROKEN; exit 41`, onDone: "Mend it", keep: true });
  const { session } = await world.list();
  await starter.close();
  world.write("go");
  await eventually(() => !isAlive(session.enginePid));

  const other = await world.pi();
  const notes = await eventually(() => other.notes());
  expect(notes).toMatch(/#1.*41/);
  expect(notes).not.toMatch(/Mend it/);
  const resumed = await world.pi({ args: ["--session", session.id] });
  expect((await world.model.wake(/Mend it/)).text).toMatch(/41[\s\S]*BROKEN/);
  await resumed.notes();
  await resumed.close();
  expect(await (await world.pi({ args: ["--session", session.id] })).notes()).toBe("");
  expect(world.model.wakesWith(/Mend it|gone/)).toHaveLength(1);
});

test("a resumed conversation is told who has its kept monitor now, and not that it is gone", async () => {
  const world = await newWorld();
  const starter = await world.pi();
  await starter.use("MonitorCreate", KEPT_SERVER);
  await starter.close();
  await (await world.pi()).showsInFooter(/1 kept/);
  const notes = await (await world.pi({ args: ["-c"] })).notes();
  expect(notes).toMatch(/dev server.*running.*does not wake you/);
  expect(notes).not.toMatch(/are gone|Start again/);
});
