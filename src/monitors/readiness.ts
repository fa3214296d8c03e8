import { Pattern } from "../output/pattern.ts";
import { isPortTaken } from "../process/ports.ts";
import type { Stream } from "../process/run.ts";
import { debug } from "../system/debug.ts";
import { messageOf } from "../system/errors.ts";
import { Alarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import { Listener } from "./listener.ts";
import { isGoodStatus, statusOfUrl } from "./ready-url.ts";
import type { Ready } from "./spec.ts";

const SHORTEST_PAUSE_MS = 25;
/** A server logs each request that it gets. */
const SHORTEST_PAUSE_AFTER_ANSWER_MS = 250;
const LONGEST_PAUSE_MS = 2 * SECOND;
/** Looking for ports delays the news by at most this share of the time that the command has taken. */
const PAUSE_SHARE = 1 / 20;
/** One look can fail because the machine is busy. This many in a row are worth telling of. */
const FAILURES_WORTH_TELLING = 3;

interface Server {
  /** Looks up the ports of its own processes, but for a debugger's. */
  ports(): Promise<number[]>;
  becameReady(): void;
  /** There is no way to tell at present. */
  failed(reason: string): void;
}

/** Watches one run of a command until it is ready. */
export class Readiness {
  state: "waiting" | "reached" | "given-up" = "waiting";
  /** The status with which its URL has last answered. */
  lastStatus: number | undefined;
  private listeners: Record<Stream, Listener> | undefined;
  private readonly nextLook: Alarm;
  private readonly beganAt: number;
  private readonly ending = new AbortController();
  private failuresInARow = 0;

  /** `wasFree`: no one listened on the port just before this run. */
  constructor(
    private readonly ready: Ready,
    private wasFree: boolean,
    private readonly server: Server,
    private readonly clock: Clock,
  ) {
    this.beganAt = clock.awake();
    this.nextLook = new Alarm(clock, () => void this.look());
    const { pattern, port, url } = ready;
    if (pattern !== undefined) this.listeners = { stdout: this.listenFor(pattern), stderr: this.listenFor(pattern) };
    if (port !== undefined || url !== undefined) void this.look();
  }

  write(stream: Stream, chunk: Buffer): void {
    if (this.state === "waiting") this.listeners?.[stream].write(chunk);
  }

  /** The run is over. */
  end(): void {
    for (const listener of Object.values(this.listeners ?? {})) listener.end();
    this.nextLook.clear();
    this.ending.abort();
    if (this.state === "waiting") this.state = "given-up";
  }

  private listenFor(pattern: string): Listener {
    const findings = { heard: () => this.reach(), patternFailed: (reason: string) => this.giveUp(reason) };
    return new Listener(new Pattern(pattern), findings, this.clock);
  }

  private async look(): Promise<void> {
    try {
      if (await this.isServing()) this.reach();
      this.failuresInARow = 0;
    } catch (error) {
      debug("a look for a server's ports has failed", error);
      this.failuresInARow++;
      if (this.state === "waiting" && this.failuresInARow === FAILURES_WORTH_TELLING) {
        this.server.failed(`Ports cannot be looked up: ${messageOf(error)}.`);
      }
    }
    if (this.state === "waiting") this.nextLook.setIn(this.pauseMs);
  }

  private get pauseMs(): number {
    if (this.failuresInARow > 0) return LONGEST_PAUSE_MS;
    const shortest = this.lastStatus === undefined ? SHORTEST_PAUSE_MS : SHORTEST_PAUSE_AFTER_ANSWER_MS;
    const pause = (this.clock.awake() - this.beganAt) * PAUSE_SHARE;
    return Math.min(Math.max(pause, shortest), LONGEST_PAUSE_MS);
  }

  /** A number counts whoever begins to listen on it, as Docker does for a container. */
  private async isServing(): Promise<boolean> {
    const { port, url } = this.ready;
    if (url !== undefined) {
      this.lastStatus = await statusOfUrl(url, this.ending.signal);
      return isGoodStatus(this.lastStatus);
    }
    if (typeof port !== "number") return (await this.server.ports()).length > 0;
    if (await isPortTaken(port)) return this.wasFree || (await this.server.ports()).includes(port);
    this.wasFree = true;
    return false;
  }

  private reach(): void {
    if (this.state !== "waiting") return;
    this.state = "reached";
    this.nextLook.clear();
    this.server.becameReady();
  }

  private giveUp(reason: string): void {
    if (this.state !== "waiting") return;
    this.state = "given-up";
    this.server.failed(reason);
  }
}
