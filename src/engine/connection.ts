import type { Socket } from "node:net";
import { type EngineCalls, type EngineMessages, type Local, PROTOCOL } from "../protocol/calls.ts";
import { wire } from "../protocol/wire.ts";
import { Caller } from "./caller.ts";
import { consumeCalls } from "./consume-calls.ts";
import { controlCalls } from "./control-calls.ts";
import type { Engine } from "./engine.ts";
import type { LeaseFeeds } from "./lease-feeds.ts";
import { handBack, terminalCalls } from "./terminal-calls.ts";
import { viewCalls } from "./view-calls.ts";
import type { Viewers } from "./viewers.ts";

export interface Server {
  engine: Engine;
  feeds: LeaseFeeds;
  viewers: Viewers;
  /** The engine does not leave while this work is under way. */
  during<T>(work: () => Promise<T>): Promise<T>;
}

const MESSAGES: (keyof EngineMessages)[] = ["changed", "status", "event", "warning", "announced"];

/** Serves one client until it leaves, and then lets go of all that it held. */
export function serve(socket: Socket, server: Server): void {
  const connection = connect(
    server,
    () => client,
    () => socket.writableLength > 0,
  );
  const client: EngineMessages = wire<EngineMessages>(socket, connection.calls, { role: "server", messages: MESSAGES });
  // After the calls that came with the close have run.
  socket.once("close", () => setImmediate(connection.close));
}

/** The calls of one client, whatever carries them. */
export function connect(
  { engine, feeds, viewers, during }: Server,
  client: () => EngineMessages,
  isStuck: () => boolean,
): { calls: Local<EngineCalls>; close(): void } {
  const caller = new Caller(client, isStuck);
  const calls: Local<EngineCalls> = {
    hello: () => ({ protocol: PROTOCOL, hasSession: engine.leases.home?.isConnected === true }),
    cancel: (ticket) => caller.cancel(ticket),
    ...viewCalls(engine, viewers, caller),
    ...controlCalls(engine, caller),
    ...terminalCalls(engine, caller),
    ...consumeCalls(engine, feeds, caller),
  };
  // Sessions hear of a call's effects before the caller gets its answer, so that no one acts on an old status.
  const flushed = Object.entries<(...args: never[]) => unknown>(calls).map(([name, call]) => [
    name,
    (...args: never[]) =>
      during(async () => {
        try {
          return await call(...args);
        } finally {
          feeds.flush();
        }
      }),
  ]);
  function close(): void {
    caller.close();
    viewers.remove(caller);
    handBack(engine, caller);
    engine.monitors.show(caller, undefined);
    const lease = feeds.detach(caller);
    void during(async () => lease && engine.leases.end(lease));
  }
  return { calls: Object.fromEntries(flushed), close };
}
