// The same work for pi-monitors and for its peer.
import { setTimeout as sleep } from "node:timers/promises";
import { copyPackage } from "../support/package-copy.js";
import { isAlive } from "../support/processes.js";
import { floodOf, inWorld, median, repeat, STAMP, stampToWake, timed } from "./measure.js";
import { installPeer, OURS } from "./peer.js";
import { printer } from "./samples.js";

const startPi = (world, { path }) => world.pi({ packages: [path] });

async function timeOfStart(world, packages) {
  let pi;
  const ms = await timed(async () => (pi = await world.pi({ packages })));
  await pi.close();
  return ms;
}

async function firstStart(world, subject) {
  // Ours is a copy that has never been bundled. The peer is transpiled anew in each world.
  const path = subject === OURS ? copyPackage(world).root : subject.path;
  const bare = median(await repeat(3, () => timeOfStart(world, [])));
  return { "Added to Pi's first start, ms": (await timeOfStart(world, [path])) - bare };
}

async function laterStarts(world, { path }) {
  await timeOfStart(world, [path]);
  const pairs = await repeat(15, async () => ({
    bare: await timeOfStart(world, []),
    loaded: await timeOfStart(world, [path]),
  }));
  const middle = (kind) => median(pairs.map((pair) => pair[kind]));
  return { "Added to later starts, ms": middle("loaded") - middle("bare") };
}

async function request(world, { path }) {
  const size = async (packages) => {
    await (await world.pi({ packages })).use("bash", { command: "true" });
    const { tools, messages } = world.model.requests.at(-1);
    return Buffer.byteLength(JSON.stringify([tools, messages[0]]));
  };
  return { "Bytes added to every request": (await size([path])) - (await size([])) };
}

async function latency(world, subject) {
  const pi = await startPi(world, subject);
  async function afterRest(start) {
    await sleep(1000);
    return stampToWake(world, start);
  }
  const sample = async (start) => median(await repeat(7, () => afterRest(start)));
  return {
    "Exit to model request, ms": await sample(() => subject.run(pi, STAMP)),
    "Line to model request, ms": await sample(() => subject.watch(pi, `${STAMP}; echo EVENT $$; sleep 100`)),
  };
}

async function flood(world, subject) {
  const print = printer(world, "server log", 256);
  const limit = await timed(() => world.run(["sh", "-c", `${print} | cat >copy`]));
  await world.run(["rm", "copy"]);
  const pi = await startPi(world, subject);
  await pi.use("bash", { command: "true" });
  const { ms, stall, memory } = await floodOf(world, pi, () => subject.run(pi, `${STAMP}; ${print}`));
  return {
    "256 MB of log, start to wake, ms": ms,
    "  `cat | cat > file`, ms": limit,
    "  Pi's longest stall, ms": stall,
    "  Peak memory added, MB": memory,
  };
}

async function chatter(world, subject) {
  const pi = await startPi(world, subject);
  await subject.watch(pi, 'for n in $(seq 100); do seq -f "EVENT $n.%g" 100; sleep 0.1; done; sleep 100');
  await sleep(20_000);
  return {
    "1,000 lines a second for 10 s, wakes": world.model.wakes.length,
    "  The last line arrives (1 is yes)": world.model.wakesWith(/EVENT 100\.100/).length,
  };
}

async function orphans(world, subject) {
  const pi = await startPi(world, subject);
  await repeat(5, () => subject.run(pi, "sleep 30 & echo $! >>pids; wait"));
  await sleep(500);
  pi.child.kill("SIGKILL");
  await sleep(7000);
  const alive = (await world.run(["cat", "pids"])).stdout.trim().split("\n").map(Number).filter(isAlive);
  for (const pid of alive) process.kill(pid);
  return { "Of 5 commands, alive after kill -9 of Pi": alive.length };
}

export async function versus() {
  const table = {};
  const subjects = { ours: OURS, peer: installPeer() };
  // The first write to a cold page cache is several times slower, so what writes has three tries.
  const thrice = (scenario) => [scenario, scenario, scenario];
  for (const scenario of [...thrice(firstStart), laterStarts, request, latency, ...thrice(flood), chatter, orphans]) {
    for (const [name, subject] of Object.entries(subjects)) {
      for (const [row, figure] of Object.entries(await inWorld((world) => scenario(world, subject)))) {
        table[row] = { ...table[row], [name]: Math.min(figure, table[row]?.[name] ?? figure) };
      }
    }
  }
  for (const row of Object.values(table)) row["peer / ours"] = row.ours > 0 ? row.peer / row.ours : undefined;
  return table;
}

export async function memory() {
  const measure = (size, match) =>
    inWorld(async (world) => {
      const command = `${STAMP}; ${printer(world, "server log", size)}`;
      const pi = await startPi(world, OURS);
      await pi.use("bash", { command: "true" });
      const { ms, stall, memory } = await floodOf(world, pi, () =>
        pi.use("MonitorCreate", { command, match, onDone: "Report" }),
      );
      return { "MB/s": (size / ms) * 1000, "Pi's longest stall, ms": stall, "Peak memory added, MB": memory };
    });
  return {
    "2,560 MB, past the log cap": await measure(2560),
    "256 MB with `match`": await measure(256, "ERROR|FAIL.*"),
  };
}
