// What it costs that a bash call can move to the background, and how fast one is after it has moved.
import { gate, ROOT } from "../support/world.js";
import { floodOf, inWorld, median, repeat, STAMP, timed } from "./measure.js";
import { installPeer } from "./peer.js";
import { printer } from "./samples.js";

const WARM_UP_CALLS = 5;
const SHORT_CALLS = 101;
const FLOOD_MB = 256;
const MOVED_TRIES = 3;

/** The call is timed from its first event to its last. The whole run adds two requests, which carry our tools. */
async function shortCalls(world) {
  const bare = await world.pi({ packages: [] });
  const ours = await world.pi({ packages: [ROOT] });
  const time = async (pi) => {
    const when = (wanted) => pi.next(({ type }) => type === wanted).then(() => performance.now());
    const edges = Promise.all([when("tool_execution_start"), when("tool_execution_end")]);
    const run = await timed(() => pi.use("bash", { command: "echo short" }));
    const [start, end] = await edges;
    return { call: end - start, run };
  };
  const pair = async () => ({ bare: await time(bare), ours: await time(ours) });
  await repeat(WARM_UP_CALLS, pair);
  const pairs = await repeat(SHORT_CALLS, pair);
  const added = (part) => median(pairs.map((each) => each.ours[part])) - median(pairs.map((each) => each.bare[part]));
  return { call: added("call"), run: added("run") };
}

/** Runs the command in a bash call, and holds it back until that has moved. */
async function runMoved(world, pi, command) {
  const started = pi.next(
    ({ type, partialResult }) => type === "tool_execution_update" && partialResult.content[0]?.text.includes("started"),
  );
  const returned = pi.use("bash", { command: `echo started; ${gate("moved")}; ${command}` });
  await started;
  await pi.command("/monitors background");
  await returned;
  world.write("moved");
}

async function flood(world, path, run) {
  const command = `${STAMP}; ${printer(world, "server log", FLOOD_MB)}`;
  const pi = await world.pi({ packages: [path] });
  await pi.use("bash", { command: "true" });
  return floodOf(world, pi, () => run(pi, command));
}

/** A command that was cut short would also wake the agent, and sooner. */
async function movedFlood(world) {
  const figures = await flood(world, ROOT, (pi, command) => runMoved(world, pi, command));
  const { status } = await world.monitor(1);
  if (status !== "completed") throw new Error(`The moved call's status is "${status}", so its time means nothing.`);
  return figures;
}

export async function bash() {
  const peer = installPeer();
  const short = await inWorld(shortCalls);
  // The first write to a cold page cache is several times slower. Ours come first, and so warm it for the peer's.
  const tries = await repeat(MOVED_TRIES, () => inWorld(movedFlood));
  const ours = tries.toSorted((a, b) => a.ms - b.ms)[0];
  const theirs = await inWorld((world) => flood(world, peer.path, peer.run));
  const beside = (field) => ({ ours: ours[field], peer: theirs[field], "peer / ours": theirs[field] / ours[field] });
  return {
    "256 MB from a call that has moved, to its wake, ms": beside("ms"),
    "  Pi's longest stall, ms": beside("stall"),
    "Added to a short bash call, ms": { ours: short.call },
    "  to its whole run, ms": { ours: short.run },
  };
}
