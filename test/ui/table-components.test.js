import { expect, test } from "vitest";
import { MINUTE } from "../../src/time/duration.ts";
import { LoopRow } from "../../ui/components/loop-row.tsx";
import { MonitorDetail } from "../../ui/components/monitor-detail.tsx";
import { MonitorRow } from "../../ui/components/monitor-row.tsx";
import { ProgressBar } from "../../ui/components/progress-bar.tsx";
import { SessionRow } from "../../ui/components/session-row.tsx";
import { Sparkline } from "../../ui/components/sparkline.tsx";
import { Table } from "../../ui/components/table.tsx";
import { columnsFor } from "../../ui/model/columns.ts";
import { draw, drawStyled, linesLike, monitorView, NOW } from "../support/draw.js";

const COLUMNS = { ...columnsFor([], 96), gap: 1, state: 9, id: 2, name: 12, ports: 5, detail: 22, time: 6, output: 0 };
const ROW = { now: NOW, columns: COLUMNS, isSelected: false };
const HEADING = { project: "shop", session: "checkout", path: "~/shop", summary: [] };
const LOOP = {
  id: "3",
  name: "watch",
  status: "active",
  schedule: "every 7m",
  fireCount: 1,
  nextFireAt: NOW + 7 * MINUTE,
  cost: { wakes: 0, tokens: 0 },
};
const ended = (status, code) => ({ phase: { status, endedAt: NOW, exit: { code } } });
const headline = (text, isError, ageMs = 0) => ({ headline: { text, isError, at: NOW - ageMs } });

test("the table has a heading and its rows, marks the selected one, and keeps its height", () => {
  const rows = [
    { kind: "session", key: "s", heading: HEADING },
    { kind: "monitor", key: "m", monitor: monitorView(), now: NOW },
    { kind: "divider", key: "d" },
    { kind: "loop", key: "l", loop: LOOP, now: NOW },
  ];
  const props = { rows, height: 5, columns: COLUMNS, hasHeading: true, selectedKey: "l" };
  const body = [/^│ +shop/, /^│ +● running/, /LOOPS/, /▸↻ active/, /^│ +│$/];
  expect(draw(Table, props).split("\n")).toEqual(linesLike(/STATE +ID +NAME +PORT/, ...body));
  expect(draw(Table, { ...props, hasHeading: false }).split("\n")).toEqual(linesLike(...body));
});

test.each([
  [{ ports: [3000], keep: true }, /● running +#7 build \(kept\) +:3000 +make all +5s/],
  [{ name: "a name that is too long" }, /#7 a name.*… +make all/],
  [{ needsYou: "is down" }, /▲ running/],
  [{ isWaitingForInput: true }, /\? waiting/],
  [headline("TypeError", true), /! running .*TypeError/],
  [{ phase: { status: "running", step: "backoff", restartAt: NOW + 2000 } }, /○ crashed .*in 2s/],
  [ended("completed", 0), /✓ completed/],
  [ended("error", 2), /✗ error 2/],
])("a monitor's row: %j", (fields, pattern) => {
  expect(draw(MonitorRow, { ...ROW, monitor: monitorView(fields) })).toMatch(pattern);
});

test("a monitor's row shows its usage and cost, and leaves out a column with no width", () => {
  const monitor = monitorView({ usage: { cpuPercent: 41.6, memoryBytes: 500 }, cost: { wakes: 3, tokens: 12_000 } });
  const columns = { ...COLUMNS, detail: 0, cpu: 4, memory: 9, wakes: 5, tokens: 6 };
  expect(draw(MonitorRow, { ...ROW, monitor, columns })).toMatch(/build +5s +42% +500 \w+ +3 +12k/);
});

test("a selected row has a mark and a background", () => {
  const row = (isSelected) => drawStyled(MonitorRow, { ...ROW, monitor: monitorView(), isSelected });
  expect(row(true)).toMatch(/▸.*[[;]44m/);
  expect(row(false)).not.toMatch(/▸|[[;]44m/);
});

test.each([
  [{ maxFires: 5, check: "ls" }, /↻ active +#3 watch +every 7m · 1\/5 · check +in 7m/],
  [{ isGoal: true, state: "step 2", isDue: true, nextFireAt: undefined }, /↻ due .*step 2 +now/],
  [{ status: "paused" }, /‖ paused/],
  [{ status: "paused", needsYou: "is blocked: no key" }, /▲ paused .* blocked: no key/],
])("a loop's row: %j", (fields, pattern) => {
  expect(draw(LoopRow, { ...ROW, loop: { ...LOOP, ...fields } })).toMatch(pattern);
});

test("a session's row names it and sums it up, or says that it is idle", () => {
  expect(draw(SessionRow, { heading: HEADING, isSelected: true })).toMatch(/▸ ?shop · checkout +~\/shop.* idle/);
  const heading = { ...HEADING, session: "", summary: [{ text: "1 failed", tone: "error" }] };
  expect(draw(SessionRow, { heading })).toMatch(/^ *shop +~\/shop.* 1 failed/);
});

test.each([
  [{}, /^make all$/],
  [{ name: "make all" }, /^$/],
  [{ restarts: 2 }, /^2 restarts$/],
  [{ isMuted: true }, /^muted · make all$/],
  [headline("ready", false), /^ready$/],
  [headline("ready", false, 3 * MINUTE), /^3m ago: ready$/],
  [{ progress: { current: 1, total: 2, message: "link" } }, /^━+─+ +50% link$/],
  [{ progress: { current: 1, total: 2 }, ...headline("TypeError", true) }, /^TypeError$/],
  [{ isWaitingForInput: true, ...headline("Name?", false) }, /^Name\?$/],
  [ended("error", 2), /exit code 2/],
  [{ log: { error: "ENOSPC" } }, /not saved/],
])("a monitor's detail: %j", (fields, pattern) => {
  expect(draw(MonitorDetail, { monitor: monitorView(fields), now: NOW, width: 40 })).toMatch(pattern);
});

test.each([
  [0, "────   0%"],
  [500, "━━──  50%"],
  [999, "━━━─  99%"],
  [1000, "━━━━ 100%"],
  [2000, "━━━━ 100%"],
])("the progress bar at %i of 1000", (current, bar) => {
  expect(draw(ProgressBar, { current, total: 1000, cells: 4 })).toBe(bar);
});

test.each([
  [[], ""],
  [[0, 0], ""],
  [[1, 0, 300, 600], "▁ ▃▆"],
  [[9000, 1, 2, 3, 6], "▁▂▃▆"],
])("the sparkline of %j", (values, sparks) => {
  expect(draw(Sparkline, { values, cells: 4 })).toBe(sparks);
});
