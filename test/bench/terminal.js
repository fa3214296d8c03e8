// A flood in a terminal monitor, and a key in an attached terminal.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../support/signals.js";
import { CLI, gate } from "../support/world.js";
import { inWorld, median, megabytes, overPi, repeat, timed } from "./measure.js";
import { printer } from "./samples.js";

const FLOODS = { "server log": 128, "cursor movement": 64 };
const KEYS = 101;
const LAST_WORDS = "the flood is over";

async function attachTo(world, pattern) {
  const terminal = world.terminal([...CLI, "attach", "1"], { columns: 200, rows: 50 });
  await terminal.shows(pattern);
  return terminal;
}

/** The screen is right if it is the same as that of a terminal which was given only the end of the flood. */
async function flood(world, kind, size) {
  const ending = `printf '\\n%s' '${LAST_WORDS}'`;
  const command = `${gate("go")}; ${printer(world, kind, size)}; ${ending}; : >done; sleep 900`;
  const pi = await world.pi();
  await pi.use("MonitorCreate", { command, terminal: true, description: kind });
  const before = overPi(pi, (pid) => megabytes(pid, "VmRSS"));
  const ms = await timed(async () => {
    world.write("go");
    await eventually(() => existsSync(join(world.cwd, "done")), 120_000);
  });
  const memory = overPi(pi, (pid) => megabytes(pid, "VmHWM")) - before;
  const attached = await attachTo(world, new RegExp(LAST_WORDS));
  const plain = world.terminal(["sh", "-c", `tail -c 200000 sample; ${ending}; sleep 900`], { columns: 200, rows: 50 });
  await plain.shows(new RegExp(LAST_WORDS));
  const textOf = ({ lines }) => lines.map((line) => line.replace("Ctrl+] hands it back", "").trimEnd()).join("\n");
  return {
    [`A flood of ${kind}, MB/s`]: { measured: (size / ms) * 1000, target: 30 },
    [`  peak memory added by ${size} MB, MB`]: { measured: memory },
    [`  the screen is right after ${size} MB (1 is yes)`]: {
      measured: Number(textOf(attached) === textOf(plain)),
      target: 1,
    },
  };
}

async function echo(world) {
  await world.pi();
  await world.verb("run", "--terminal", "printf 'Type: '; cat");
  const terminal = await attachTo(world, /Type:/);
  const samples = await repeat(KEYS, (n) =>
    timed(() => {
      terminal.press("x");
      return terminal.shows(new RegExp(`Type: x{${n + 1}}`));
    }),
  );
  return {
    "A key in an attached terminal to its echo, ms (median)": { measured: median(samples), target: 10 },
    [`  the worst of ${KEYS}`]: { measured: Math.max(...samples) },
  };
}

export async function terminal() {
  const table = {};
  for (const [kind, size] of Object.entries(FLOODS)) {
    Object.assign(table, await inWorld((world) => flood(world, kind, size)));
  }
  return { ...table, ...(await inWorld(echo)) };
}
