// node test/bench/soak.js [MINUTES] [SEED]
// Real Pi with 100 monitors, 200 loops and random faults. Each numbered end, line and event must reach the model once,
// and no process or folder may be left.
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { moveCall } from "../support/bash-calls.js";
import { CLI, gate } from "../support/world.js";
import { descriptors, inWorld, megabytes } from "./measure.js";
import { fateOf, messagesIn } from "./soak-judge.js";
import { enginesOf, processesOf, signal } from "./soak-processes.js";

const [minutes = 20, firstSeed = 1] = process.argv.slice(2).map(Number);
const STANDING_MONITORS = 85;
const EVENT_LOOPS = 170;
const TIMED_LOOPS = 30;
/** The kills come early, so that the rest of a long run shows one engine's memory over time. */
const KILLING_MINUTES = 5;
/** An engine that dies more than five times in a minute is not replaced. */
const KILL_GAP_MS = 13_000;

let seed = firstSeed;
function random(below) {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed % below;
}

/** Resolves with what `look` still finds once it has had time to go. */
async function remaining(look, ms = 15_000) {
  const deadline = Date.now() + ms;
  while ((await look()).length > 0 && Date.now() < deadline) await sleep(250);
  return look();
}

await inWorld(async (world) => {
  const { model } = world;
  model.keepsRequests = false;
  world.settings({ compaction: { keepRecentTokens: 2000 }, retry: { enabled: false } });
  world.env.PI_MONITORS_MAX_LOG_BYTES = "200MB";
  const sessionFiles = ["first", "second"].map((name) => join(world.root, `${name}.jsonl`));
  const everyPi = [];
  const owed = [];
  const kills = [];
  const problems = [];
  const counts = {};
  let mostRunning = 0;
  let standing = 0;
  let pi = await start(sessionFiles[0]);

  async function start(sessionFile) {
    const started = await world.pi({ args: ["--session", sessionFile] });
    everyPi.push(started);
    return started;
  }

  const run = (command, ...options) => world.verb("run", ...options, command);
  const running = async () => (await world.list()).monitors.filter(({ status }) => status === "running");
  const heard = () => sessionFiles.flatMap(messagesIn).join("\n");
  const kept = (keep) => (keep ? ["--keep"] : []);

  function addStanding() {
    const n = standing++;
    const options = kept(n % 17 === 1);
    if (n % 30 === 0) return run(`while :; do seq 20000; sleep 0.2; done # ${n}`, "--match", "never");
    if (n % 20 === 5) return run(`while :; do printf '\\033[H'; seq 40; date; sleep 1; done # ${n}`, "--terminal");
    if (n % 10 === 0) return run(`while :; do date; sleep 20; done # ${n}`, "--watch");
    return run(`while :; do date; sleep 5; done # ${n}`, ...options);
  }

  async function topUp() {
    const { length } = await running();
    mostRunning = Math.max(mostRunning, length);
    await Promise.all(Array.from({ length: Math.min(8, Math.max(STANDING_MONITORS - length, 0)) }, addStanding));
  }

  /** A line's token is not in its command, and is followed by more lines than a wake shows of a log's end. */
  const STARTS = {
    end: ({ token, mark, keep }, seconds) => run(`sleep ${seconds}; : >${mark}`, "--on-done", token, ...kept(keep)),
    line: ({ number, mark, keep }, seconds) =>
      run(
        `sleep ${seconds}; printf '<%s ${number}>\\n' token; seq 50; : >${mark}; sleep 6`,
        "--match",
        "^<token",
        ...kept(keep),
      ),
    async terminal({ token, mark, keep }) {
      const id = await run(`read -p 'Go on? '; : >${mark}`, "--terminal", "--on-done", token, ...kept(keep));
      const attached = world.terminal([...CLI, "attach", id]);
      await attached.shows(/Go on\?/);
      attached.press("y\r");
      await remaining(() => (existsSync(join(world.cwd, mark)) ? [] : [mark]));
      await attached.close();
      return id;
    },
    async moved({ number, mark }) {
      await quietly();
      const command = `echo begun; ${gate(`moved-${number}`)}; seq 100000; printf '<%s ${number}>\\n' token; : >${mark}`;
      const { id } = await moveCall(pi, { command }).finally(() => pi.command("/monitors unmute"));
      world.write(`moved-${number}`);
      return id;
    },
    async adopted({ token, mark }, seconds) {
      const other = await start(sessionFiles[1]);
      const owner = ["--session", await other.sessionId()];
      const id = await run(`sleep ${seconds + 2}; : >${mark}`, ...owner, "--keep", "--on-done", token);
      await other.close();
      return id;
    },
    event: ({ token }) => world.verb("emit", `event-${random(EVENT_LOOPS)}`, token),
  };

  async function owe(kind, { keep = random(4) === 0, seconds = random(12) } = {}) {
    const number = owed.length;
    const item = { kind, number, keep, token: `<token ${number}>`, mark: `done-${number}`, askedAt: Date.now() };
    owed.push(item);
    item.wasRefused = true;
    item.id = await STARTS[kind](item, seconds);
    item.wasRefused = false;
    return item;
  }

  const work = () => owe(["end", "line", "event"][random(3)]);

  async function untilIdle(which) {
    while ((await which.request("get_state")).data.isStreaming) await sleep(20);
  }

  /** Until the next unmute, no wake can take a reply that was planned for a prompt. */
  async function quietly() {
    await pi.command("/monitors mute");
    await untilIdle(pi);
    model.plan.length = 0;
  }

  /** Notes go out with the next run, and a prompt also lifts the hold that an error or an abort has left. */
  async function converse(which) {
    await which.prompt();
    await sleep(500);
    await untilIdle(which);
  }

  /** Kills while commands are being started, any of which may then be refused. */
  async function amidWork(kill, facts = {}) {
    const working = Promise.allSettled([work(), work(), work()]);
    await sleep(random(700));
    kills.push({ at: Date.now(), ...facts });
    await kill();
    await working;
  }

  function killEngines() {
    for (const { pid } of enginesOf(world)) signal(pid, "SIGKILL");
  }

  async function killPi() {
    pi.child.kill("SIGKILL");
    await pi.exited;
  }

  async function resume() {
    await sleep(random(2000));
    pi = await start(sessionFiles[0]);
    await converse(pi);
  }

  /** Ends and lines that are surely waiting when `kill` strikes, and for which there is no excuse. */
  async function withPendingNews(kill) {
    await pi.command("/monitors mute");
    const items = await Promise.all(
      ["end", "line"].flatMap((kind) => [true, false].map((keep) => owe(kind, { keep, seconds: 0 }))),
    );
    await remaining(() => items.filter(({ mark }) => !existsSync(join(world.cwd, mark))));
    await sleep(1000);
    for (const item of items) item.isPinned = true;
    await kill();
    await sleep(1500);
    await pi.command("/monitors unmute");
    await remaining(async () => {
      await converse(pi);
      const text = heard();
      return items.filter(({ token }) => !text.includes(token));
    });
  }

  const KILLS = {
    engineKilled: () => withPendingNews(() => amidWork(killEngines)),
    async piKilled() {
      await amidWork(killPi, { endsPi: true });
      await resume();
    },
    tornJournal: () =>
      withPendingNews(async () => {
        const { session } = await world.list();
        const folders = readdirSync(world.tmp).map((name) => join(world.tmp, name));
        const isItsLock = (name) => name.startsWith(`lock.${session.enginePid}.`);
        const folder = folders.find((path) => /pi-monitors-/.test(path) && readdirSync(path).some(isItsLock));
        signal(session.enginePid, "SIGSTOP");
        const line = readFileSync(join(folder, "journal"), "utf8").trimEnd().split("\n").at(-1);
        appendFileSync(join(folder, "journal"), line.slice(0, 1 + random(line.length - 1)));
        kills.push({ at: Date.now() });
        signal(session.enginePid, "SIGKILL");
      }),
    async bothKilled() {
      await amidWork(() => Promise.all([killEngines(), killPi()]), { endsPi: true });
      await resume();
    },
    async twoAdopters() {
      const id = await run(`sleep 600 # adopted ${kills.length}`, "--keep");
      await amidWork(killPi, { endsPi: true });
      const [first, second] = await Promise.all(sessionFiles.map(start));
      pi = first;
      await sleep(2500);
      await Promise.all([converse(first), converse(second)]);
      const notes = heard().match(
        new RegExp(`^## Monitor #${id} \\(.*\\n(?:.+\\n){0,2}?.*is now this session's`, "gm"),
      );
      if (notes?.length !== 1) problems.push(`Monitor #${id} was adopted ${notes?.length ?? 0} times.`);
      await second.close();
      await world.verb("stop", id);
    },
    async reboot() {
      async function loseEverything() {
        while (processesOf(world).length > 0) {
          // Frozen first, so that none of them sees another one end.
          for (const name of ["SIGSTOP", "SIGKILL"]) for (const { pid } of processesOf(world)) signal(pid, name);
          await sleep(50);
        }
        for (const name of readdirSync(world.tmp)) rmSync(join(world.tmp, name), { recursive: true });
      }
      await amidWork(loseEverything, { endsPi: true, isReboot: true });
      await resume();
    },
  };

  const FAULTS = {
    async reload() {
      await quietly();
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
    movedCall: () => owe("moved", { keep: false }),
    attachedTerminal: () => owe("terminal"),
    adoption: () => owe("adopted", { keep: true }),
    providerError: () => model.plan.push({ fail: 401 }),
    slowModel: () => model.plan.push({ after: sleep(5000) }),
    flood: () => run("head -c 300000000 /dev/zero | tr '\\0' x"),
    async garbage() {
      const [monitor] = await running();
      if (!monitor) return;
      const socket = connect(join(dirname(monitor.logPath), "engine"));
      socket.on("error", () => socket.destroy()).end(Buffer.alloc(5e6, random(256)));
    },
    async stoppedViewer() {
      const viewer = world.terminal(CLI);
      await viewer.shows(/running/);
      viewer.child.kill("SIGSTOP");
      void sleep(15_000).then(() => viewer.child.kill("SIGKILL"));
    },
  };

  /** Outside a kill, the only refusal that is right is that of the limit. */
  async function attempt(name, step) {
    try {
      await step();
    } catch (error) {
      if (!/is the limit/.test(error.message)) problems.push(`${name}: ${error.message.slice(0, 2000)}`);
    }
  }

  function inject(name) {
    counts[name] = (counts[name] ?? 0) + 1;
    return attempt(name, FAULTS[name] ?? KILLS[name]);
  }

  /** With no Pi open, a process must be a listed monitor's, or an engine that runs one. */
  async function unlistedProcesses() {
    const leaders = (await running()).map(({ pid }) => pid);
    const unlisted = processesOf(world).filter(({ session }) => !leaders.includes(session));
    const engines = unlisted.filter(({ isEngine }) => isEngine);
    const parents = leaders.map((pid) => /\) \S (\d+)/.exec(readFileSync(`/proc/${pid}/stat`, "utf8"))[1]).map(Number);
    return unlisted.filter((each) => !(engines.includes(each) && parents.includes(each.pid)));
  }

  async function stopAndDismissAll() {
    for (const { id } of await running()) await world.verb("stop", id);
    const viewer = world.terminal(CLI, { columns: 160, rows: 40 });
    const selected = () => /▸.* #(\d+) /.exec(viewer.lines.join("\n"))?.[1];
    await viewer.until(selected);
    for (let id = selected(); id; id = selected()) {
      viewer.press("d");
      await viewer.shows(new RegExp(`again to dismiss monitor #${id} `));
      viewer.press("d");
      await viewer.until(
        () => selected() !== id,
        () => `#${id} to leave the screen:\n${viewer.screen.replaceAll(/[ ─]{2,}/g, " ")}`,
      );
    }
    await viewer.close();
  }

  function foldersLeft() {
    const inHome = readdirSync(join(world.home, ".pi/monitors"), { recursive: true });
    const inTemp = readdirSync(world.tmp).filter((name) => name.startsWith("pi-monitors-"));
    return [...inTemp, ...inHome.filter((name) => /(^|\/)(kept|open)\/[^/]+$/.test(name))];
  }

  const second = await start(sessionFiles[1]);
  for (const each of [second, pi]) await each.use("bash", { command: "true" });
  await second.close();
  for (let n = 0; n < EVENT_LOOPS; n++) await pi.command(`/loop event event-${n} look`);
  for (let n = 0; n < TIMED_LOOPS; n++) await pi.command(`/loop ${31 + 7 * n}s tick`);
  console.log(
    "| Minute | Pi, MB | Engine, MB | Pi, descriptors | Engine, descriptors |\n| --: | --: | --: | --: | --: |",
  );
  const began = Date.now();
  const usual = Object.keys(FAULTS);
  let killsToCome = [];
  let killedAt = began - KILL_GAP_MS / 2;
  for (let minute = 1; minute <= Math.ceil(minutes); minute++) {
    while (Date.now() - began < Math.min(minute, minutes) * 60_000) {
      await attempt("work", topUp);
      await attempt("work", work);
      await sleep(random(500));
      if (minute <= KILLING_MINUTES && Date.now() - killedAt > KILL_GAP_MS) {
        if (killsToCome.length === 0) killsToCome = Object.keys(KILLS);
        await inject(killsToCome.splice(random(killsToCome.length), 1)[0]);
        killedAt = Date.now();
      } else if (random(6) === 0) {
        await inject(usual[random(usual.length)]);
      }
    }
    const { enginePid } = (await world.list()).session;
    console.log(
      `| ${[minute, megabytes(pi.pid, "VmRSS"), megabytes(enginePid, "VmRSS"), descriptors(pi.pid), descriptors(enginePid)].map(Math.round).join(" | ")} |`,
    );
  }

  model.plan.length = 0;
  await pi.command("/monitors unmute");
  const judge = () => {
    const evidence = { world, text: heard(), kills };
    return Object.groupBy(owed, (item) => fateOf(item, evidence));
  };
  // An end can be waiting for the second session, which owned its monitor at that time.
  const both = [pi, await start(sessionFiles[1])];
  await remaining(async () => {
    await Promise.all(both.map(converse));
    return judge().LOST ?? [];
  }, 30_000);
  for (const each of both) await each.close();
  const fates = judge();
  const faulty = Object.entries(fates).filter(([fate]) => fate === fate.toUpperCase());
  const errors = everyPi.flatMap(({ events }) => events.filter(({ type }) => type === "extension_error"));
  const unlisted = await remaining(unlistedProcesses);
  await attempt("dismissing", stopAndDismissAll);
  const processes = await remaining(() => processesOf(world), 5000);
  const folders = await remaining(foldersLeft, 5000);
  const findings = { problems, errors, unlisted, processes, folders, ...Object.fromEntries(faulty) };
  const tally = Object.fromEntries(Object.entries(fates).map(([fate, items]) => [fate, items.length]));
  const pendingAtKills = owed.filter(({ isPinned }) => isPinned).length;
  console.dir(
    { faults: counts, mostRunning, expected: owed.length, pendingAtKills, ...tally, ...findings },
    { depth: 4, breakLength: 200 },
  );
  for (const { pid } of processes) signal(pid, "SIGKILL");
  if (Object.values(findings).some(({ length }) => length > 0)) {
    const path = `${world.root}-messages.txt`;
    world.write(path, `${JSON.stringify(kills)}\n${heard()}`);
    console.log(`The kills, and all that the model was told, are in ${path}.`);
    process.exitCode = 1;
  }
});
