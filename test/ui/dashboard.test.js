import { setImmediate as nextTurn } from "node:timers/promises";
import stringWidth from "string-width";
import { expect, test, vi } from "vitest";
import { MINUTE } from "../../src/time/duration.ts";
import { ACTIONS } from "../../ui/model/actions.ts";
import { mount, mountWithInput } from "../support/dashboard.js";
import { Rig } from "../support/fixtures.js";
import { eventually } from "../support/signals.js";

async function sampleRig() {
  const rig = await Rig.start();
  const build = await rig.run(
    `echo '{"progress":{"current":3,"total":4,"message":"link"}}'; echo '界面 👩‍👩‍👧 ready'; sleep 300`,
    { description: "构建 🚀 build" },
  );
  await rig.printed(build, "ready");
  await rig.runToEnd("exit 2", { description: "tests" });
  await rig.loops.create({ trigger: "7m", prompt: "check the deploy", check: "cat status" });
  return rig;
}

test("the overview has a line for each monitor and then each loop, and previews the first", async () => {
  const rig = await sampleRig();
  rig.wake();
  const lines = (await mount(rig, { columns: 160, rows: 24 })).screen().split("\n");
  expect(lines.slice(0, 9)).toEqual(
    [
      /\[Overview\].*1 failed · 1 running · 1 loop/,
      /STATE +ID +NAME/,
      /▸● running +#1 +构建 🚀 build .*━+─+ +75% link .*▆/,
      /✗ error 2 +#2 +tests .* 1 +100/,
      /LOOPS/,
      /↻ active +#1 +check the deploy +every 7m · check +in 7m/,
      /├─ #1/,
      /progress/,
      /界面 👩‍👩‍👧 ready/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test.each([
  [20, 6],
  [21, 7],
  [39, 9],
  [40, 12],
  [62, 14],
  [80, 24],
  [100, 30],
  [200, 50],
])("every screen fills %i×%i exactly", async (columns, rows) => {
  const rig = await sampleRig();
  for (let n = 0; n < 60; n++) await rig.loops.create({ trigger: "5h", prompt: `長い ${"word ".repeat(n)}` });
  const { press, dashboard } = await mount(rig, { columns, rows });
  const tour = [
    "r",
    "s",
    "enter",
    "w",
    "/",
    "界",
    "escape",
    "?",
    "q",
    "q",
    "G",
    "enter",
    "/",
    "z",
    "escape",
    "tab",
    "?",
  ];
  for (const key of tour) {
    const widths = press(key)
      .split("\n")
      .map((line) => stringWidth(line));
    expect(widths, `${dashboard.screen} after ${key}`).toEqual(Array(rows).fill(columns));
  }
});

test("a doubled key needs its second press within 4 s, on the same item, and not from a held key", async () => {
  const rig = await sampleRig();
  const { press, screen, call } = await mount(rig);
  expect(press("s")).toMatch(/Press s again to stop monitor #1/);
  press({ name: "s", isRepeat: true });
  rig.clock.advance(4000);
  press("s", "j", "k", "s", "R", "s");
  await nextTurn();
  expect(call.stopMonitor).not.toHaveBeenCalled();
  press("s");
  await eventually(() => /stopped.*#1/.test(screen()));
  press("/", ..."tests", "enter", "s", "s", "d", "d");
  await eventually(() => !/#2/.test(screen()));
  press("escape", "G", "p", "R", "R", "d", "d");
  await eventually(() => call.manageLoop.mock.calls.length === 3);
  expect([call.stopMonitor, call.dismissMonitor, call.manageLoop].map(({ mock }) => mock.calls)).toEqual([
    [["1"]],
    [["2"]],
    ["pause", "fire", "delete"].map((action) => ["1", action, "user"]),
  ]);
  expect(rig.snapshot()).toMatchObject({ monitors: [{ phase: { status: "stopped", by: "user" } }], loops: [] });
});

test("K turns keep on and off for a running monitor, and the agent is told", async () => {
  const rig = await sampleRig();
  const { press, refresh, dashboard, call } = await mount(rig);
  press("K");
  await eventually(() => dashboard.monitor.keep);
  expect(rig.notes).toEqual([expect.stringMatching(/#1[\s\S]*has set keep/)]);
  press("K");
  await eventually(() => !dashboard.monitor.keep);
  expect(rig.notes).toEqual([expect.stringMatching(/^(?![\s\S]*has set keep)[\s\S]*turned keep off/)]);
  press("j", "K", "j", "K");
  await refresh();
  expect(call.updateMonitor.mock.calls).toEqual([
    ["1", { keep: true }],
    ["1", { keep: false }],
  ]);
});

test("the selection stays on its item as others come and go, through the pager and under a filter", async () => {
  const rig = await sampleRig();
  const { press, refresh } = await mount(rig);
  press("G");
  await rig.run("sleep 300");
  expect(await refresh()).toMatch(/▸↻ active +#1/);
  expect(press("g", "j", "j", "enter", "escape")).toMatch(/▸✗ error 2/);
  const filtered = press("/", ..."DEPLOY", "enter");
  expect([/▸↻/.test(filtered), /#2 tests/.test(filtered)]).toEqual([true, false]);
  expect(press("escape", "enter")).toMatch(/#2 tests[\s\S]*▸↻[\s\S]*Check +cat status[\s\S]*Expires/);
});

test("the Wakes tab says why a wake waits, and what was delivered", async () => {
  const rig = await sampleRig();
  const { press, refresh } = await mount(rig);
  expect(press("tab")).toMatch(/Monitor #2 \(tests\) +goes when the agent is free/);
  rig.inbox.runEnded("aborted", 0);
  expect(await refresh()).toMatch(/All wakes are held for 5m, as you aborted a run[\s\S]*Monitor #2 \(tests\) +held/);
  rig.wake(5 * MINUTE);
  expect(await refresh()).toMatch(/Nothing is waiting[\s\S]*Delivered[\s\S]*error, exit code 2.*100 tokens/);
});

test("the help names every action of its screen", async () => {
  const { press } = await mount(await sampleRig(), { columns: 100, rows: 40 });
  for (const [screen, help] of [
    ["overview", press("?")],
    ["pager", press("q", "enter", "?")],
  ]) {
    for (const { on, does } of ACTIONS) if (on.includes(screen)) expect(help).toContain(does);
  }
});

test("a refusal and a fault in drawing each become a message, and the keys still work", async () => {
  const rig = await sampleRig();
  const { press, refresh, screen, call, place, dashboard } = await mount(rig, { columns: 160, rows: 24 });
  call.restartMonitor.mockRejectedValue(new Error("no room"));
  press("R", "R");
  await eventually(() => /╰─ no room/.test(screen()));
  vi.spyOn(console, "error").mockReturnValue();
  const { monitors } = dashboard.feed.snapshot;
  monitors[0] = { ...monitors[0], activity: undefined };
  expect(press("k")).toMatch(/could not be drawn/);
  expect(await refresh()).toMatch(/Overview/);
  press("q");
  expect(place.quit).toHaveBeenCalledOnce();
});

test("keys, the wheel and pasted text reach it through Ink", async () => {
  const { ink, dashboard, place } = await mountWithInput(await sampleRig());
  for (const data of ["\x1b[B", "\x1b[<65;1;1M", "\x1b[200~qq\x1b[201~", "kk\r", "y"]) ink.stdin.write(data);
  await eventually(() => place.copy.mock.calls.length > 0);
  expect([place.copy.mock.calls, place.quit.mock.calls]).toEqual([
    [[dashboard.feed.snapshot.monitors[0].log.path]],
    [],
  ]);
});
