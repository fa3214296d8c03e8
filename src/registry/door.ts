// A door is a socket that takes one line and answers with one text. Every release can talk to every other's.
import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { debug } from "../system/debug.ts";
import { messageOf } from "../system/errors.ts";

const ANSWER_MS = 15_000;

type Handler = (request: string) => Promise<unknown>;

/** It keeps no process alive. */
export async function openDoor(path: string, handle: Handler): Promise<Server> {
  const server = createServer();
  answerAt(server, handle);
  rmSync(path, { force: true });
  await once(server.unref().listen(path), "listening");
  return server.on("error", (error) => debug("door", error));
}

/** From now on the door answers with nothing once `handle` has succeeded, or else with why it has not. */
export function answerAt(door: Server, handle: Handler): void {
  door.removeAllListeners("connection").on("connection", (socket: Socket) => {
    socket.unref().on("error", (error) => debug("door", error));
    socket.once("data", async (data) => {
      const answer = await handle(String(data).trim()).then(() => "", messageOf);
      socket.end(answer, () => socket.destroy());
    });
  });
}

/** Throws the refusal, or `ifSilent` when no answer comes. */
export async function knock(path: string, request: string, ifSilent: string): Promise<void> {
  const socket = connect(path);
  socket.setTimeout(ANSWER_MS, () => socket.destroy(new Error(ifSilent)));
  socket.write(`${request}\n`);
  const refusal = Buffer.concat(await socket.toArray()).toString();
  if (refusal) throw new Error(refusal);
}
