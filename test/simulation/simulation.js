// Real engines, inboxes and couriers, between a model of Pi and wires on which messages take time.
import { livingDoors } from "./living.js";
import { begin, open, pass, STEPS } from "./steps.js";
import { World } from "./world.js";

/** Longer than any hold or pace. */
const LONG_WAIT_MS = 16 * 60_000;
const FEWEST_WAITS = 3;
const MOST_WAITS = 12;

/** Runs a schedule of `[step, number]` pairs in a scratch folder, lets all calm down, and returns what went wrong. */
export async function simulate(schedule, folder) {
  const world = new World(folder);
  try {
    await begin(world);
    for (const [name, number] of schedule) {
      const [, step] = STEPS[name];
      await step(world, number);
      await world.settle();
    }
    await calmDown(world);
    return { faults: world.judge.faults, delivered: world.judge.deliveredCount };
  } finally {
    for (const process of world.engines) process.die(0);
    livingDoors.clear();
  }
}

/** Every session is opened, since some news is for one alone, and is left to hear all that there is. */
async function calmDown(world) {
  const { judge } = world;
  for (let waits = 0; world.pis.some(({ isChanging }) => isChanging); waits++) {
    if (waits === MOST_WAITS) return judge.fault("a session never finishes opening or closing");
    await world.drain();
    await pass(world, 100);
  }
  for (const _ of world.closedSessions) await open(world, 0);
  await world.settle();
  await finishRuns(world);
  for (const { host } of world.pis) world.inBackground(host.inboxes.mute(false));
  const firesBefore = new Map(judge.fires);
  for (let waits = 0; waits < FEWEST_WAITS || (judge.owed.length > 0 && waits < MOST_WAITS); waits++) {
    await pass(world, LONG_WAIT_MS);
    await world.settle();
    await finishRuns(world);
    // A note needs a request to go with.
    for (const { agent, host } of world.pis) {
      if (host.inboxes.status?.notes.length > 0) agent.prompt();
    }
    await finishRuns(world);
  }
  judge.close();
  for (const { name, kind, id, isDeleted } of world.loops) {
    const isSilent = judge.fires.get(name) === firesBefore.get(name);
    if (kind === "ticks" && id && !isDeleted && isSilent) judge.fault(`${name} no longer fires`);
  }
  // The agent has not answered them for a long time, so they should have been paused.
  for (const { engine, folder } of world.engines) {
    for (const { isGoal, status, prompt } of engine.snapshot(folder).loops) {
      if (isGoal && status === "active") judge.fault(`${prompt} is stuck`);
    }
  }
}

async function finishRuns(world) {
  for (let rounds = 0; rounds < 1000; rounds++) {
    await world.drain();
    const busy = world.pis.filter(({ agent }) => !agent.isAtRest);
    if (busy.length === 0) return;
    for (const { agent } of busy) {
      if (agent.phase === "idle") agent.hooksDone(1);
      else agent.step(0);
    }
    await world.settle();
  }
  world.judge.fault("the runs never stop");
}
