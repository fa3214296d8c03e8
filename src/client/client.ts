import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { engineSocket } from "../protocol/boot.ts";
import type { EngineCalls, EngineMessages, Remote } from "../protocol/calls.ts";
import { EngineGone, wire } from "../protocol/wire.ts";
import { debug } from "../system/debug.ts";
import { timerClock } from "../time/clock.ts";
import { PATIENCE_SECONDS, Watchdog } from "./watchdog.ts";

export class EngineStuck extends EngineGone {
  constructor() {
    super(`did not answer for ${PATIENCE_SECONDS} s, so it is being replaced`);
  }
}

/** A connection to a running engine. */
export class Client {
  readonly call: Remote<EngineCalls>;
  readonly closed: Promise<void>;
  private tickets = 0;

  private constructor(
    private readonly socket: Socket,
    messages: Partial<EngineMessages>,
  ) {
    // No one awaits a message, so birpc would drop what its handler throws.
    const logged = Object.entries<(...args: never[]) => void>(messages).map(([name, handle]) => [
      name,
      (...args: never[]) => (async () => handle(...args))().catch((error) => debug(`handling ${name}`, error)),
    ]);
    const rpc = wire<EngineCalls>(socket, Object.fromEntries(logged), { role: "client" });
    const watchdog = new Watchdog(
      timerClock,
      () => this.ping(),
      () => socket.destroy(new EngineStuck()),
    );
    const send = (name: keyof EngineCalls, args: unknown[]): Promise<unknown> =>
      socket.writable ? watchdog.watch(rpc.$callRaw({ method: name, args })) : Promise.reject(new EngineGone());
    this.call = new Proxy({} as Remote<EngineCalls>, {
      // With a `then`, it would pass for a promise.
      get: (_, name) => (name === "then" ? undefined : (...args: unknown[]) => send(name as keyof EngineCalls, args)),
    });
    this.closed = new Promise((resolve) => socket.once("close", () => resolve()));
  }

  /** It was closed because the engine had stopped answering. */
  get isStuck(): boolean {
    return this.socket.errored instanceof EngineStuck;
  }

  static async connect(folder: string, messages: Partial<EngineMessages> = {}): Promise<Client> {
    const socket = connect(engineSocket(folder));
    await once(socket, "connect");
    return new Client(socket, messages);
  }

  /** Makes a call that `signal` can end early. */
  async cancellable<T>(signal: AbortSignal | undefined, start: (ticket: number) => Promise<T>): Promise<T> {
    signal?.throwIfAborted();
    const ticket = ++this.tickets;
    // If the engine is gone, the call itself says so.
    const cancel = (): unknown => Promise.allSettled([this.call.cancel(ticket)]);
    signal?.addEventListener("abort", cancel);
    try {
      return await start(ticket);
    } finally {
      signal?.removeEventListener("abort", cancel);
    }
  }

  /** From now on it keeps the process alive only while a call is open, during which the watchdog's timer runs. */
  unref(): void {
    this.socket.unref();
  }

  /** Closes the connection if the engine is stuck. */
  ping(): void {
    this.call.hello().catch((error) => debug("ping", error));
  }

  /** Calls that have been made still reach the engine. */
  close(): void {
    this.socket.destroySoon();
  }
}
