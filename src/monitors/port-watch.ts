import { isEphemeralPort } from "../process/ephemeral-ports.ts";
import { takenPorts } from "../process/ports.ts";
import { debug } from "../system/debug.ts";
import { Alarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";

const LOOK_EVERY_MS = 2.5 * SECOND;
/** A supervisor such as nodemon closes the port at each restart, but not for this long. */
export const CLOSED_FOR_MS = 10 * SECOND;
/** A command may say that it is ready a moment before it listens. One that has no port after these looks is no server. */
const LOOKS_FOR_FIRST_PORT = 4;

interface Server {
  /** Looks up the ports of its own processes, but for a debugger's. */
  ports(): Promise<number[]>;
  logEnd(): number;
  /** `ports` are all that have stayed closed. `logEnd` is how long its log was when the first of them was last open. */
  stoppedListening(ports: number[], logEnd: number): void;
  /** No port is closed any more. */
  listensAgain(): void;
}

/** One thing that the command serves. It is open while any of its ports is. */
interface Service {
  ports: number[];
  logEndWhenOpen: number;
  closedAt?: number;
  /** It has been closed for long enough for that to be told. */
  isLost?: boolean;
}

/**
 * Notices when a server that was ready stops listening on one of its ports, although its command runs on. A port is
 * watched only once it has been seen open, since the system does not list every listener, such as a container's.
 */
export class PortWatch {
  private services: Service[] = [];
  private takenAtLastLook = new Set<number>();
  private looks = 0;
  private isOver = false;
  private readonly nextLook: Alarm;

  /** `fixedPort` counts whoever listens on it. `openPorts` have just been seen open. */
  constructor(
    private readonly fixedPort: number | undefined,
    openPorts: number[],
    private readonly server: Server,
    private readonly clock: Clock,
  ) {
    this.watch(openPorts, server.logEnd());
    this.nextLook = new Alarm(clock, () => void this.look());
    void this.look();
  }

  /** Some port has been closed for long enough for that to be told. */
  get isClosed(): boolean {
    return this.services.some(({ isLost }) => isLost);
  }

  end(): void {
    this.isOver = true;
    this.nextLook.clear();
  }

  private async look(): Promise<void> {
    const logEnd = this.server.logEnd();
    try {
      const open = await this.openPorts();
      if (this.isOver) return;
      this.update(open, logEnd);
    } catch (error) {
      debug("a look at a server's port has failed, and is tried again", error);
    }
    this.looks++;
    if (this.isOver || (this.services.length === 0 && this.looks >= LOOKS_FOR_FIRST_PORT)) return;
    // All servers are looked at in the same moment, so that they share one listing of the system's ports.
    this.nextLook.setIn(LOOK_EVERY_MS - (this.clock.awake() % LOOK_EVERY_MS));
  }

  private async openPorts(): Promise<number[]> {
    const taken = await takenPorts();
    const known = [this.fixedPort ?? [], ...this.services.map(({ ports }) => ports)].flat();
    const open = known.filter((port) => taken.has(port));
    // Finding a command's own ports costs more than the listing, so that waits until a port which could matter is new.
    const mayHaveNewPort = [...taken].some(
      (port) => !this.takenAtLastLook.has(port) && (open.length === 0 || !isEphemeralPort(port)),
    );
    const own = mayHaveNewPort ? await this.server.ports() : [];
    this.takenAtLastLook = taken;
    return [...new Set([...open, ...own])];
  }

  private update(open: number[], logEnd: number): void {
    const wasClosed = this.isClosed;
    const lostBefore = this.services.filter(({ isLost }) => isLost);
    this.watch(open, logEnd);
    const now = this.clock.awake();
    for (const service of this.services) {
      const isOpen = service.ports.some((port) => open.includes(port));
      if (isOpen) service.logEndWhenOpen = logEnd;
      service.closedAt = isOpen ? undefined : (service.closedAt ?? now);
      service.isLost = service.closedAt !== undefined && now - service.closedAt >= CLOSED_FOR_MS;
    }
    const lost = this.services.filter(({ isLost }) => isLost);
    const newlyLost = lost.filter((service) => !lostBefore.includes(service));
    if (newlyLost.length > 0) {
      const ports = lost.flatMap((service) => service.ports);
      this.server.stoppedListening(ports, Math.min(...lost.map(({ logEndWhenOpen }) => logEndWhenOpen)));
    } else if (wasClosed && lost.length === 0) {
      this.server.listensAgain();
    }
  }

  /**
   * Adds the ports that are new. A lasting port is a service by itself. Ephemeral ports differ after each restart, so
   * together they are one service, and only for a command that has no other.
   */
  private watch(open: number[], logEndWhenOpen: number): void {
    const isLasting = (port: number): boolean => port === this.fixedPort || !isEphemeralPort(port);
    const known = this.services.flatMap(({ ports }) => ports);
    const added = open.filter((port) => !known.includes(port));
    if (added.length === 0) return;
    const addedLasting = added.filter(isLasting);
    if (addedLasting.length === 0) {
      if (this.fixedPort === undefined && !known.some(isLasting)) this.services = [{ ports: open, logEndWhenOpen }];
      return;
    }
    // A server whose ports have all closed, and which opens another, has moved there.
    const hasMoved = !known.some((port) => open.includes(port));
    const staying = this.services.filter(({ ports }) =>
      ports.some((port) => (hasMoved ? port === this.fixedPort : isLasting(port))),
    );
    this.services = [...staying, ...addedLasting.map((port) => ({ ports: [port], logEndWhenOpen }))];
  }
}
