import { once } from "node:events";
import { createReadStream } from "node:fs";
import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Exit } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { messageOf } from "../system/errors.ts";
import { connectReader } from "./channels.ts";
import { markGroup } from "./groups.ts";
import type { RelayMessage } from "./relay-messages.ts";
import { EXIT_REPORT_MS, type Output, type Run, type Stream } from "./run.ts";
import { exitFactsOf, type Termination, terminate } from "./terminate.ts";
import { isWaitingForTurn, stopSharingTurns } from "./turns.ts";

/** Pi's bash tool goes on reading after its shell has exited, until nothing has come for this long. */
const QUIET_MS = 100;
const EARLIER_CHUNK_BYTES = 512 * 1024;

interface RelayEvents {
  /** What the call printed before it moved has been passed on. */
  caughtUp(): void;
  /** Pi keeps the command after all. */
  cancelled(): void;
}

/** A command that is Pi's child. Pi passes its output and its exit on, and everything else is done from here. */
export class RelayedRun {
  private readonly readers: Socket[] = [];
  private readonly exited = Promise.withResolvers<Exit>();
  private control: Socket | undefined;
  private output: Output | undefined;
  private chunks = 0;
  private stopping: Promise<Termination> | undefined;
  private isOver = false;

  constructor(
    private readonly pid: number,
    private readonly folder: string,
  ) {}

  async connect(path: string): Promise<void> {
    try {
      for (const stream of ["stdout", "stderr"] as const) {
        // It stays paused until the earlier output has been read.
        const reader = connectReader(path, (chunk) => this.pass(stream, chunk)).pause();
        this.readers.push(reader);
        await connected(reader);
      }
      this.control = connect(path);
      await connected(this.control);
    } catch (error) {
      this.disconnect();
      throw error;
    }
  }

  disconnect(): void {
    for (const socket of [...this.readers, this.control]) socket?.destroy();
  }

  run(output: Output, events: RelayEvents): Run {
    this.output = output;
    const unmark = markGroup(this.folder, this.pid);
    const closed = Promise.all(this.readers.map((reader) => new Promise((done) => reader.once("close", done))));
    void this.listen(events);
    const ended = this.exited.promise.then(async (exit): Promise<Exit> => {
      stopSharingTurns(this.readers);
      await this.drain(closed);
      const swept = await this.stopping;
      if (swept) await Promise.race([closed, sleep(QUIET_MS)]);
      this.isOver = true;
      this.disconnect();
      unmark();
      return { ...exit, ...exitFactsOf(swept) };
    });
    return {
      pid: this.pid,
      isChildOfPi: true,
      ended,
      stop: () => this.stop(),
      isWaitingForTurn: () => isWaitingForTurn(this.readers),
    };
  }

  private stop(): void {
    if (this.stopping || this.isOver) return;
    this.stopping = terminate(this.pid);
    void this.stopping.then(() => setTimeout(() => this.exited.resolve({}), EXIT_REPORT_MS).unref());
  }

  private async listen({ caughtUp, cancelled }: RelayEvents): Promise<void> {
    try {
      for await (const line of createInterface(this.control as Socket)) {
        const message: RelayMessage = JSON.parse(line);
        if ("earlier" in message) {
          await this.passEarlier(message.earlier);
          caughtUp();
          for (const reader of this.readers) reader.resume();
        } else if ("exit" in message) {
          this.exited.resolve(message.exit);
        } else {
          this.isOver = true;
          this.exited.resolve({});
          cancelled();
        }
      }
    } catch (error) {
      debug("a moved call's relay has failed", error);
    }
    // Pi is gone, and no one else could tell of the exit.
    this.stop();
    void this.stopping?.then(() => this.exited.resolve({ failure: "its Pi is gone" }));
  }

  private async passEarlier(earlier: { base64: string } | { file: string }): Promise<void> {
    if ("base64" in earlier) return this.pass("stdout", Buffer.from(earlier.base64, "base64"));
    try {
      for await (const chunk of createReadStream(earlier.file, { highWaterMark: EARLIER_CHUNK_BYTES }))
        this.pass("stdout", chunk);
    } catch (error) {
      this.pass(
        "stderr",
        Buffer.from(`[pi-monitors: the output before the move cannot be read: ${messageOf(error)}]\n`),
      );
    }
  }

  private pass(stream: Stream, chunk: Buffer): void {
    this.chunks++;
    if (!this.isOver && chunk.length > 0) this.output?.(stream, chunk);
  }

  /** What it has left in the background may hold its output open for good. */
  private async drain(closed: Promise<unknown>): Promise<void> {
    for (let seen = -1; seen !== this.chunks && !this.stopping && !this.isOver; ) {
      seen = this.chunks;
      if (await Promise.race([closed, sleep(QUIET_MS).then(() => nextTurn())])) return;
    }
  }
}

async function connected(socket: Socket): Promise<void> {
  await once(socket, "connect");
  socket.on("error", (error) => debug("a moved call's connection", error));
}
