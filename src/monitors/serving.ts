import { portsOf } from "../process/ports.ts";
import type { Stream } from "../process/run.ts";
import type { MonitorView } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import type { Clock } from "../time/clock.ts";
import type { Notice } from "./news.ts";
import { Readiness } from "./readiness.ts";
import type { Ready } from "./spec.ts";

interface Server {
  /** Absent unless a run is under way. */
  pid(): number | undefined;
  notify(notice: Notice): void;
  /** Its ports or its readiness. */
  changed(): void;
}

/** A monitor as a server: its ports, and whether it is ready. */
export class Serving {
  /** As they were last looked up. */
  ports: number[] = [];
  /** The agent waits to hear that it is ready. */
  isAwaited = false;
  private readiness: Readiness | undefined;

  constructor(
    private readonly server: Server,
    private readonly clock: Clock,
  ) {}

  /** Nothing else brings ports up to date, so they cost nothing while no one looks. */
  static async lookUpPorts(all: Serving[]): Promise<void> {
    const ports = await portsOf(all.flatMap(({ server }) => server.pid() ?? []));
    for (const serving of all) {
      const found = ports.get(serving.server.pid() ?? 0);
      if (!found || found.join() === serving.ports.join()) continue;
      serving.ports = found;
      serving.server.changed();
    }
  }

  get isStarting(): boolean {
    return this.readiness?.state === "waiting";
  }

  /** `wasFree`: no one listened on its port just before this run. */
  beginRun(ready: Ready | undefined, wasFree: boolean): void {
    const progress = {
      ports: () => Serving.lookUpPorts([this]).then(() => this.ports),
      becameReady: () => this.becameReady(),
      failed: (reason: string) => this.announce({ kind: "ready-failed", reason }),
    };
    this.readiness = ready && new Readiness(ready, wasFree, progress, this.clock);
  }

  write(stream: Stream, chunk: Buffer): void {
    this.readiness?.write(stream, chunk);
  }

  endRun(): void {
    this.ports = [];
    this.readiness?.end();
  }

  view(ready: Ready | undefined): Pick<MonitorView, "ports" | "ready"> {
    const port = typeof ready?.port === "number" ? ready.port : undefined;
    return { ports: this.ports, ready: ready && { isReached: this.readiness?.state === "reached", port } };
  }

  private becameReady(): void {
    // A wake is written when it is sent, and has the ports if they are known by then.
    void tryToLookUpPorts([{ serving: this }]);
    this.announce({ kind: "ready" });
    this.isAwaited = false;
  }

  private announce(notice: Notice): void {
    if (this.isAwaited && this.server.pid() !== undefined) this.server.notify(notice);
    this.server.changed();
  }
}

/** For a listing, which is still worth having without them. */
export function tryToLookUpPorts(monitors: { serving: Serving }[]): Promise<void> {
  const looking = Serving.lookUpPorts(monitors.map(({ serving }) => serving));
  return looking.catch((error) => debug("ports could not be looked up", error));
}
