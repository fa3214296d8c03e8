import type { ChildProcess } from "node:child_process";
import type { BashOperations } from "@earendil-works/pi-coding-agent";
import type { Client } from "../../src/client/client.ts";
import { Relay } from "../../src/client/relay.ts";
import type { MonitorView } from "../../src/state/views.ts";
import type { Clock } from "../../src/time/clock.ts";
import { findChild } from "./children.ts";

/** Past 50 KB, Pi writes a call's whole output to a file. */
const HELD_BYTES = 64 * 1024;
const START_IS_LOST = "[pi-monitors: Pi has no file of the output before the move, so only its end follows]";

type Exec = BashOperations["exec"];

/** One call of the bash tool. Pi's own code runs its command, and this only watches until the call is told to move. */
export class BashCall {
  readonly startedAt = Date.now();
  /** In awake time. */
  lastOutputAt: number;
  /** Present once it has moved. */
  monitor: MonitorView | undefined;
  private running: { child?: ChildProcess; cwd: string; signal: AbortSignal | undefined } | undefined;
  private readonly held: Buffer[] = [];
  private printedBytes = 0;
  private readonly moved = Promise.withResolvers<{ exitCode: number }>();
  private readonly earlier = Promise.withResolvers<{ base64: string } | { file: string }>();

  constructor(
    private readonly command: string,
    readonly hasTimeout: boolean,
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

  /** Runs the command with `exec`, but resolves early if the call moves. */
  async run(exec: Exec, ...[command, cwd, options]: Parameters<Exec>): ReturnType<Exec> {
    const running: typeof this.running = { cwd, signal: options.signal };
    const onData = (data: Buffer): void => {
      if (this.monitor) return;
      this.lastOutputAt = this.clock.awake();
      if (this.printedBytes < HELD_BYTES) this.held.push(data);
      this.printedBytes += data.length;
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
    const { command, startedAt } = this;
    try {
      const monitor = await relay.connect(() =>
        call.takeOverCall({ command, cwd, pid, startedAt, relayPath: relay.path }),
      );
      if (!this.isRunning) return relay.cancel();
      relay.divert(child, this.earlier.promise);
      this.monitor = monitor;
    } catch (error) {
      relay.cancel();
      throw error;
    }
    disarm(child, pid);
    this.moved.resolve({ exitCode: 0 });
  }

  /** Pi has made a result of what the call printed before it moved, and has put all of it in `file` if it was much. */
  passOnEarlier(file: string | undefined, shown: string): void {
    if (file) {
      this.earlier.resolve({ file });
      return;
    }
    const output =
      this.printedBytes <= HELD_BYTES ? Buffer.concat(this.held) : Buffer.from(`${START_IS_LOST}\n${shown}\n`);
    this.earlier.resolve({ base64: output.toString("base64") });
  }
}

/** At its timeout, and at an abort, Pi kills the child only if that has a number. It needs it back to forget the child. */
function disarm(child: ChildProcess, pid: number): void {
  Object.assign(child, { pid: undefined });
  child.prependOnceListener("close", () => Object.assign(child, { pid }));
}
