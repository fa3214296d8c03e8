// Times are from writing a key to an emulated terminal that shows its effect, at 200×50.
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI } from "../support/world.js";
import { inWorld, median, megabytes, repeat, timed } from "./measure.js";
import { printer } from "./samples.js";

const SIZE = { columns: 200, rows: 50 };

const PLACES = {
  async overlay(world) {
    const terminal = await world.piInTerminal(SIZE);
    terminal.press("/monitors");
    await sleep(500);
    return { terminal, openMs: await answerTo(terminal, "enter", /No monitors/) };
  },
  async viewer(world) {
    await world.pi();
    const began = performance.now();
    const terminal = world.terminal(CLI, SIZE);
    await terminal.shows(/No monitors/);
    return { terminal, openMs: performance.now() - began };
  },
};

function answerTo(terminal, key, pattern) {
  return timed(() => {
    terminal.press(key);
    return terminal.shows(pattern, 120_000);
  });
}

/** The median time of keys that each move the pager. */
async function paging(terminal, keys) {
  const place = () => terminal.lines.slice(1, 4).join();
  const samples = await repeat(keys.length * 10, async (n) => {
    await sleep(60);
    const before = place();
    return timed(() => {
      terminal.press(keys[n % keys.length]);
      return terminal.until(() => place() !== before);
    });
  });
  return median(samples);
}

async function selecting(terminal) {
  terminal.press("g");
  return median(
    await repeat(30, async (n) => [await sleep(70), await answerTo(terminal, "j", new RegExp(`▸.* #${n + 5} `))][1]),
  );
}

async function measurePlace(world, place) {
  const { terminal } = await PLACES[place](world);
  const figures = {};
  const logs = [
    ["a 16 MB log", "server log", 16],
    ["a 1 GB log", "server log", 1008],
    ["one 100 MB line", "one huge line", 96],
  ];
  for (const [index, [label, kind, size]] of logs.entries()) {
    await world.verb(
      "wait",
      await world.verb("run", "--description", kind, `${printer(world, kind, size)}; echo the needle`),
    );
    await terminal.shows(new RegExp(`completed +#${index + 1}`));
    await answerTo(terminal, "G", new RegExp(`▸.* #${index + 1} `));
    await answerTo(terminal, "enter", /LIVE/);
    figures[`Home, End and paging in ${label}, ms`] = await paging(terminal, [
      "home",
      "pageDown",
      "pageDown",
      "end",
      "pageUp",
      "pageUp",
    ]);
    if (size > 1000) {
      await answerTo(terminal, "home", /bytes 0–/);
      await answerTo(terminal, "/", /╰─ \/█/);
      await answerTo(terminal, "no such text\r", /searching/);
      figures["Cancelling a search, ms"] = await answerTo(terminal, "\x03", /HISTORY +bytes/);
      await answerTo(terminal, "/", /╰─ \/█/);
      figures["Search, MB/s"] = (size / (await answerTo(terminal, "needle\r", /the needle/))) * 1000;
    }
    await answerTo(terminal, "q", /Overview/);
  }
  for (let n = 0; n < 40; n++) await world.verb("run", `sleep 900 # ${n}`);
  figures["A key in the list, ms"] = await selecting(terminal);
  await world.verb("run", `while :; do ${printer(world, "server log", 256)}; done`);
  figures["  during a flood"] = await selecting(terminal);
  await answerTo(terminal, "Gkkk", /▸.* #44 /);
  await answerTo(terminal, "enter", /LIVE/);
  await answerTo(terminal, "pageUp", /HISTORY/);
  figures["Paging in the flood's own log, ms"] = median(
    await repeat(
      20,
      async () =>
        [await answerTo(terminal, "end", /LIVE/), await sleep(70), await answerTo(terminal, "pageUp", /HISTORY/)][2],
    ),
  );
  return figures;
}

export async function screens() {
  const table = {};
  for (const [place, open] of Object.entries(PLACES)) {
    const openMs = median(await repeat(5, () => inWorld(async (world) => (await open(world)).openMs)));
    const figures = { "Opening, ms": openMs, ...(await inWorld((world) => measurePlace(world, place))) };
    for (const [row, figure] of Object.entries(figures)) table[row] = { ...table[row], [place]: figure };
  }
  return table;
}

/** The viewer's memory while it follows a busy log for ten minutes. */
export function following() {
  return inWorld(async (world) => {
    const { terminal } = await PLACES.viewer(world);
    await world.verb(
      "run",
      'n=0; while :; do seq -f "busy $((n += 1)) 界 line %g of a log that never rests" 300; sleep 0.02; done',
    );
    await terminal.shows(/running/);
    terminal.press("enter");
    const table = {};
    for (let minute = 1; minute <= 10; minute++) {
      await sleep(60_000);
      table[`After ${minute} min`] = { "viewer, MB": megabytes(terminal.child.pid, "VmRSS") };
    }
    return table;
  });
}

/** The dashboard over 20 projects of 20 monitors, each project with a Pi of its own. */
export function projects() {
  return inWorld(async (world) => {
    for (let project = 1; project <= 20; project++) {
      const cwd = dirname(world.write(`../site-${String(project).padStart(2, "0")}/README`));
      const pi = await world.pi({ cwd });
      for (let n = 1; n <= 20; n++) {
        // One in each project prints all the time.
        const work = n === 1 ? "while :; do echo served; sleep 0.5; done" : "sleep 900";
        await pi.request("prompt", { message: `/monitors run ${work} # p${project}m${n}` });
      }
    }
    await sleep(2000);
    const opens = {
      async viewer() {
        const began = performance.now();
        const terminal = world.terminal([...CLI, "--all"], SIZE);
        await terminal.shows(/400 running/);
        return { terminal, openMs: performance.now() - began };
      },
      async overlay() {
        const { terminal } = await PLACES.overlay(world);
        return { terminal, openMs: await answerTo(terminal, "a", /400 running/) };
      },
    };
    const table = {};
    for (const [place, open] of Object.entries(opens)) {
      const openMs = await repeat(5, async () => {
        const opened = await open();
        await opened.terminal.close();
        return opened.openMs;
      });
      const { terminal } = await open();
      terminal.press("g");
      const keys = await repeat(100, async (n) => {
        await sleep(70);
        return answerTo(terminal, "j", new RegExp(` ${n + 2} of 40\\d `));
      });
      await terminal.close();
      const figures = {
        "Opening, ms": median(openMs),
        "A key, ms": median(keys),
        "  the 95th of 100": keys.sort((a, b) => a - b)[94],
      };
      for (const [row, figure] of Object.entries(figures)) table[row] = { ...table[row], [place]: figure };
    }
    const listing = await repeat(5, () => timed(() => world.verb("list", "--all", "--json")));
    return { ...table, "list --all --json, ms": { viewer: median(listing) } };
  });
}
