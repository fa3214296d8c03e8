import { Pattern } from "../output/pattern.ts";
import { isPortTaken } from "../process/ports.ts";
import type { Stream } from "../process/run.ts";
import { messageOf } from "../system/errors.ts";
import { Alarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import { Listener } from "./listener.ts";
import type { Ready } from "./spec.ts";

const SHORTEST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 2 * SECOND;
/** Looking for ports delays the news by at most this share of the time that the command has taken. */
const PAUSE_SHARE = 1 / 20;

interface Server {
  /** Looks up the ports of its own processes. */
  ports(): Promise<number[]>;
  becameReady(): void;
  /** There is no way to tell any more. */
  failed(reason: string): void;
}

/** Watches one run of a command until it is ready. */
export class Readiness {
  state: "waiting" | "reached" | "given-up" = "waiting";
  private listeners: Record<Stream, Listener> | undefined;
  private readonly nextLook: Alarm;
  private readonly beganAt: number;

  /** `wasFree`: no one listened on the port just before this run. */
  constructor(
    private readonly ready: Ready,
    private wasFree: boolean,
    private readonly server: Server,
    private readonly clock: Clock,
  ) {
    this.beganAt = clock.awake();
    this.nextLook = new Alarm(clock, () => void this.look());
    if (ready.pattern === undefined) void this.look();
    else this.listeners = { stdout: this.listenFor(ready.pattern), stderr: this.listenFor(ready.pattern) };
  }

  write(stream: Stream, chunk: Buffer): void {
    if (this.state === "waiting") this.listeners?.[stream].write(chunk);
  }

  /** The run is over. */
  end(): void {
    for (const listener of Object.values(this.listeners ?? {})) listener.end();
    this.nextLook.clear();
    if (this.state === "waiting") this.state = "given-up";
  }

  private listenFor(pattern: string): Listener {
    const findings = { heard: () => this.reach(), patternFailed: (reason: string) => this.fail(reason) };
    return new Listener(new Pattern(pattern), findings, this.clock);
  }

  private async look(): Promise<void> {
    try {
      if (await this.isListening()) this.reach();
    } catch (error) {
      this.fail(`Ports cannot be looked up: ${messageOf(error)}.`);
    }
    const pause = (this.clock.awake() - this.beganAt) * PAUSE_SHARE;
    if (this.state === "waiting") this.nextLook.setIn(Math.min(Math.max(pause, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS));
  }

  /** A number counts whoever begins to listen on it, as Docker does for a container. */
  private async isListening(): Promise<boolean> {
    const { port } = this.ready;
    if (typeof port !== "number") return (await this.server.ports()).length > 0;
    if (await isPortTaken(port)) return this.wasFree || (await this.server.ports()).includes(port);
    this.wasFree = true;
    return false;
  }

  private reach(): void {
    if (this.state !== "waiting") return;
    this.state = "reached";
    this.server.becameReady();
  }

  private fail(reason: string): void {
    if (this.state !== "waiting") return;
    this.state = "given-up";
    this.server.failed(reason);
  }
}
