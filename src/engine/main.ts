// The engine's process. It lives for as long as its Pi does, or a monitor runs, or a session has something to hear.
import { once } from "node:events";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { complaintAboutNode } from "../../loader/node.js";
import { Launcher } from "../process/command.ts";
import { reapGroups, restoreMarks } from "../process/groups.ts";
import type { Boot } from "../protocol/boot.ts";
import { HEARTBEAT_MS } from "../registry/presence.ts";
import { debug } from "../system/debug.ts";
import { removeFolder } from "../system/private-folder.ts";
import { Alarm } from "../time/alarm.ts";
import { sleepAwareClock } from "../time/clock.ts";
import { type Server, serve } from "./connection.ts";
import { Engine } from "./engine.ts";
import { LeaseFeeds } from "./lease-feeds.ts";
import { Premises } from "./premises.ts";
import { Viewers } from "./viewers.ts";

/** Time for a client to make its next call, and for the last answers to leave. */
const LINGER_MS = 250;

// A compiled Pi runs this on whatever Node it finds.
const complaint = complaintAboutNode(process.versions.node);
if (complaint) throw new Error(complaint);
process.on("uncaughtExceptionMonitor", (error) => debug("the engine crashed", error));
for (const stream of [process.stdout, process.stderr])
  stream.on("error", (error) => debug("its starter is gone", error));

const input = createInterface(process.stdin);
const inputEnded = once(input, "close");
const boot: Boot = JSON.parse((await once(input, "line"))[0]);
const premises = new Premises(boot.folder, answerDoor, restoreFolderIfNeeded);
const clock = sleepAwareClock();
const engine = new Engine(boot, { clock, presence: premises.presence, launcher: new Launcher(boot.folder) });
const server: Server = { engine, feeds: new LeaseFeeds(engine), viewers: new Viewers(engine), during };
const linger = new Alarm(clock, () => void leaveIfIdle());
const sockets = new Set<Socket>();
let worksUnderWay = 0;
let isLeaving = false;
let heartbeatUnderWay: Promise<void> | undefined;
const toldToEnd = new Promise((resolve) => {
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, resolve);
});

/** "stop ID" is the one request that an engine of any release takes from a client of any other. */
async function answerDoor(request: string): Promise<void> {
  const id = /^stop (\d+)$/.exec(request)?.[1];
  if (id === undefined) throw new Error("not a request");
  await during(() => engine.monitors.stop(engine.monitor(id), "user"));
  engine.save();
}

async function during<T>(work: () => Promise<T>): Promise<T> {
  worksUnderWay++;
  try {
    return await work();
  } finally {
    worksUnderWay--;
    linger.setIn(LINGER_MS);
  }
}

function accept(socket: Socket): void {
  sockets.add(socket);
  socket.once("close", () => sockets.delete(socket));
  serve(socket, server);
}

/** A Pi that quits removes the folder itself, and an idle engine must not bring it back. */
function restoreFolderIfNeeded(): void {
  if (!engine.isIdle) void tryHeartbeat();
}

/** Two at once would each take the other's claim on the lock for a rival's. */
function tryHeartbeat(): Promise<void> {
  heartbeatUnderWay ??= heartbeat()
    .catch((error) => debug("the folder could not be kept", error))
    .finally(() => {
      heartbeatUnderWay = undefined;
    });
  return heartbeatUnderWay;
}

async function heartbeat(): Promise<void> {
  if (isLeaving) return;
  if (!(await premises.hold())) {
    debug("another engine has taken this one's folder");
  } else if (!isLeaving) {
    restoreMarks(boot.folder);
    engine.restoreFiles();
    await premises.listen(accept);
  }
  engine.keeper.heartbeat();
}

/** A session that is still open starts another engine, which reads the journal and tells what has become of its monitors. */
async function leaveOnSignal(): Promise<void> {
  if (isLeaving) return;
  await engine.stopCommands();
  if (isLeaving) return;
  if (engine.isIdle) return leave();
  engine.restoreFiles();
  // The connections stay open to the last, because one that closes ends its lease and drops that session's wakes.
  process.exit();
}

async function leaveIfIdle(): Promise<void> {
  if (!isLeaving && worksUnderWay === 0 && engine.isIdle) await leave();
}

async function leave(): Promise<void> {
  isLeaving = true;
  premises.stopListening();
  for (const socket of sockets) socket.destroy();
  if (await engine.close()) removeFolder(boot.folder);
  premises.leave();
  process.exit();
}

if (await premises.hold()) {
  void during(() => inputEnded);
  await engine.recover(await reapGroups(boot.folder));
  await premises.listen(accept);
  engine.on("changed", () => linger.isSet || linger.setIn(LINGER_MS));
  setInterval(tryHeartbeat, HEARTBEAT_MS);
  void toldToEnd.then(leaveOnSignal);
  debug("the engine is ready in", boot.folder);
  process.stdout.write("ready\n");
} else {
  // Another engine was quicker, and whoever started this one finds that.
  premises.leave();
  process.stdout.write("ready\n", () => process.exit());
}
