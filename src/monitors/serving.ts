import type { Cause } from "../output/cause.ts";
import { headOfRun, tailOfRun } from "../output/tail.ts";
import { withoutDebuggerPorts } from "../process/debugger-ports.ts";
import { portsOf } from "../process/ports.ts";
import type { Stream } from "../process/run.ts";
import { announcedDebuggerPorts, serverPortsOf } from "../process/server-ports.ts";
import type { LogView, MonitorView } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import { errorsSince } from "./failure.ts";
import type { Notice } from "./news.ts";
import { PortWatch } from "./port-watch.ts";
import { Readiness } from "./readiness.ts";
import { isGoodStatus } from "./ready-url.ts";
import { fixedPortOf, type Ready } from "./spec.ts";
import { StartErrorWatch } from "./start-errors.ts";

/** A server or a debugger says where it listens when it starts, and has not printed much by the time that is asked. */
const SEARCHED_LINES = 200;
const SEARCHED_BYTES = 32 * 1024;
/** A program that leaves when its input is closed may say that it is ready first, but does not stay this long. */
const STAYED_READY_MS = SECOND;

interface Server {
  /** Absent unless a run is under way. */
  pid(): number | undefined;
  log(): LogView;
  notify(notice: Notice): void;
  /** Returns whether such a notice was waiting. */
  withdraw(kind: Notice["kind"]): boolean;
  /** Its port is open again, after it was found closed. */
  listensAgain(): void;
  /** Its ports or its readiness have changed. */
  changed(): void;
}

/** Why a wait for a command's readiness should not go on. */
export type StartProblem = Extract<Notice, { kind: "start-error" | "ready-failed" }>;

/** A monitor as a server: its ports, whether it is ready, and whether it still listens. */
export class Serving {
  /** As they were last looked up. */
  ports: number[] = [];
  /** The agent waits to hear that it is ready. */
  isAwaited = false;
  /** A command without `ready` has turned out to serve others, when its ports were last looked up. */
  isServer = false;
  startProblem: StartProblem | undefined;
  /** When its latest run became ready, in awake time. */
  private readyAt: number | undefined;
  private debuggerPorts: number[] = [];
  private readiness: Readiness | undefined;
  private startErrors: StartErrorWatch | undefined;
  private portWatch: PortWatch | undefined;

  constructor(
    private readonly server: Server,
    private readonly clock: Clock,
  ) {}

  /** Ports are brought up to date only by this, so they cost nothing while no one looks. */
  static async lookUpPorts(all: Serving[]): Promise<void> {
    const ports = await portsOf(all.flatMap(({ server }) => server.pid() ?? []));
    for (const serving of all) {
      const found = ports.get(serving.server.pid() ?? 0);
      if (!found || found.join() === serving.ports.join()) continue;
      serving.ports = found;
      if (!serving.readiness) await serving.findOutIfServer();
      serving.server.changed();
    }
  }

  get isStarting(): boolean {
    return this.readiness?.state === "waiting";
  }

  /** Its latest run has become ready, whatever has happened since. */
  get wasReady(): boolean {
    return this.readyAt !== undefined;
  }

  /** Its latest run became ready more than a moment ago. */
  get hasStayedReady(): boolean {
    return this.readyAt !== undefined && this.clock.awake() - this.readyAt >= STAYED_READY_MS;
  }

  /** The status with which the URL in its `ready` has last answered. */
  get lastStatus(): number | undefined {
    return this.readiness?.lastStatus;
  }

  /** Looks up its ports, and returns those that are not a debugger's. */
  async lookUpServerPorts(): Promise<number[]> {
    await Serving.lookUpPorts([this]);
    const { ports } = this;
    const pid = this.server.pid();
    if (pid === undefined || ports.length === 0) return [];
    const announced = announcedDebuggerPorts(tailOfRun(this.server.log(), SEARCHED_LINES, SEARCHED_BYTES).join("\n"));
    const served = await withoutDebuggerPorts(
      ports.filter((port) => !announced.includes(port)),
      pid,
    );
    this.debuggerPorts = ports.filter((port) => !served.includes(port));
    return served;
  }

  /** The same for an answer that is still worth giving without them. */
  tryToLookUpServerPorts(): Promise<number[]> {
    return this.lookUpServerPorts().catch((error) => {
      debug("a server's ports could not be looked up", error);
      return [];
    });
  }

  /** Brings `isServer` up to date, by the rule by which a bash call moves as a server. A failed look changes nothing. */
  async findOutIfServer(): Promise<boolean> {
    const pid = this.server.pid();
    if (pid === undefined) return false;
    const log = this.server.log();
    const lines = [headOfRun, tailOfRun].flatMap((read) => read(log, SEARCHED_LINES, SEARCHED_BYTES));
    try {
      const isServer = (await serverPortsOf(pid, lines.join("\n"))).length > 0;
      if (isServer !== this.isServer && pid === this.server.pid()) {
        this.isServer = isServer;
        this.server.changed();
      }
    } catch (error) {
      debug("a command's ports could not be looked up", error);
    }
    return this.isServer;
  }

  /** Takes up what an engine that is gone knew of its last run. */
  restore({ ready }: MonitorView): void {
    if (ready?.isReached) this.readyAt = this.clock.awake();
  }

  /** `wasFree`: no one listened on its port just before this run. */
  beginRun(ready: Ready | undefined, wasFree: boolean): void {
    this.startProblem = undefined;
    this.readyAt = undefined;
    this.portWatch = undefined;
    this.readiness = undefined;
    if (!ready) return;
    const progress = {
      ports: () => this.lookUpServerPorts(),
      becameReady: () => this.becameReady(ready),
      failed: (reason: string) => this.hasProblem({ kind: "ready-failed", reason }),
    };
    this.watchForErrors(0);
    this.readiness = new Readiness(ready, wasFree, progress, this.clock);
  }

  write(stream: Stream, chunk: Buffer): void {
    if (this.startProblem?.kind === "start-error") {
      this.startProblem = undefined;
      if (this.server.withdraw("start-error")) this.startErrors?.forgetLastFind();
    }
    this.startErrors?.sawOutput();
    this.readiness?.write(stream, chunk);
  }

  endRun(): void {
    this.ports = [];
    this.isServer = false;
    this.readiness?.end();
    this.stopWatchingForErrors();
    this.portWatch?.end();
    this.portWatch = undefined;
    for (const kind of ["ready", "port-closed"] as const) this.server.withdraw(kind);
  }

  view(ready: Ready | undefined): Pick<MonitorView, "ports" | "ready"> {
    if (!ready) return { ports: this.ports };
    // A line that fits `localhost:51` may name port 5173, so only an answer shows that the URL's port is meant.
    const isPortMeant = ready.pattern === undefined || isGoodStatus(this.lastStatus);
    return {
      ports: this.ports,
      ready: {
        isReached: this.wasReady,
        port: isPortMeant ? fixedPortOf(ready) : undefined,
        url: ready.url,
        debuggerPorts: this.debuggerPorts,
        hasStoppedListening: this.portWatch?.isClosed,
      },
    };
  }

  private becameReady(ready: Ready): void {
    this.readyAt = this.clock.awake();
    this.startProblem = undefined;
    this.stopWatchingForErrors();
    this.server.withdraw("ready-failed");
    // A wake is written when it is sent, and has the ports if they are known by then.
    void this.tryToLookUpServerPorts();
    this.announce({ kind: "ready" });
    this.isAwaited = false;
    const server = {
      ports: () => this.lookUpServerPorts(),
      logEnd: () => this.server.log().end,
      stoppedListening: (ports: number[], logEnd: number) => void this.stoppedListening(ports, logEnd),
      listensAgain: () => this.listensAgain(),
    };
    this.portWatch = new PortWatch(fixedPortOf(ready), this.portsThatMadeItReady(ready), server, this.clock);
  }

  private portsThatMadeItReady({ port }: Ready): number[] {
    if (port === "any") return this.ports.filter((each) => !this.debuggerPorts.includes(each));
    return port === undefined ? [] : [port];
  }

  private async stoppedListening(ports: number[], logEnd: number): Promise<void> {
    const { portWatch } = this;
    const isStillClosed = (): boolean => this.portWatch === portWatch && portWatch?.isClosed === true;
    this.ports = this.ports.filter((port) => !ports.includes(port));
    // The supervisor may start it again, and it may crash again before it listens.
    this.watchForErrors(this.server.log().end);
    const cause = await errorsSince(this.server.log(), logEnd, isStillClosed);
    if (!isStillClosed()) return;
    this.server.withdraw("ready");
    this.server.notify({ kind: "port-closed", ports, cause, logEnd });
    this.server.changed();
  }

  private listensAgain(): void {
    this.startProblem = undefined;
    this.stopWatchingForErrors();
    this.server.listensAgain();
    this.server.changed();
  }

  private watchForErrors(since: number): void {
    const found = (cause: Cause): void => this.hasProblem({ kind: "start-error", cause });
    this.startErrors?.end();
    this.startErrors = new StartErrorWatch(this.server.log, found, this.clock, since);
  }

  private stopWatchingForErrors(): void {
    this.startErrors?.end();
    this.startErrors = undefined;
    this.server.withdraw("start-error");
  }

  private hasProblem(problem: StartProblem): void {
    this.startProblem = problem;
    if (problem.kind === "ready-failed" && !this.isStarting) this.stopWatchingForErrors();
    this.server.withdraw(problem.kind);
    this.announce(problem);
  }

  private announce(notice: Notice): void {
    const isWanted = this.isAwaited || this.portWatch?.isClosed === true;
    if (isWanted && this.server.pid() !== undefined) this.server.notify(notice);
    this.server.changed();
  }
}

/** For a listing, which is still worth having without them. */
export function tryToLookUpPorts(monitors: { serving: Serving }[]): Promise<void> {
  const looking = Serving.lookUpPorts(monitors.map(({ serving }) => serving));
  return looking.catch((error) => debug("ports could not be looked up", error));
}
