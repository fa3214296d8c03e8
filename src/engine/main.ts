// The engine's process: one for each Pi session that needs one.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer, type Server as Listener } from "node:net";
import { createInterface } from "node:readline";
import { complaintAboutNode } from "../../loader/node.js";
import { debug } from "../debug.ts";
import { markGroup } from "../process/groups.ts";
import { restoreFolder, touchFolder } from "../sessions/folder.ts";
import { removeSession } from "../sessions/registry.ts";
import { sleepAwareClock } from "../time/clock.ts";
import { engineSocket } from "./client.ts";
import { type Server, serve } from "./connection.ts";
import { Engine } from "./engine.ts";
import { HostFeed } from "./host-feed.ts";
import type { Boot } from "./protocol.ts";
import { ViewerFeed } from "./viewer-feed.ts";

/** Time for the last answers to leave. */
const FAREWELL_MS = 20;
const FOLDER_CHECK_MS = 15_000;

// A compiled Pi runs this on whatever Node it finds.
const complaint = complaintAboutNode(process.versions.node);
if (complaint) throw new Error(complaint);

const input = createInterface(process.stdin);
const inputEnded = once(input, "close");
const boot: Boot = JSON.parse((await once(input, "line"))[0]);
const engine = new Engine(boot, sleepAwareClock());
let listener: Listener | undefined;
let closing: Promise<void> | undefined;

function shutdown(): Promise<void> {
  closing ??= (async () => {
    listener?.close();
    await engine.close();
    removeSession(boot.record);
    setTimeout(() => process.exit(), FAREWELL_MS);
  })();
  return closing;
}

const server: Server = { engine, host: new HostFeed(engine, shutdown), viewers: new ViewerFeed(engine), shutdown };

// The system closes Pi's end of this pipe however Pi dies. A signal, like a crash, is left for Pi to clean up after.
void inputEnded.then(shutdown);
process.on("uncaughtExceptionMonitor", (error) => debug("the engine crashed", error));
for (const stream of [process.stdout, process.stderr]) stream.on("error", (error) => debug("Pi is gone", error));

/** Also after a cleaner of temporary files has removed the socket. */
async function listen(): Promise<void> {
  const { folder } = boot.record;
  if (closing) return;
  restoreFolder(folder);
  if (existsSync(engineSocket(folder))) return touchFolder(folder);
  listener?.close();
  listener = createServer((socket) => serve(socket, server));
  await once(listener.listen(engineSocket(folder)), "listening");
  listener.on("error", (error) => debug("a client could not connect", error));
}

// Whoever clears up after a dead Pi, or replaces this engine when it is stuck, must be able to end it.
markGroup(boot.record.folder, process.pid);
await engine.start();
await listen();
setInterval(() => listen().catch((error) => debug("the folder could not be kept", error)), FOLDER_CHECK_MS);
debug("the engine is ready for session", boot.record.id);
process.stdout.write("ready\n");
