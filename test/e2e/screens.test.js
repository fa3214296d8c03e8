import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { TYPED } from "../support/model.js";
import { newWorld } from "../support/new-world.js";
import { isAlive } from "../support/processes.js";
import { eventually } from "../support/signals.js";
import { CLI, gate } from "../support/world.js";

const PLACES = {
  async overlay(world, options) {
    const terminal = await world.piInTerminal(options);
    await terminal.enter("/monitors");
    return terminal;
  },
  async viewer(world, options) {
    await world.pi();
    return world.terminal(CLI, options);
  },
};

async function open(place, options) {
  const world = await newWorld();
  const terminal = await PLACES[place](world, options);
  await terminal.shows(/No monitors or loops yet/);
  return { world, terminal };
}

for (const place of Object.keys(PLACES)) {
  test(`${place}: the pager follows, scrolls, searches, filters and takes input`, async () => {
    const { world, terminal } = await open(place);
    await world.verb(
      "run",
      "--terminal",
      "--description",
      "job",
      "seq -f 'row %.0f.' 100000; read -p 'Name? ' name; echo \"Hi $name\"; sleep 300",
    );
    await terminal.shows(/▸. (running|waiting) +#1 +job/);
    const steps = [
      ["enter", /Name\?[\s\S]*LIVE/],
      ["wheelUp", /HISTORY/],
      ["home", /│ row 1\. /],
      ["/", /╰─ \/█/],
      ["ROW|w 4242\r", /row 4242\./],
      ["n", /row 42420\./],
      ["&", /╰─ &█/],
      ["0000\\.\r", /row 10000\. .*\n *│ row 20000\./],
      ["&", /╰─ &█/],
      ["\r", /row \d+1\./],
      ["end", /LIVE/],
      ["i", /input: █/],
      ["Zoë\r", /Hi Zoë/],
      ["q", /Overview/],
    ];
    for (const [keys, result] of steps) {
      terminal.press(keys);
      await terminal.shows(result);
    }
    expect(world.model.requests).toEqual([]);
  });

  test(`${place}: hostile output, wide characters and any size leave the frame whole, with no colour if asked`, async () => {
    const { world, terminal } = await open(place, { env: { NO_COLOR: "1" } });
    await world.verb(
      "run",
      "--description",
      "界面\x1b]2;HIJACK\x07",
      "printf '\\033]2;HIJACK\\007\\033[2J\\033[31m'; printf '界%.0s' $(seq 150); echo END; sleep 300",
    );
    await terminal.shows(/界面/);
    terminal.press("enter");
    await terminal.shows(/END[\s\S]*LIVE/);
    expect([terminal.screen.match(/界/g).length, terminal.title.includes("HIJACK")]).toEqual([151, false]);
    const { active } = terminal.emulator.buffer;
    const frame = terminal.lines.flatMap((line, row) =>
      /^ *[╭│╰].*[╮│╯] *$/.test(line) ? [active.getLine(active.baseY + row)] : [],
    );
    expect(
      frame.flatMap((line) => Array.from({ length: 100 }, (_, column) => line.getCell(column).isFgDefault())),
    ).not.toContain(false);
    for (const [columns, rows] of [
      [20, 6],
      [200, 50],
      [80, 24],
    ]) {
      terminal.resize(columns, rows);
      await terminal.shows(
        new RegExp(
          `^ *╭─.{${Math.floor(columns * 0.7)},${columns - 3}}╮ *\n(│| +│)[\\s\\S]*END[\\s\\S]*LIVE.*\n *╰.*╯`,
          "m",
        ),
      );
    }
  });

  test(`${place}: a vanished log shows a message, and all goes on`, async () => {
    const { world, terminal } = await open(place);
    await world.verb("run", "echo hello");
    await terminal.shows(/▸✓ completed +#1[\s\S]*│ hello/);
    const { logPath } = await world.monitor(1);
    terminal.press("enter");
    await terminal.shows(/│ hello[\s\S]*LIVE/);
    rmSync(logPath);
    await terminal.shows(/The log cannot be read[\s\S]*LIVE/);
    terminal.press("q");
    await terminal.shows(/Overview[\s\S]*▸✓ completed +#1/);
  });

  test(`${place}: the pager stays open when the engine is killed, and all goes on`, async () => {
    const { world, terminal } = await open(place);
    await world.verb("run", "echo hello; sleep 300");
    await terminal.shows(/│ hello/);
    const { session } = await world.list();
    terminal.press("enter");
    await terminal.shows(/│ hello[\s\S]*LIVE/);
    process.kill(session.enginePid, "SIGKILL");
    await terminal.shows(/╭.*engine was killed[\s\S]*│ hello[\s\S]*LIVE/);
    terminal.press("q");
    await terminal.shows(/Overview[\s\S]*▸. stopped +#1/);
    terminal.press("tab");
    await terminal.shows(/Delivered.*\n.*#1/);
  });

  test(`${place}: a rerun takes the place of the failed run`, async () => {
    const { world, terminal } = await open(place);
    const command = "test -e fixed && sleep 300";
    await world.verb("run", command);
    await terminal.shows(/▸. error 1 +#1/);
    world.write("fixed");
    await world.verb("run", command);
    await terminal.shows(/▸● running +#2/);
    expect(terminal.screen).not.toMatch(/error 1 +#1|╭.*(failed|needs you)/);
  });
}

test("in Pi: the status line, compact tools, the wake card, and a reload under the open overlay", async () => {
  const world = await newWorld();
  const extension = `export default (pi) => pi.registerCommand("soon", { handler: async (_, ctx) => pi.events.on("monitor:started", () => ctx.reload()) });`;
  const terminal = await world.piInTerminal({ extension, rows: 60 });
  world.model.plan.push({
    call: ["MonitorCreate", { command: `${gate("go")}; seq 50`, description: "my build", onDone: "Look closely" }],
  });
  await terminal.enter(`${TYPED} go`);
  await terminal.shows(/MonitorCreate my build[\s\S]*● 1 monitor · \/monitors/);
  world.write("go");
  await terminal.shows(/Automatic wake[\s\S]*\(my build\): completed[\s\S]*│ 50[\s\S]*done/);
  expect(terminal.screen).not.toMatch(/Look closely/);
  terminal.press("\x0f");
  await terminal.shows(/untrusted-output/);
  await terminal.enter("/soon");
  await terminal.hides(/\/soon/);
  await terminal.enter("/monitors");
  await terminal.shows(/Overview/);
  await world.verb("run", "sleep 300");
  await terminal.shows(/Reloaded/);
  world.model.plan.push({ say: "still here" });
  await terminal.enter(`${TYPED} again`);
  await terminal.shows(/still here/);
});

test("the viewer waits for a session, follows its Pi through /new, and restores the terminal on a signal", async () => {
  const world = await newWorld();
  const viewer = world.terminal(CLI);
  await viewer.shows(/Waiting for a Pi session/);
  const pi = await world.piInTerminal();
  await world.verb("run", "--description", "first job", "sleep 300");
  await viewer.shows(/first job/);
  const { session: first } = await world.list();
  await world.pi();
  await pi.enter("/new");
  await pi.shows(/1 running monitor[\s\S]*Stop them/);
  pi.press("down", "enter");
  await viewer.shows(/No monitors or loops yet/);
  // The first session is still listed for a moment after its monitors have been stopped.
  const second = await eventually(async () =>
    JSON.parse(await world.verb("sessions", "--json")).find(({ pid, id }) => pid === pi.child.pid && id !== first.id),
  );
  await world.verb("run", "--session", second.id, "--description", "second job", "sleep 300");
  await viewer.shows(/second job/);
  viewer.child.kill("SIGTERM");
  expect((await viewer.exited).exitCode).toBe(143);
  await viewer.until(
    () => viewer.emulator.buffer.active.type === "normal" && viewer.emulator.modes.mouseTrackingMode === "none",
  );
});

test("with several sessions the viewer shows them all, and a goes to the selected one", async () => {
  const world = await newWorld();
  await world.pi();
  await world.verb("run", "--session", await (await world.pi()).sessionId(), "sleep 299");
  const viewer = world.terminal(CLI);
  await viewer.shows(/All projects[\s\S]*▸● running +#1 +sleep 299[\s\S]*opened at .*idle/);
  viewer.press("a");
  await viewer.shows(/╭─ cwd [\s\S]*sleep 299/);
  expect(viewer.screen).not.toMatch(/idle/);
  viewer.press("q");
  expect((await viewer.exited).exitCode).toBe(0);
});

test("the demo runs real commands in three projects with no Pi, and leaves no process or folder", async () => {
  const world = await newWorld();
  const demo = world.terminal([...CLI, "demo"], { rows: 50 });
  await demo.shows(/error 1 +#3 +unit tests/);
  for (const heading of [/│ +shop · checkout rewrite/, /│ +api /, /│ +blog /]) await demo.shows(heading);
  demo.press("/", "dev server\r");
  await demo.shows(/GET \/api/);
  const started = await descendantsOf(world, demo.child.pid);
  expect(started.length).toBeGreaterThan(3);
  demo.press("q");
  expect((await demo.exited).exitCode).toBe(0);
  expect(world.find("tmp/pi-monitors-*")).toEqual([]);
  await eventually(() => !started.some(isAlive));
});

async function descendantsOf(world, root) {
  const { stdout } = await world.run(["ps", "-A", "-o", "pid=", "-o", "ppid="]);
  const table = stdout
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number));
  const below = (parent) => table.flatMap(([pid, ppid]) => (ppid === parent ? [pid, ...below(pid)] : []));
  return below(root);
}

test("emoji that the terminal measures otherwise leave the viewer's rows and digits intact", async () => {
  const { world, terminal } = await open("viewer", { columns: 60, rows: 10 });
  await world.verb("run", "--description", "⚠️ 🚀 👍🏽 job", "echo '👍🏽 👩‍👩‍👧 step'; sleep 300");
  await terminal.shows(/job .* ([3-9]|\d\d)s/);
  expect([terminal.lines[0][0], terminal.lines[9][0], terminal.screen.match(/▸/g).length]).toEqual(["╭", "╰", 1]);
});

test("CPU and memory cover the whole process tree", async () => {
  const { world, terminal } = await open("viewer", { columns: 160 });
  await world.verb("run", "--description", "busy", "(while :; do :; done) & wait");
  await terminal.shows(/busy .* [1-9]\d*% +[\d.]+ MB/);
  expect(terminal.screen).toMatch(/CPU +MEM/);
});
