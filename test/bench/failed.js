// How soon the wake for a long run that fails comes, with its error.
import { ROOT } from "../support/world.js";
import { floodOf, inWorld, repeat, STAMP } from "./measure.js";
import { installPeer } from "./peer.js";
import { printer } from "./samples.js";

const ERROR = "a.c:1:1: error: NEEDLE";
const TRIES = 3;
const OURS = { path: ROOT, run: (pi, command) => pi.use("MonitorCreate", { command }) };

function failure({ path, run }, kind, megabytes) {
  return inWorld(async (world) => {
    const half = printer(world, kind, megabytes / 2);
    world.write("error", `${ERROR}\n`);
    const pi = await world.pi({ packages: [path] });
    await pi.use("bash", { command: "true" });
    const { ms, memory } = await floodOf(world, pi, () => run(pi, `${STAMP}; ${half}; cat error; ${half}; exit 1`));
    return {
      ms,
      "Peak memory added, MB": memory,
      "Holds the error (1 is yes)": world.model.wakesWith(/NEEDLE/).length,
    };
  });
}

export async function failed() {
  // The first write to a cold page cache is several times slower.
  const tries = await repeat(TRIES, () => failure(OURS, "server log", 256));
  return {
    "256 MB with an error half-way": tries.toSorted((a, b) => a.ms - b.ms)[0],
    "  the peer": await failure(installPeer(), "server log", 256),
    "2,560 MB, past the log cap": await failure(OURS, "server log", 2560),
    "256 MB in which every line is an error": await failure(OURS, "nothing but errors", 256),
  };
}
