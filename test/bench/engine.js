import { setTimeout as sleep } from "node:timers/promises";
import { CLI } from "../support/world.js";
import { cpuMs, inWorld, median, overPi, repeat, timed } from "./measure.js";

/** 100 quiet monitors and 200 loops, less those that the caller adds. */
async function fill(pi, monitors = 100, loops = 200) {
  await repeat(monitors, (n) => pi.use(n % 2 ? "monitor" : "MonitorCreate", { command: `sleep 9000 # ${n}` }));
  await repeat(loops, (n) => pi.command(`/loop ${n % 2 ? `${300 + n}m` : `event build:${n}`} quiet loop ${n}`));
}

async function firstCreate(world, options) {
  const pi = await world.pi();
  await pi.use("bash", { command: "true" });
  return (await pi.call("MonitorCreate", { command: "true", ...options })).ms;
}

export async function engine() {
  const first = median(await repeat(5, () => inWorld(firstCreate)));
  const firstListened = median(await repeat(5, () => inWorld((world) => firstCreate(world, { match: "x" }))));
  return inWorld(async (world) => {
    const pi = await world.pi();
    const later = median(await repeat(15, async () => (await pi.call("MonitorCreate", { command: "true" })).ms));
    const pairs = await repeat(21, async () => [
      await timed(() => world.run([CLI[0], "-e", "0"])),
      await timed(() => world.cli("list")),
    ]);
    await fill(pi, 100, 199);
    const lateness = await repeat(9, async (n) => {
      const due = Date.now() + 700;
      await pi.command(`/loop ${new Date(due).toISOString()} tick ${n}.`);
      return (await world.model.wake(new RegExp(`tick ${n}\\.`))).at - due;
    });
    await pi.command("/loop 6h one more");
    await sleep(20_000);
    const before = overPi(pi, cpuMs);
    await sleep(30_000);
    const idle = (overPi(pi, cpuMs) - before) / 300;
    return {
      "The first `MonitorCreate`, ms": { measured: first, target: 150 },
      "  with `match`, which first tries node-pty": { measured: firstListened, target: 150 },
      "Later ones, ms": { measured: later, target: 20 },
      "A loop's time to the model request, 200 loops live, ms (median)": { measured: median(lateness), target: 50 },
      "  the worst of 9": { measured: Math.max(...lateness), target: 50 },
      "100 quiet monitors and 200 loops, Pi and engine, % of a core": { measured: idle, target: 0.5 },
      "`list`, as a multiple of `node -e 0`": {
        measured: median(pairs.map(([, ms]) => ms)) / median(pairs.map(([ms]) => ms)),
        target: 2,
      },
    };
  });
}
