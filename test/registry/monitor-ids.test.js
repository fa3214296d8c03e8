import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { lastMonitorId, takeMonitorId } from "../../src/registry/monitor-ids.ts";
import { Rig, scratchFolder, scratchHome } from "../support/fixtures.js";

const TAKER = `
  import { takeMonitorId } from "../../src/registry/monitor-ids.ts";
  process.stdin.resume().on("end", () => {
    console.log(JSON.stringify(Array.from({ length: 200 }, () => takeMonitorId("/project", 0))));
  });
  console.error("ready");
`;

test("ids count up for each project, and stay above those that the conversation has seen", () => {
  scratchHome();
  const ids = [takeMonitorId("/a", 0), takeMonitorId("/b", 0), takeMonitorId("/a", 7), takeMonitorId("/a", 2)];
  expect(ids).toEqual([1, 1, 8, 9]);
});

test("processes that take ids at the same moment never get the same one", async () => {
  scratchHome();
  const outfile = join(scratchFolder(), "taker.cjs");
  buildSync({ stdin: { contents: TAKER, resolveDir: import.meta.dirname }, bundle: true, platform: "node", outfile });
  const takers = Array.from({ length: 6 }, () => spawn(process.execPath, [outfile]));
  for (const taker of takers) onTestFinished(() => void taker.kill());
  await Promise.all(takers.map(({ stderr }) => once(stderr, "data")));
  for (const { stdin } of takers) stdin.end();
  const ids = (await Promise.all(takers.map(({ stdout }) => json(stdout)))).flat();
  expect(ids.sort((a, b) => a - b)).toEqual(Array.from({ length: 1200 }, (_, n) => n + 1));
  expect(lastMonitorId("/project")).toBe(1200);
});

test("two engines of a project share its ids", async () => {
  const first = await Rig.start();
  const second = await Rig.start({ cwd: first.cwd });
  const ids = [];
  for (const rig of [first, second, first]) ids.push((await rig.runToEnd("true")).id);
  expect(ids).toEqual(["1", "2", "3"]);
});
