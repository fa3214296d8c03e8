import type { ChildProcess } from "node:child_process";
import type { BashOperations } from "@earendil-works/pi-coding-agent";
import type { Client } from "../../src/client/client.ts";
import { Relay } from "../../src/client/relay.ts";
import type { MonitorView } from "../../src/state/views.ts";
import type { Clock } from "../../src/time/clock.ts";
import { findChild } from "./children.ts";

/** Past 50 KB, Pi writes a call's whole output to a file. */
const HELD_BYTES = 64 * 1024;
/** So much of the end of a call's output is searched for the port that it has printed. */
const TAIL_BYTES = 256 * 1024;
const START_IS_LOST = "[pi-monitors: Pi has no file of the output before the move, so only its end follows]";

type Exec = BashOperations["exec"];

interface BashRequest {
  command: string;
  timeout?: number;
  /** Present for a command that the user has typed. */
  typedWith?: "!" | "!!";
}

/** A call of the bash tool, or a `!` command. Pi's own code runs it, and this only watches until it is told to move. */
export class BashCall {
  readonly startedAt = Date.now();
  /** In awake time. */
  lastOutputAt: number;
  /** Present once it has moved. */
  monitor: MonitorView | undefined;
  private running: { child?: ChildProcess; cwd: string; signal: AbortSignal | undefined } | undefined;
  private readonly held: Buffer[] = [];
  /** The latest output, with one character for each byte. */
  private tail = "";
  private printedBytes = 0;
  private readonly moved = Promise.withResolvers<{ exitCode: number | null }>();
  private readonly earlier = Promise.withResolvers<{ base64: string } | { file: string }>();

  constructor(
    private readonly request: BashRequest,
    private readonly clock: Clock,
  ) {
    this.lastOutputAt = clock.awake();
  }

  get isRunning(): boolean {
    return this.running !== undefined && !this.running.signal?.aborted && !this.monitor;
  }

  get pid(): number | undefined {
    return this.running?.child?.pid;
  }

  /** Whoever has set a timeout, or has typed the command, means to wait for it. */
  get movesOnlyOnRequest(): boolean {
    return this.request.timeout !== undefined || this.request.typedWith !== undefined;
  }

  get hasPrinted(): boolean {
    return this.printedBytes > 0;
  }

  /** The start and the end of the output, which may overlap. */
  get outputExcerpt(): string {
    return `${Buffer.concat(this.held)}\n${Buffer.from(this.tail, "latin1")}`;
  }

  /** Operations that run the command as `local` does, but resolve early if the call moves. */
  operations(local: BashOperations): BashOperations {
    return { exec: (...args) => this.run(local.exec, ...args) };
  }

  private async run(exec: Exec, ...[command, cwd, options]: Parameters<Exec>): ReturnType<Exec> {
    const running: typeof this.running = { cwd, signal: options.signal };
    const onData = (data: Buffer): void => {
      if (this.monitor) return;
      this.lastOutputAt = this.clock.awake();
      if (this.printedBytes < HELD_BYTES) this.held.push(data);
      this.printedBytes += data.length;
      this.tail += data.toString("latin1");
      // Cutting copies the text, so it is not done for every chunk.
      if (this.tail.length > 2 * TAIL_BYTES) this.tail = this.tail.slice(-TAIL_BYTES);
      options.onData(data);
    };
    const stopLooking = findChild(onData, (child) => {
      running.child = child;
    });
    this.running = running;
    try {
      return await Promise.race([exec(command, cwd, { ...options, onData }), this.moved.promise]);
    } finally {
      this.running = undefined;
      stopLooking();
    }
  }

  /** Hands the command to the engine, unless it ends first. If this throws, the call goes on as it was. */
  async move({ call }: Client, folder: string): Promise<void> {
    if (!this.running || !this.isRunning) return;
    const { child, cwd } = this.running;
    if (child?.pid === undefined) throw new Error("This build of Pi does not show the command's process.");
    const { pid } = child;
    const relay = new Relay(folder);
    const { command, typedWith } = this.request;
    try {
      const monitor = await relay.connect(() =>
        call.takeOverCall({ command, cwd, pid, startedAt: this.startedAt, relayPath: relay.path, typedWith }),
      );
      if (!this.isRunning) return relay.cancel();
      relay.divert(child, this.earlier.promise);
      this.monitor = monitor;
    } catch (error) {
      relay.cancel();
      throw error;
    }
    disarm(child, pid);
    // Pi records a `!` command's exit code, so that gets none. Pi's tool fails without one, and its result is replaced.
    this.moved.resolve({ exitCode: typedWith ? null : 0 });
  }

  /** Pi has made a result of what the call printed before it moved, and has put all of it in `file` if it was much. */
  passOnEarlier(file: string | undefined): void {
    if (this.printedBytes <= HELD_BYTES) {
      this.earlier.resolve({ base64: Buffer.concat(this.held).toString("base64") });
    } else if (file) {
      this.earlier.resolve({ file });
    } else {
      const end = Buffer.from(`${START_IS_LOST}\n${this.tail.slice(-HELD_BYTES)}`, "latin1");
      this.earlier.resolve({ base64: end.toString("base64") });
    }
  }
}

/** At its timeout, and at an abort, Pi kills the child only if that has a number. It needs it back to forget the child. */
function disarm(child: ChildProcess, pid: number): void {
  Object.assign(child, { pid: undefined });
  child.prependOnceListener("close", () => Object.assign(child, { pid }));
}
