import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { RELAY_CONNECTIONS, type RelayMessage } from "../process/relay-messages.ts";
import { debug } from "../system/debug.ts";

const MOST_UNSENT_BYTES = 1024 * 1024;
const MOST_UNSENT_AFTER_EXIT_BYTES = 16 * MOST_UNSENT_BYTES;

type Earlier = Extract<RelayMessage, { earlier: unknown }>["earlier"];

/**
 * Passes the output and the exit of one of Pi's children on to an engine. A descriptor cannot be sent to a process
 * that runs already, so a `cat` carries each stream, and no output passes through Pi. It outlasts a reload.
 */
export class Relay {
  readonly path: string;
  private readonly server: Server;
  private readonly sockets: Socket[] = [];
  private readonly connected = Promise.withResolvers<void>();

  constructor(folder: string) {
    this.path = join(folder, `r${crypto.randomUUID().slice(0, 5)}`);
    this.server = createServer({ pauseOnConnect: true }, (socket) => {
      socket.on("error", (error) => debug("a relay's connection", error)).unref();
      if (this.sockets.push(socket) === RELAY_CONNECTIONS) this.connected.resolve();
    });
  }

  /** Listens for as long as `invite`, which has the engine connect, takes. */
  async connect<Answer>(invite: () => Promise<Answer>): Promise<Answer> {
    try {
      await once(this.server.listen(this.path), "listening");
      const answer = await invite();
      await this.connected.promise;
      return answer;
    } finally {
      this.server.close();
    }
  }

  /** The child stays Pi's alone. */
  cancel(): void {
    this.send({ isCancelled: true });
    for (const socket of this.sockets) socket.destroySoon();
  }

  /** From this moment the child's output goes to the engine, which reads it once it has what came `earlier`. */
  divert(child: ChildProcess, earlier: Promise<Earlier>): void {
    const [stdout, stderr, control] = this.sockets as [Socket, Socket, Socket];
    const stoppers = [carry(child, child.stdout, stdout), carry(child, child.stderr, stderr)];
    // Like any other monitor, the command must not keep a program that embeds Pi from exiting.
    child.unref();
    control.resume().once("close", () => {
      for (const stop of stoppers) stop();
    });
    const exited = hasExited(child) ? undefined : new Promise((resolve) => child.once("exit", resolve));
    void earlier.then(async (output) => {
      this.send({ earlier: output });
      await exited;
      this.send({ exit: { code: child.exitCode ?? undefined, signal: child.signalCode ?? undefined } });
    });
  }

  private send(message: RelayMessage): void {
    const control = this.sockets[RELAY_CONNECTIONS - 1];
    if (control?.writable) control.write(`${JSON.stringify(message)}\n`);
  }
}

/** Returns how to stop carrying. */
function carry(child: ChildProcess, from: Readable | null, to: Socket): () => void {
  if (!from?.readable) {
    to.destroy();
    return () => {};
  }
  // Bun cannot give one child's pipe to another.
  if (process.versions.bun) return carryInPi(child, from, to);
  // In a group of its own, where the keys of Pi's terminal do not reach it.
  const cat = spawn("cat", [], { stdio: [from, to, "ignore"], detached: true, cwd: "/" });
  cat.on("error", (error) => debug("cat cannot relay, so Pi does", error)).unref();
  if (cat.pid === undefined) return carryInPi(child, from, to);
  from.destroy();
  to.destroy();
  return () => cat.kill();
}

/** After the exit, Pi closes a pipe that has been silent for 100 ms. So what is left in it then must not be held up. */
function carryInPi(child: ChildProcess, from: Readable, to: Socket): () => void {
  from.on("data", (chunk) => {
    to.write(chunk);
    if (to.writableLength > (hasExited(child) ? MOST_UNSENT_AFTER_EXIT_BYTES : MOST_UNSENT_BYTES)) from.pause();
  });
  from.once("close", () => to.end());
  to.on("drain", () => from.resume());
  child.once("exit", () => from.resume());
  return () => from.destroy();
}

function hasExited(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}
