// node test/bench/soak.js [MINUTES] [SEED]
// Real Pi with 100 monitors, 200 loops and random faults. Each numbered end and event must reach the model once.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isAlive } from "../support/processes.js";
import { CLI } from "../support/world.js";
import { descriptors, inWorld, megabytes } from "./measure.js";

const [minutes = 20, firstSeed = 1] = process.argv.slice(2).map(Number);
const STANDING_MONITORS = 90;
const EVENT_LOOPS = 170;
const TIMED_LOOPS = 30;

let seed = firstSeed;
function random(below) {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed % below;
}

await inWorld(async (world) => {
  const { model } = world;
  model.keepsRequests = false;
  world.settings({ compaction: { keepRecentTokens: 2000 }, retry: { enabled: false } });
  const start = (args) => world.pi({ args, env: { PI_MONITORS_MAX_LOG_BYTES: "200MB" } });
  let pi = await start([]);
  const owed = [];
  const counts = {};
  const pidsFile = join(world.cwd, "pids");
  const run = (command, ...options) => world.verb("run", ...options, `echo $$ >>pids; ${command}`);

  async function populate() {
    for (let n = 0; n < STANDING_MONITORS; n++) {
      if (n % 30 === 0) await run("while :; do seq 20000; sleep 0.2; done", "--match", "never");
      else if (n % 10 === 0) await run("while :; do date; sleep 20; done", "--watch");
      else await run("while :; do date; sleep 5; done");
    }
  }

  async function work() {
    const token = `<token ${owed.length}>`;
    const isEnd = random(2) === 0;
    if (isEnd && (await world.list()).monitors.filter(({ status }) => status === "running").length >= 100) return;
    const id = isEnd
      ? await run(`sleep ${random(20)}`, "--on-done", token)
      : await world.verb("emit", `event-${random(EVENT_LOOPS)}`, token);
    owed.push({ token, id: isEnd ? id : undefined });
  }

  async function untilIdle() {
    await pi.command("/monitors mute");
    while ((await pi.request("get_state")).data.isStreaming) await sleep(20);
  }

  const FAULTS = {
    async reload() {
      await untilIdle();
      await pi.command("/test-reload");
      await pi.command("/monitors unmute");
    },
    async abort() {
      await pi.prompt({ call: ["bash", { command: "sleep 5" }] });
      await sleep(random(500));
      await pi.request("abort");
      await pi.prompt();
    },
    async compaction() {
      await pi.request("compact");
      await pi.prompt();
    },
    providerError: () => model.plan.push({ fail: 401 }),
    slowModel: () => model.plan.push({ after: sleep(5000) }),
    flood: () => run("head -c 300000000 /dev/zero | tr '\\0' x"),
    async garbage() {
      const socket = connect(join(dirname((await world.list()).monitors[0].logPath), "engine"));
      socket.on("error", () => socket.destroy()).end(Buffer.alloc(5e6, random(256)));
    },
    async stoppedViewer() {
      const viewer = world.terminal(CLI);
      await viewer.shows(/running/);
      viewer.child.kill("SIGSTOP");
      void sleep(15_000).then(() => viewer.child.kill("SIGKILL"));
    },
    async engineKilled() {
      const { enginePid } = (await world.list()).session;
      process.kill(enginePid, "SIGKILL");
      await sleep(1000);
      await populate();
    },
    async piKilled() {
      pi.child.kill("SIGKILL");
      await pi.exited;
      pi = await start(["-c"]);
      await populate();
    },
  };
  const usual = Object.keys(FAULTS).filter((name) => !name.endsWith("Killed"));

  await pi.use("bash", { command: "true" });
  for (let n = 0; n < EVENT_LOOPS; n++) await pi.command(`/loop event event-${n} look`);
  for (let n = 0; n < TIMED_LOOPS; n++) await pi.command(`/loop ${31 + 7 * n}s tick`);
  await populate();
  console.log(
    "| Minute | Pi, MB | Engine, MB | Pi, descriptors | Engine, descriptors |\n| --: | --: | --: | --: | --: |",
  );
  const began = Date.now();
  for (let minute = 1; minute <= minutes; minute++) {
    while (Date.now() - began < minute * 60_000) {
      await work();
      await sleep(random(1500));
      if (random(8) > 0) continue;
      const fault = usual[random(usual.length)];
      counts[fault] = (counts[fault] ?? 0) + 1;
      await Promise.resolve(FAULTS[fault]()).catch(
        (error) => /is the limit/.test(error.message) || Promise.reject(error),
      );
    }
    const { enginePid } = (await world.list()).session;
    console.log(
      `| ${[minute, megabytes(pi.pid, "VmRSS"), megabytes(enginePid, "VmRSS"), descriptors(pi.pid), descriptors(enginePid)].map(Math.round).join(" | ")} |`,
    );
    // The kills come early, so that the rest of the run shows one engine's memory over time.
    const kill = { 1: "engineKilled", 2: "piKilled", 3: "engineKilled" }[minute];
    if (kill) counts[kill] = (counts[kill] ?? 0) + 1;
    await FAULTS[kill]?.();
  }
  model.plan.length = 0;
  await pi.command("/monitors unmute");
  await sleep(45_000);

  // Pi's own record is the judge, since a compaction shows old wakes to the model again.
  const wakes = (await pi.request("get_entries")).data.entries
    .filter(({ type }) => type === "custom_message")
    .map(({ content }) => content);
  const text = wakes.join("\n");
  const lostIds = new Set(
    [...text.matchAll(/^Monitor #(\d+) \(.*\): (?:was still running|had ended already)/gm)].map(([, id]) => id),
  );
  const fates = Object.groupBy(owed, ({ token, id }) => {
    const times = text.split(token).length - 1;
    if (times === 0) return lostIds.has(id) ? "reported as killed" : "LOST";
    return times === 1 ? "delivered once" : "REPEATED";
  });
  const errors = pi.events.filter(({ type }) => type === "extension_error");
  await pi.close();
  const left = existsSync(pidsFile)
    ? readFileSync(pidsFile, "utf8").trim().split("\n").map(Number).filter(isAlive)
    : [];
  const folders = readdirSync(world.tmp).filter((name) => name.startsWith("pi-monitors-"));
  const tally = Object.fromEntries(Object.entries(fates).map(([fate, tokens]) => [fate, tokens.length]));
  console.log({
    faults: counts,
    messages: wakes.length,
    expected: owed.length,
    ...tally,
    errors,
    processesLeft: left.length,
    foldersLeft: folders.length,
  });
  if (fates.LOST || fates.REPEATED) console.log(fates.LOST, fates.REPEATED);
  process.exitCode = fates.LOST || fates.REPEATED || errors.length + left.length + folders.length > 0 ? 1 : 0;
});
