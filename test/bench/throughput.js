// Output that nothing was tuned to, and what a flood does to other monitors.
import { inWorld, median, repeat, STAMP, stampToWake } from "./measure.js";
import { printer, SAMPLES } from "./samples.js";

const MATCH = "ERROR|FAIL(ED)?:.*|panic\\b";
const MODES = ["plain", "match", "watcher"];
/** Without it, 99 endless floods would fill the disk. */
const CROWDED_LOGS = { PI_MONITORS_MAX_LOG_BYTES: "20MB" };
const ENDED = /completed, exit code 0/;

function start(pi, mode, command) {
  if (mode === "watcher") return pi.use("monitor", { command });
  return pi.use("MonitorCreate", { command, onDone: "Report", match: mode === "match" ? MATCH : undefined });
}

async function forEachMode(measure, env) {
  const row = {};
  for (const mode of MODES) row[mode] = await inWorld(async (world) => measure(world, await world.pi({ env }), mode));
  return row;
}

/** MB/s from the start of the output to the wake for its end. */
export async function shapes({ megabytes }) {
  const table = {};
  for (const kind of Object.keys(SAMPLES)) {
    table[kind] = await forEachMode(async (world, pi, mode) => {
      const command = `${STAMP}; ${printer(world, kind, megabytes)}`;
      return (megabytes / (await stampToWake(world, () => start(pi, mode, command), ENDED))) * 1000;
    });
  }
  table["100 monitors at once"] = await forEachMode(async (world, pi, mode) => {
    printer(world, "server log", 0);
    await world.run(["mkfifo", "gate"]);
    const each = Math.round((megabytes * 1e6) / 100);
    for (let n = 0; n < 100; n++) await start(pi, mode, `: <gate; cat sample sample | head -c ${each}`);
    const began = performance.now();
    await world.run(["sh", "-c", ": >gate"]);
    await world.model.until(
      () => world.model.wakes.flatMap(({ text }) => text.match(new RegExp(ENDED, "g")) ?? []).length === 100,
      undefined,
      900_000,
    );
    return (megabytes / (performance.now() - began)) * 1000;
  });
  return table;
}

/** Milliseconds from a quiet command's exit to its wake, beside those that never stop printing. */
export async function neighbours() {
  const delay = async (world, pi) => {
    const samples = await repeat(9, () =>
      stampToWake(world, () => pi.use("MonitorCreate", { command: STAMP, onDone: "Quiet one" }), /Quiet one/),
    );
    return { median: median(samples), worst: Math.max(...samples) };
  };
  const table = { alone: await inWorld(async (world) => delay(world, await world.pi())) };
  for (const kind of ["server log", "very short lines", "binary"]) {
    const row = await forEachMode(async (world, pi, mode) => {
      await start(pi, mode, `while :; do ${printer(world, kind, 256)}; done`);
      return delay(world, pi);
    });
    for (const [mode, figures] of Object.entries(row)) table[`beside ${kind}, ${mode}`] = figures;
  }
  const crowded = await forEachMode(async (world, pi, mode) => {
    await world.run(["mkfifo", "gate"]);
    const flood = `: <gate; while :; do ${printer(world, "server log", 256)}; done`;
    await repeat(99, (n) => start(pi, mode, `${flood} # ${n}`));
    await world.run(["sh", "-c", ": >gate"]);
    return delay(world, pi);
  }, CROWDED_LOGS);
  for (const [mode, figures] of Object.entries(crowded)) table[`beside 99 floods, ${mode}`] = figures;
  return table;
}
