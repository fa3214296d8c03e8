// The same work for pi-monitors and for its peer.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isAlive } from "../support/processes.js";
import { ROOT } from "../support/world.js";
import { inWorld, median, megabytes, overPi, repeat, STAMP, stampToWake, timed } from "./measure.js";
import { printer } from "./samples.js";

const PEER = "@aliou/pi-processes";
const PEER_VERSION = "0.12.0";

const OURS = {
  path: ROOT,
  run: (pi, command) => pi.use("MonitorCreate", { command, onDone: "Report" }),
  watch: (pi, command) => pi.use("monitor", { command }),
};

export function installPeer() {
  const folder = join(tmpdir(), `pm-peer-${process.getuid()}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  execFileSync(
    "npm",
    ["install", "--prefix", folder, "--legacy-peer-deps", "--ignore-scripts", `${PEER}@${PEER_VERSION}`],
    { stdio: "pipe" },
  );
  const start = (pi, command, notify) =>
    pi.use("process", { action: "start", name: `job-${pi.events.length}`, command, notify });
  return {
    path: join(folder, "node_modules", PEER),
    run: start,
    watch: (pi, command) => start(pi, command, { logMatches: [{ pattern: "EVENT", repeat: true }] }),
  };
}

const startPi = (world, { path }) => world.pi({ packages: [path] });

async function starts(world, subject) {
  const time = async (packages) => {
    let pi;
    const ms = await timed(async () => (pi = await world.pi({ packages })));
    await pi.close();
    return ms;
  };
  let { path } = subject;
  // A copy that has never been bundled.
  if (subject === OURS) {
    path = join(world.root, "copy");
    for (const name of ["package.json", "bin", "loader", "src", "ui", "extension"])
      cpSync(join(ROOT, name), join(path, name), { recursive: true });
    symlinkSync(join(ROOT, "node_modules"), join(path, "node_modules"));
  }
  const [, first] = [await time([]), await time([path])];
  const pairs = await repeat(15, async () => [await time([]), await time([path])]);
  const bare = median(pairs.map(([ms]) => ms));
  return {
    "Added to Pi's first start, ms": first - bare,
    "Added to later starts, ms": median(pairs.map(([, ms]) => ms)) - bare,
  };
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
  const sample = async (start) =>
    median(await repeat(7, async () => [await sleep(1000), await stampToWake(world, start)][1]));
  return {
    "Exit to model request, ms": await sample(() => subject.run(pi, STAMP)),
    "Line to model request, ms": await sample(() => subject.watch(pi, `${STAMP}; echo EVENT $$; sleep 100`)),
  };
}

export async function floodOf(world, pi, start) {
  const before = overPi(pi, (pid) => megabytes(pid, "VmHWM"));
  let [isOver, stall] = [false, 0];
  const probing = (async () => {
    await pi.settled();
    while (!isOver) stall = Math.max(stall, await timed(() => pi.request("get_state")), (await sleep(5)) ?? 0);
  })();
  const ms = await stampToWake(world, start);
  isOver = true;
  await probing;
  return { ms, stall, memory: overPi(pi, (pid) => megabytes(pid, "VmHWM")) - before };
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
  // The first write to a cold page cache is several times slower, so the flood has three tries.
  for (const scenario of [starts, request, latency, flood, flood, flood, chatter, orphans]) {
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
