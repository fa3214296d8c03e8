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
  /** `logEnd` is how long its log was when it last listened. */
  stoppedListening(ports: number[], logEnd: number): void;
  listensAgain(): void;
}

/** Notices when a server that was ready stops listening, although its command runs on. */
export class PortWatch {
  /** It has not listened for long enough for that to be told. */
  isClosed = false;
  private ports: number[];
  private closedAt: number | undefined;
  private logEndWhenOpen: number;
  private looks = 0;
  private isOver = false;
  private readonly nextLook: Alarm;

  /** With no `fixedPort`, any port of its own processes counts. */
  constructor(
    private readonly fixedPort: number | undefined,
    knownPorts: number[],
    private readonly server: Server,
    private readonly clock: Clock,
  ) {
    this.ports = fixedPort === undefined ? knownPorts : [fixedPort];
    this.logEndWhenOpen = server.logEnd();
    this.nextLook = new Alarm(clock, () => void this.look());
    void this.look();
  }

  end(): void {
    this.isOver = true;
    this.nextLook.clear();
  }

  private async look(): Promise<void> {
    const logEnd = this.server.logEnd();
    try {
      const isOpen = await this.isListening();
      if (this.isOver) return;
      if (isOpen) this.foundOpen(logEnd);
      else if (this.ports.length > 0) this.foundClosed();
    } catch (error) {
      debug("a look at a server's port has failed, and is tried again", error);
    }
    this.looks++;
    if (this.isOver || (this.ports.length === 0 && this.looks >= LOOKS_FOR_FIRST_PORT)) return;
    // All servers are looked at in the same moment, so that they share one listing of the system's ports.
    this.nextLook.setIn(LOOK_EVERY_MS - (this.clock.awake() % LOOK_EVERY_MS));
  }

  private async isListening(): Promise<boolean> {
    const taken = await takenPorts();
    if (this.ports.some((port) => taken.has(port))) return true;
    if (this.fixedPort !== undefined) return false;
    // A server that takes any free port has another after each restart.
    const own = await this.server.ports();
    if (own.length > 0) this.ports = own;
    return own.length > 0;
  }

  private foundOpen(logEnd: number): void {
    this.logEndWhenOpen = logEnd;
    this.closedAt = undefined;
    if (!this.isClosed) return;
    this.isClosed = false;
    this.server.listensAgain();
  }

  private foundClosed(): void {
    this.closedAt ??= this.clock.awake();
    if (this.isClosed || this.clock.awake() - this.closedAt < CLOSED_FOR_MS) return;
    this.isClosed = true;
    this.server.stoppedListening(this.ports, this.logEndWhenOpen);
  }
}
