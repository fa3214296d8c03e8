// The engine's process: one for each Pi session that needs one.
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { debug } from "../debug.ts";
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

const input = createInterface(process.stdin);
const inputEnded = once(input, "close");
const boot: Boot = JSON.parse((await once(input, "line"))[0]);
const engine = new Engine(boot, sleepAwareClock());
const listener = createServer((socket) => serve(socket, server));
let closing: Promise<void> | undefined;

function shutdown(): Promise<void> {
  closing ??= (async () => {
    listener.close();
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

await engine.start();
if (!closing) {
  rmSync(engineSocket(boot.record.folder), { force: true });
  await once(listener.listen(engineSocket(boot.record.folder)), "listening");
  listener.on("error", (error) => debug("a client could not connect", error));
  debug("the engine is ready for session", boot.record.id);
  process.stdout.write("ready\n");
}
