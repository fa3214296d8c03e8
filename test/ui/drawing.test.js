import stringWidth from "string-width";
import { expect, test } from "vitest";
import { mount, mountAll, projectRig } from "../support/dashboard.js";
import { eventually } from "../support/signals.js";

const TRICKS = "\x1b]2;HIJACK\x07\x1b[2J\x1b[8m\t\u202e";
const ODD = `界面 👩‍👩‍👧${TRICKS} 🚀 e\u0301\nx`;
const TOUR = [
  ...["r", "j", "s", "enter", "/", "界", "escape", "q", "n", ..."界🚀".repeat(2), "escape"],
  ...["G", "k", "enter", "tab", "?", "q", "tab", "/", "z", "z", "escape", "g", "a", "tab"],
];

async function oddProjects() {
  const busy = await projectRig(`店${ODD}`, { session: ODD.repeat(4) });
  busy.write("text", `${`error: ${ODD.replace("\n", "")}`.repeat(9)}error\n`);
  await busy.run("cat text; sleep 300", { description: ODD, match: "error" });
  await eventually(() => busy.snapshot().monitors[0].headline);
  busy.wake(5000);
  (await busy.runToEnd("cat text; exit 1", { description: ODD.repeat(5) })).callPerson("has ended");
  await busy.loops.create({ trigger: "5h", prompt: ODD.repeat(20), check: `echo '${ODD}'` });
  return [busy, await projectRig("長".repeat(70), { hasSession: false })];
}

test.each([
  [20, 6],
  [21, 7],
  [39, 9],
  [45, 12],
  [71, 14],
  [80, 24],
  [133, 30],
  [200, 50],
])("with odd names and output, every screen of all projects fills %i×%i exactly", async (columns, rows) => {
  const { press, dashboard, ink } = await mountAll(await oddProjects(), { columns, rows });
  for (const key of TOUR) {
    const screen = press(key);
    const lines = screen.split("\n");
    const where = `${dashboard.screen} after ${key}:\n${screen}\n`;
    expect(
      lines.map((line) => stringWidth(line)),
      where,
    ).toEqual(Array(rows).fill(columns));
    expect(
      lines.filter((line) => !/^(?:╭.*╮|│.*│|├.*┤|╰.*╯)$/.test(line)),
      where,
    ).toEqual([]);
    expect(lines.join(""), where).not.toMatch(/[\p{Cc}\u202e]|HIJACK/u);
    expect(ink.lastFrame(), where).not.toContain("\x1b[8m");
  }
});

/** A row points at its session's feed, which is live and not a part of the state. */
function freeze(value) {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return;
  Object.freeze(value);
  for (const [key, part] of Object.entries(value)) if (key !== "feed") freeze(part);
}

test("drawing changes nothing in the store, and later keys do not alter an earlier state", async () => {
  const { dashboard, screen, calls } = await mountAll(await oddProjects());
  const inside = () =>
    JSON.stringify(dashboard, (key, value) => (["feed", "sessions", "fade"].includes(key) ? undefined : value));
  const callCount = () => calls.flatMap((call) => Object.values(call).flatMap(({ mock }) => mock.calls)).length;
  for (const name of TOUR) {
    dashboard.press({ name });
    const { state } = dashboard;
    freeze(state);
    const before = [inside(), callCount()];
    const first = screen();
    expect(first).not.toMatch(/could not be drawn|read.only|not extensible/);
    expect(screen()).toBe(first);
    expect(dashboard.state).toBe(state);
    expect([inside(), callCount()]).toEqual(before);
  }
});

test("only the rows that show are handed to the components", async () => {
  const rig = await projectRig("shop");
  await rig.runToEnd("seq -f 'line %.0f.' 5000");
  for (let n = 1; n <= 60; n++) await rig.loops.create({ trigger: "5h", prompt: `task ${n}.` });
  const { dashboard, press, screen } = await mount(rig);
  const expectAllShown = (text, texts) => {
    expect(texts.length).toBeGreaterThan(2);
    expect(texts.filter((each) => !text.includes(each))).toEqual([]);
  };
  const loops = () => dashboard.state.body.overview.rows.flatMap(({ loop }) => loop?.name ?? []);
  expectAllShown(screen(), loops());
  expectAllShown(screen(), dashboard.state.body.overview.panel.lines);
  expectAllShown(press("G"), loops());
  expect(loops().at(-1)).toBe("task 60.");
  expectAllShown(press("g", "enter"), dashboard.state.body.pager.lines);
});
