import { expect, test } from "vitest";
import { wakeMessage } from "../../src/agent/message.ts";
import { Inboxes } from "../../src/client/inboxes.ts";
import { EngineGone } from "../../src/protocol/wire.ts";
import { SECOND } from "../../src/time/duration.ts";
import { FakeClock } from "../support/fake-clock.js";
import { Rig } from "../support/fixtures.js";
import { puppet } from "../support/puppet.js";
import { scratchFolder } from "../support/scratch-folder.js";
import { eventually } from "../support/signals.js";

/** A session with an engine of its own, and a lease on a second engine that has kept monitors. */
async function twoEngines(options) {
  const shared = { ...options, clock: new FakeClock(), cwd: scratchFolder() };
  const own = await Rig.start(shared);
  const other = await Rig.start({ ...shared, hasSession: false });
  await other.takeLease({ id: own.listing.id, folder: own.folder });
  const leases = () => [own, other].map(({ call, lease }) => ({ client: { call }, status: lease.status() }));
  return { own, other, inboxes: new Inboxes(leases), clock: shared.clock };
}

test("what is due in two engines goes as one message, even if one burst began a moment later", async () => {
  const { own, other, inboxes, clock } = await twoEngines();
  const first = await puppet(own, { match: "ERROR" });
  const second = await puppet(other, { match: "ERROR", keep: true });
  await first.print("ERROR here\n");
  clock.advance(8);
  await second.print("ERROR there\n");
  clock.advance(8);
  const digest = await inboxes.take("idle");
  expect(wakeMessage(digest).text).toMatch(/ERROR here[\s\S]*ERROR there/);
  await inboxes.confirm(digest);
  clock.advance(10 * SECOND);
  expect(await inboxes.take("idle")).toBeUndefined();
});

test("a goal's wake is joined by nothing", async () => {
  const { own, other, inboxes } = await twoEngines();
  await own.loops.create({ trigger: "idle", prompt: "migrate" });
  await other.runToEnd("exit 1", { keep: true });
  expect((await inboxes.take("idle")).parts.map(({ key }) => key)).toEqual(["loop:1"]);
});

test("the limit on a message's output holds across engines", async () => {
  const { own, other, inboxes } = await twoEngines();
  for (const name of ["a", "b", "c"]) {
    for (const rig of [own, other])
      await rig.runToEnd(`seq -f '${name}%099g' 39; exit 1 # ${rig.folder}`, { keep: true });
  }
  const digest = await inboxes.take("idle");
  expect(digest.parts).toHaveLength(4);
  await inboxes.confirm(digest);
  expect((await inboxes.take("idle")).parts).toHaveLength(2);
});

test("if an engine dies as it joins, the message is given up, and nothing is lost", async () => {
  const { own, other, inboxes } = await twoEngines();
  await own.runToEnd("exit 1");
  await other.runToEnd("exit 2", { keep: true });
  const { join } = other.call;
  other.call.join = () => Promise.reject(new EngineGone());
  await expect(inboxes.take("idle")).rejects.toThrow(EngineGone);
  other.call.join = join;
  expect((await inboxes.take("idle")).parts).toHaveLength(2);
});

test("a wake that the agent has caused itself draws on the reserve in every engine", async () => {
  const { own, other, inboxes, clock } = await twoEngines();
  await own.runToEnd("exit 1", { startedBy: "script" });
  await inboxes.confirm(await inboxes.take("idle"));
  expect(own.inbox.save().spentFromReserve).toBe(1);
  expect(other.inbox.queue.sessionReserve.spent(clock.awake())).toBe(1);
});

test("the limit on running monitors counts those that the session has adopted", async () => {
  const { own, other } = await twoEngines();
  for (let count = 0; count < 60; count++) await other.run(`sleep 300 # ${count}`, { keep: true });
  for (let count = 0; count < 40; count++) await own.run("sleep 300");
  await expect(own.run("sleep 300")).rejects.toThrow(/100 monitors are running/);
});

test("the logs of a session's engines share one cap", async () => {
  const { own, other } = await twoEngines({ maxLogBytes: 400_000 });
  const adopted = await other.runToEnd("head -c 190000 /dev/zero", { keep: true });
  const flood = await own.runToEnd("head -c 390000 /dev/zero");
  await eventually(() => adopted.log.keptBytes + flood.log.keptBytes <= 400_000);
  expect(adopted.log.keptBytes).toBe(190_000);
});
