// All that can happen. Each step takes a number, which chooses among its ways of happening.
import { Pi, SHELL } from "./pi.js";

const MOST_PIS = 3;
const MOST_RUNNING = 4;
/** What an engine has not written by then is lost with it: lines to its journal, and events to the loops file. */
const JOURNAL_DELAY_MS = 100;
const LOOPS_FILE_DELAY_MS = 500;
const LOOP_KINDS = [
  { kind: "events", triggerType: "event", recurring: true },
  { kind: "ticks", trigger: "5m" },
  { kind: "goal", trigger: "idle" },
];

const pick = (items, number) => items[number % items.length];
/** A loop whose deletion was lost with an engine lives on, and must not hear the events of the next. */
const eventOf = ({ name }) => `deploy:${name}`;
const openPis = (world) => world.pis.filter(({ isChanging }) => !isChanging);
const commandOf = (world, { name, folder }) => world.engineAt(folder)?.commands.get(name);
const running = (world) => world.monitors.filter((monitor) => commandOf(world, monitor));

/** Makes a step of something that happens in one open Pi. */
const inPi = (action) => (world, number) => {
  const pi = pick(openPis(world), number);
  return pi && action(pi, Math.floor(number / 6), world);
};

/** Makes a step of something that is done with one of an open session's loops. */
const withLoop = (kinds, action) =>
  inPi((pi, number, world) => {
    const isFit = ({ session, id, kind, isDeleted }) =>
      session === pi.session && id && !isDeleted && kinds.includes(kind);
    const loop = pick(world.loops.filter(isFit), number);
    if (loop && pi.host.own) world.inBackground(action(loop, pi.host.own, world, number));
  });

function start(pi, world, { keep = false, urgent = false }) {
  if (!pi.host.own) return undefined;
  const name = world.newName("m");
  const monitor = { name, keep, pi, folder: pi.folder, starters: new Set([pi.session]) };
  world.monitors.push(monitor);
  const request = { command: name, watch: true, onDone: `<${name}:end>`, keep, urgent };
  const starting = pi.host.own.startMonitor(request, SHELL).then((started) => {
    monitor.id = started.monitor.id;
  });
  world.inBackground(starting);
  return monitor;
}

function print(world, monitor) {
  if (!monitor) return;
  const token = world.judge.expect(monitor.name, world.newName("line"), { isExcused: monitor.isGivenUp });
  commandOf(world, monitor).print(token.text);
}

const emit = withLoop(["events"], async (loop, call, world) => {
  const token = world.judge.expect(loop.name, world.newName("event"), { isExcused: true });
  const { folder } = world.pis.find(({ session }) => session === loop.session);
  await call.emit(eventOf(loop), token.text);
  if (token.fate !== "excused" || loop.isDeleted) return;
  token.fate = "owed";
  token.folder = folder;
  token.at = world.clock.awake();
  // The engine that answered may have died since.
  if (!world.engineAt(folder)) token.unsavedIn = folder;
});

/** Has a wake come due, and takes it this many moves along its way. */
async function handOverUpTo(world, pi, moves) {
  const number = openPis(world).indexOf(pi);
  emit(world, number);
  await world.drain();
  print(world, running(world)[0]);
  await pass(world, 2000);
  for (let move = 0; move < moves; move++) {
    if (world.queues.length > 0) world.queues[0].shift()();
    else if (pi.agent.phase === "starting") await newsWhileStarting(world, pi, number);
    else pi.agent.step(0);
    await world.settle();
  }
}

/** Pi is slow to record a wake, so that its sources have more to tell by then. */
async function newsWhileStarting(world, pi, number) {
  emit(world, number);
  print(world, running(world)[0]);
  await world.drain();
  await pass(world, 1000);
  await world.drain();
  pi.agent.step(0);
}

function expectEnd(world, monitor) {
  const isAttended = world.pis.length > 0 || world.wires.some(({ isOpenAtEngine }) => isOpenAtEngine);
  world.judge.expect(monitor.name, "end", {
    isExcused: monitor.isGivenUp,
    onlyFor: isAttended ? undefined : monitor.starters,
  });
}

function end(world, monitor) {
  if (!monitor || !commandOf(world, monitor)) return;
  expectEnd(world, monitor);
  commandOf(world, monitor).exit({ code: 0 });
}

function giveUp(world, monitor) {
  monitor.isGivenUp = true;
  world.judge.stopping(monitor.name);
}

/** A session closes. Unless they are taken along, the monitors that are not kept may end with it. */
function leave(world, pi, takesAlong = false) {
  world.judge.forgetUnanswered(pi.session);
  world.judge.refill(pi.session);
  if (!world.engineAt(pi.folder) || !pi.host.own) excuseUnsavedEvents(world, pi);
  for (const monitor of world.monitors) {
    if (monitor.pi === pi && !monitor.keep && !takesAlong) giveUp(world, monitor);
  }
}

/** Only the loops file outlasts both a Pi and its engine. */
function excuseUnsavedEvents(world, { folder }) {
  world.judge.excuse((token) => token.unsavedIn === folder);
}

function killEngine(world, process, number) {
  const { judge, clock } = world;
  const monitors = world.monitors.filter(({ folder }) => folder === process.folder);
  for (const monitor of monitors.filter(({ name }) => process.commands.has(name))) {
    // No one is promised a monitor whose start was never answered.
    if (!monitor.id) giveUp(world, monitor);
    expectEnd(world, monitor);
  }
  const isLine = ({ source, text }) => monitors.some(({ name }) => name === source) && !text.endsWith(":end>");
  judge.excuse((token) => isLine(token) && clock.awake() - token.at <= JOURNAL_DELAY_MS);
  for (const token of judge.owed) {
    if (token.folder === process.folder && clock.awake() - token.at <= LOOPS_FILE_DELAY_MS)
      token.unsavedIn = token.folder;
  }
  const pi = world.allPis.find(({ folder }) => folder === process.folder);
  if (!pi.isAlive || pi.isChanging) excuseUnsavedEvents(world, pi);
  if (number % 2) process.tearJournal();
  process.die(number % 3);
}

function killPi(world, pi) {
  leave(world, pi);
  pi.die();
}

function killBoth(world, pi, number) {
  const process = world.engineAt(pi.folder);
  killPi(world, pi);
  if (process) killEngine(world, process, number);
}

function switchSession(how) {
  return inPi((pi, number, world) => {
    const session = pick(world.closedSessions, number);
    if (!session || !pi.canChange) return;
    leave(world, pi, how === "take-along");
    for (const monitor of how === "take-along" ? world.monitors : []) monitor.starters.add(session);
    world.inBackground(pi.switchTo(session, how));
  });
}

/** The engines hear of a Pi's end long before anyone can open its session again. */
async function forgetTheDead(world) {
  await world.drain(() => world.wires.find((wire) => !wire.isOpenAtPi && wire.toEngine.length > 0)?.toEngine);
}

export async function open(world, number) {
  const session = pick(world.closedSessions, number);
  if (!session || world.pis.length >= MOST_PIS) return;
  await forgetTheDead(world);
  world.allPis.push(new Pi(world, session));
}

export async function pass(world, ms) {
  world.clock.advance(ms);
  await world.settle();
  for (const process of world.engines) await process.leaveIfIdle();
  for (const pi of openPis(world)) pi.host.adopt();
}

/** Each step, after how likely it is. */
export const STEPS = {
  wire: [40, (world, number) => pick(world.queues, number)?.shift()()],
  drain: [40, (world) => world.drain()],
  tick: [30, (world, number) => pass(world, pick([0, 5, 30, 30, 1000, 40_000, 400_000], number))],
  pi: [40, inPi((pi, number) => pi.agent.step(number))],
  prompt: [5, inPi((pi) => pi.agent.prompt())],
  hooksDone: [10, inPi((pi, number) => pi.agent.hooksDone(number))],
  abort: [4, inPi((pi) => pi.agent.endRun("aborted"))],
  error: [6, inPi((pi) => pi.agent.endRun("error"))],
  // Another extension takes its time over `agent_settled`.
  slowSettle: [8, inPi((pi) => pi.agent.endRun("completed", "settling"))],
  misfire: [4, inPi((pi) => pi.agent.misfire())],
  compact: [3, inPi((pi) => pi.agent.compact())],
  mute: [3, inPi((pi, number, world) => world.inBackground(pi.host.inboxes.mute(number % 2 === 0)))],

  start: [
    14,
    inPi((pi, number, world) => {
      if (running(world).length < MOST_RUNNING) start(pi, world, { keep: number % 2 === 1, urgent: number % 3 === 0 });
    }),
  ],
  line: [30, (world, number) => print(world, pick(running(world), number))],
  end: [8, (world, number) => end(world, pick(running(world), number))],
  stop: [
    6,
    inPi(({ host, session }, number, world) => {
      const tie = pick(
        [...host.ties.values()].filter(({ client }) => client),
        number,
      );
      const id = pick(tie?.status.open ?? [], number)?.id;
      const monitor = id && world.monitors.find((each) => each.id === id);
      if (!monitor) return;
      giveUp(world, monitor);
      const stopping = tie.client.call.stopMonitor(id).then((view) => {
        if (view?.owner?.sessionId === session.id) world.judge.stopped(monitor.name);
      });
      world.inBackground(stopping);
    }),
  ],
  // In each of many wakes, the agent starts a command that ends at once.
  rearm: [
    0.2,
    inPi(async (pi, _, world) => {
      for (let round = 0; round < 100; round++) {
        pi.agent.courier.messageEnded(0);
        const isInWake = pi.agent.courier.run === "wake";
        const monitor = (isInWake || round === 0) && start(pi, world, {});
        if (monitor && isInWake) world.judge.selfMade.add(monitor.name);
        await world.drain();
        end(world, monitor);
        await world.settle();
        pi.agent.step(0);
        await world.drain();
      }
    }),
  ],

  loop: [
    6,
    inPi(({ host, session }, number, world) => {
      const { kind, ...request } = pick(LOOP_KINDS, number);
      const hasOne = world.loops.some((loop) => loop.session === session && loop.kind === kind && !loop.isDeleted);
      if (hasOne || !host.own) return;
      const loop = { name: world.newName(kind), kind, session };
      world.loops.push(loop);
      const creating = host.own
        .createLoop({ trigger: eventOf(loop), ...request, prompt: loop.name })
        .then((created) => {
          loop.id = created.loop.id;
        });
      world.inBackground(creating);
    }),
  ],
  event: [14, emit],
  goOn: [6, withLoop(["goal"], (loop, call) => call.updateLoop(loop.id, { status: "continue", nextInterval: "1m" }))],
  deleteLoop: [
    2,
    withLoop(["events", "ticks", "goal"], async (loop, call, { judge }) => {
      loop.isDeleted = true;
      judge.stopping(loop.name);
      await call.manageLoop(loop.id, "delete", "agent");
      judge.stopped(loop.name);
    }),
  ],

  reload: [3, inPi((pi, _, world) => pi.canChange && world.inBackground(pi.reload()))],
  takeAlong: [3, switchSession("take-along")],
  switch: [2, switchSession("switch")],
  quit: [
    2,
    inPi((pi, _, world) => {
      leave(world, pi);
      // Pi aborts its run before it quits.
      if (pi.agent.isInHandler) pi.die();
      else world.inBackground(pi.quit());
    }),
  ],
  open: [10, open],
  openTwo: [
    1,
    async (world, number) => {
      await open(world, number);
      await open(world, number);
    },
  ],
  endWithNoPi: [
    1,
    async (world, number) => {
      for (const pi of world.pis) killPi(world, pi);
      await world.drain();
      end(
        world,
        running(world).find(({ keep }) => keep),
      );
      await world.settle();
      await open(world, number);
    },
  ],
  killEngine: [
    4,
    (world, number) => world.engines[0] && killEngine(world, pick(world.engines, number), Math.floor(number / 6)),
  ],
  killPi: [2, (world, number) => world.pis[0] && killPi(world, pick(world.pis, number))],
  killBoth: [2, (world, number) => world.pis[0] && killBoth(world, pick(world.pis, number), Math.floor(number / 6))],
  // Left to chance, few deaths would come between a take and its receipt.
  dieInHandOver: [
    8,
    inPi(async (pi, number, world) => {
      await handOverUpTo(world, pi, number % 10);
      const process = pick(world.engines, number);
      const way = Math.floor(number / 10);
      if (way === 0) killPi(world, pi);
      else if (way < 3) killBoth(world, pi, number);
      else if (process) killEngine(world, process, number + way);
    }),
  ],
};

/** Gives the first session a monitor of each kind and a loop, so that a short schedule has something to work with. */
export async function begin(world) {
  await open(world, 0);
  await world.settle();
  await world.drain();
  start(world.pis[0], world, { urgent: true });
  start(world.pis[0], world, { keep: true });
  const [, createLoop] = STEPS.loop;
  createLoop(world, 0);
  await world.drain();
}
