import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { holderOf, Lock } from "../../src/registry/lock.ts";
import { ownPresence } from "../../src/registry/presence.ts";
import { MINUTE } from "../../src/time/duration.ts";
import { contenders } from "../support/contenders.js";
import { livePresence } from "../support/fixtures.js";
import { scratchFolder } from "../support/scratch-folder.js";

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

test("of eight processes that contend at the same moment, exactly one holds it", async () => {
  const script = `
    import { openDoor } from "./src/registry/door.ts";
    import { Lock } from "./src/registry/lock.ts";
    import { ownPresence } from "./src/registry/presence.ts";
    const door = ${JSON.stringify(scratchFolder())} + "/" + process.pid;
    await openDoor(door, async () => {});
    const act = async (folder) => ((await Lock.acquire(folder, ownPresence(door))) ? process.pid : null);`;
  const contend = await contenders(8, script);
  for (let round = 0; round < 10; round++) {
    const folder = scratchFolder();
    const holders = (await contend(folder)).filter(Boolean);
    expect(holders).toEqual([(await holderOf(folder))?.pid]);
  }
});

test("a released lock leaves nothing, and can be taken again", async () => {
  const folder = scratchFolder();
  (await Lock.acquire(folder, await livePresence())).release();
  expect(readdirSync(folder)).toEqual([]);
  expect((await Lock.acquire(folder, await livePresence())).isHeld).toBe(true);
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
