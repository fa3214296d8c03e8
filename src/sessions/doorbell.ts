// Until a session has an engine, this socket is all that there is of it: ringing starts one.
import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer, type Server } from "node:net";
import { join } from "node:path";
import { debug } from "../debug.ts";
import { messageOf } from "../errors.ts";

const RING = "ring\n";
const ANSWER_MS = 15_000;

export function doorbellSocket(folder: string): string {
  return join(folder, "bell");
}

/** Answers with nothing once the engine runs, or with why it does not. It keeps no process alive. */
export async function answerDoorbell(folder: string, startEngine: () => Promise<unknown>): Promise<Server> {
  const server = createServer((socket) => {
    socket.unref().on("error", (error) => debug("doorbell", error));
    socket.once("data", async (data) => {
      const answer = String(data) === RING ? await startEngine().then(() => "", messageOf) : "not a ring";
      socket.end(answer, () => socket.destroy());
    });
  });
  rmSync(doorbellSocket(folder), { force: true });
  await once(server.unref().listen(doorbellSocket(folder)), "listening");
  return server.on("error", (error) => debug("doorbell", error));
}

export async function ringDoorbell(folder: string): Promise<void> {
  const socket = connect(doorbellSocket(folder));
  socket.setTimeout(ANSWER_MS, () =>
    socket.destroy(new Error("Pi does not answer. If it is suspended, bring it back with fg.")),
  );
  socket.write(RING);
  const refusal = Buffer.concat(await socket.toArray()).toString();
  if (refusal) throw new Error(refusal);
}
