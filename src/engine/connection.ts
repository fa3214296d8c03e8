import { once } from "node:events";
import type { Socket } from "node:net";
import { checkSizes } from "../limits.ts";
import { readOutput } from "../monitors/read-output.ts";
import { reportList } from "../monitors/report.ts";
import { LogReader } from "../output/log-reader.ts";
import { searchPattern } from "../output/pattern.ts";
import { findSegments } from "../output/search.ts";
import type { Engine } from "./engine.ts";
import type { HostFeed } from "./host-feed.ts";
import type { EngineCalls, EngineMessages, Local } from "./protocol.ts";
import type { Viewer, ViewerFeed } from "./viewer-feed.ts";
import { wire } from "./wire.ts";

export interface Server {
  engine: Engine;
  host: HostFeed;
  viewers: ViewerFeed;
  shutdown(): Promise<void>;
}

/** Serves one client until it leaves, and then lets go of all that it held. */
export function serve(socket: Socket, { engine, host, viewers, shutdown }: Server): void {
  const { monitors, inbox, clock } = engine;
  const underWay = new Map<number | symbol, AbortController>();
  const viewer: Viewer = { isStuck: () => socket.writableLength > 0, changed: (snapshot) => client.changed(snapshot) };

  async function cancellable<T>(ticket: number | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const [key, abort] = [ticket ?? Symbol(), new AbortController()];
    underWay.set(key, abort);
    try {
      return await work(abort.signal);
    } finally {
      underWay.delete(key);
    }
  }

  const calls: Local<EngineCalls> = {
    ping() {},
    snapshot: () => engine.snapshot(),
    watch: () => viewers.add(viewer),
    cancel: (ticket) => underWay.get(ticket)?.abort(new Error("The call was aborted.")),

    checkMonitor: (request) => monitors.check(request).cwd,
    startMonitor: (request, ticket) => cancellable(ticket, (signal) => monitors.start(request, signal)),
    stopMonitor: (id, by) => engine.stopMonitor(id, by),
    restartMonitor: (id) => monitors.restart(id),
    dismissMonitor: (id) => monitors.dismiss(id),
    updateMonitor: (id, progress) => monitors.update(id, progress),
    typeInto: (id, text, end) => monitors.type(id, text, end),
    reportMonitors: () => reportList(monitors.listed, clock.now()),
    readOutput: (id, request, ticket) =>
      cancellable(ticket, (signal) => readOutput(monitors.get(id), request, clock, signal)),
    awaitMonitor: (id, beyond = Number.POSITIVE_INFINITY) =>
      cancellable(undefined, async (signal) => {
        const monitor = monitors.get(id);
        while (monitor.isRunning && monitor.log.view().end <= beyond) await once(monitor, "moved", { signal });
        return monitor.view();
      }),
    searchLog: (id, { query, limit, ...scan }, ticket) =>
      cancellable(ticket, async (signal) => {
        const reader = new LogReader(monitors.get(id).log.view());
        try {
          return await findSegments(reader, searchPattern(query), { ...scan, signal }, limit);
        } finally {
          reader.close();
        }
      }),
    showMonitor: (id) => monitors.show(socket, id),

    checkLoop: (request) => void engine.loops.check(request),
    createLoop: (request) => engine.loops.create(request),
    updateLoop: (id, update) => engine.loops.update(id, update),
    manageLoop: (id, action, by) => engine.loops.manage(id, action, by),
    emit(event, payload, toolCallId) {
      checkSizes({ event, payload });
      return engine.loops.emit(event.trim(), payload, { toolCallId });
    },

    attach: () => host.attach(client, viewer.isStuck),
    setShell(shell) {
      engine.session.shell = shell;
    },
    take: (occasion) => inbox.take(occasion),
    confirm: (digestId, withdrawn) => engine.confirm(digestId, withdrawn),
    confirmNotes: (ids) => inbox.notes.delivered(ids),
    release: (failed) => inbox.release(failed),
    withhold: (reason) => inbox.withhold(reason),
    runEnded: (outcome, tokens) => inbox.runEnded(outcome, tokens),
    userSpoke: () => inbox.userSpoke(),
    mute: (muted) => inbox.mute(muted),
    shutdown,
  };

  // The host hears of a call's effects before the caller gets its answer, so neither acts on an old status.
  const flushed = Object.entries<(...args: never[]) => unknown>(calls).map(([name, call]) => [
    name,
    async (...args: never[]) => {
      try {
        return await call(...args);
      } finally {
        host.flush();
      }
    },
  ]);
  const messages: (keyof EngineMessages)[] = ["changed", "status", "event", "warning"];
  const client: EngineMessages = wire<EngineMessages>(socket, Object.fromEntries(flushed), {
    role: "server",
    messages,
  });

  socket.once("close", () => {
    for (const abort of underWay.values()) abort.abort();
    monitors.show(socket, undefined);
    viewers.remove(viewer);
    // After the calls that came with the close have run.
    setImmediate(() => host.detach(client));
  });
}
