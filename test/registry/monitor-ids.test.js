import { expect, test } from "vitest";
import { lastMonitorId, takeMonitorId } from "../../src/registry/monitor-ids.ts";
import { contenders } from "../support/contenders.js";
import { Rig, scratchHome } from "../support/fixtures.js";

const TAKER = `
  import { takeMonitorId } from "./src/registry/monitor-ids.ts";
  const act = (project) => Array.from({ length: 200 }, () => takeMonitorId(project, 0));`;

test("ids count up for each project, and stay above those that the conversation has seen", () => {
  scratchHome();
  const ids = [takeMonitorId("/a", 0), takeMonitorId("/b", 0), takeMonitorId("/a", 7), takeMonitorId("/a", 2)];
  expect(ids).toEqual([1, 1, 8, 9]);
});

test("processes that take ids at the same moment never get the same one", async () => {
  scratchHome();
  const take = await contenders(6, TAKER);
  const ids = (await take("/project")).flat();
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
