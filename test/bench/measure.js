// What the benchmarks share. They read /proc, so they run on Linux only.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { World } from "../support/world.js";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function inWorld(work) {
  const world = await World.create();
  try {
    return await work(world);
  } finally {
    await world.close();
  }
}

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export async function repeat(times, sample) {
  const samples = [];
  for (let n = 0; n < times; n++) samples.push(await sample(n));
  return samples;
}

/** Shell text that waits until the run that started it is over, and then notes the time. */
export const STAMP = "sleep 0.3; echo $EPOCHREALTIME >stamp";

/** Milliseconds from the stamp to the first wake that `start` causes and `pattern` fits. */
export async function stampToWake(world, start, pattern = /./) {
  const known = world.model.wakes.length;
  await start();
  const { at } = await world.model.until(
    () => world.model.wakes.slice(known).find(({ text }) => pattern.test(text)),
    undefined,
    900_000,
  );
  return at - Number(readFileSync(join(world.cwd, "stamp"), "utf8").replace(",", ".")) * 1000;
}

export const megabytes = (pid, field) =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
export const descriptors = (pid) => readdirSync(`/proc/${pid}/fd`).length;

export function cpuMs(pid) {
  const threads = readdirSync(`/proc/${pid}/task`).map((task) =>
    readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8"),
  );
  return threads.reduce((sum, text) => sum + Number.parseInt(text, 10) / 1e6, 0);
}

/** A sum over Pi and its engine, if it has one. */
export function overPi(pi, measure) {
  const isEngine = (pid) => /engine\.mjs/.test(pid && readFileSync(`/proc/${pid}/cmdline`, "utf8"));
  const children = readFileSync(`/proc/${pi.pid}/task/${pi.pid}/children`, "utf8").split(" ");
  return [pi.pid, ...children.filter(isEngine)].reduce((sum, pid) => sum + measure(pid), 0);
}

/** How long a command that begins with the stamp takes to wake the agent, and what it costs Pi meanwhile. */
export async function floodOf(world, pi, start) {
  const before = overPi(pi, (pid) => megabytes(pid, "VmHWM"));
  let isOver = false;
  let stall = 0;
  async function probe() {
    await pi.settled();
    while (!isOver) {
      stall = Math.max(stall, await timed(() => pi.request("get_state")));
      await sleep(5);
    }
  }
  const probing = probe();
  const ms = await stampToWake(world, start);
  isOver = true;
  await probing;
  return { ms, stall, memory: overPi(pi, (pid) => megabytes(pid, "VmHWM")) - before };
}
