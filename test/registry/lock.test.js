import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { holderOf, Lock } from "../../src/registry/lock.ts";
import { ownPresence } from "../../src/registry/presence.ts";
import { MINUTE } from "../../src/time/duration.ts";
import { livePresence, scratchFolder } from "../support/fixtures.js";

/** Another process, which listens at its door until it is killed. */
async function otherProcess() {
  const door = join(scratchFolder(), "door");
  const script = 'require("node:net").createServer().listen(process.argv[1], () => console.log("up"))';
  const child = spawn(process.execPath, ["-e", script, door]);
  onTestFinished(() => void child.kill());
  await once(child.stdout, "data");
  const kill = () => child.kill("SIGKILL") && once(child, "exit");
  return { presence: { ...ownPresence(door), pid: child.pid }, kill };
}

function age(folder, ms) {
  const then = new Date(Date.now() - ms);
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), then, then);
}

test.each([2, 8, 24])("of %i contenders at once exactly one holds it, and the next after a release", async (count) => {
  const contenders = await Promise.all(Array.from({ length: count }, () => livePresence()));
  const folder = scratchFolder();
  for (let round = 0; round < 5; round++) {
    const locks = await Promise.all(contenders.map((presence) => Lock.acquire(folder, presence)));
    expect(locks.filter(Boolean)).toHaveLength(1);
    expect(await holderOf(folder)).toEqual(contenders[locks.findIndex(Boolean)]);
    locks.find(Boolean).release();
    expect(readdirSync(folder)).toEqual([]);
  }
});

test("a living holder keeps it however old its claim is, and a killed one loses it at once", async () => {
  const folder = scratchFolder();
  const other = await otherProcess();
  const own = await livePresence();
  const theirs = await Lock.acquire(folder, other.presence);
  age(folder, 60 * MINUTE);
  expect(await Lock.acquire(folder, own)).toBeUndefined();
  theirs.touch();
  await other.kill();
  expect((await Lock.acquire(folder, own)).isHeld).toBe(true);
  expect(theirs.isHeld).toBe(false);
});

test("a holder elsewhere, whose door cannot be seen, keeps it for as long as it touches its claim", async () => {
  const folder = scratchFolder();
  const own = await livePresence();
  const theirs = await Lock.acquire(folder, { pid: 2 ** 30, place: "elsewhere", door: join(folder, "unseen") });
  expect(await Lock.acquire(folder, own)).toBeUndefined();
  age(folder, 2 * MINUTE);
  theirs.touch();
  expect(await Lock.acquire(folder, own)).toBeUndefined();
  age(folder, 2 * MINUTE);
  expect((await Lock.acquire(folder, own)).isHeld).toBe(true);
  expect(theirs.isHeld).toBe(false);
});

test("a holder here, whose door has been cleaned away, keeps it for as long as its process lives", async () => {
  const folder = scratchFolder();
  const other = await otherProcess();
  const own = await livePresence();
  await Lock.acquire(folder, { ...other.presence, door: join(folder, "gone") });
  expect(await Lock.acquire(folder, own)).toBeUndefined();
  await other.kill();
  expect((await Lock.acquire(folder, own)).isHeld).toBe(true);
});
