import type { ListedMonitor } from "../agent/monitor-list.ts";
import type { OutputPage, OutputRequest } from "../monitors/read-output.ts";
import type { Waited, WaitWish } from "../monitors/waiting.ts";
import type { LogSearch } from "../output/search.ts";
import type { EngineSnapshot } from "../protocol/calls.ts";
import type { MonitorView } from "../state/views.ts";
import type { Client } from "./client.ts";

/** A screen that shows only a session's counts, and none of its rows, needs less. */
export interface ScreenUse {
  isInSight: boolean;
}

/** Listing, reading and stopping one engine's monitors, which works whether or not that engine can be talked to. */
export interface Reader {
  snapshot(holder: string | undefined, screen?: ScreenUse): Promise<EngineSnapshot>;
  list(): Promise<ListedMonitor[]>;
  readOutput(id: string, request: OutputRequest, signal?: AbortSignal): Promise<OutputPage>;
  awaitMonitor(id: string, beyond?: number): Promise<MonitorView>;
  waitFor(id: string, wish: WaitWish): Promise<Waited>;
  searchLog(id: string, search: LogSearch, signal: AbortSignal): Promise<number[]>;
  show(id: string | undefined): Promise<void>;
  stop(id: string): Promise<MonitorView | undefined>;
}

export function readerOf(client: Client): Reader {
  const { call } = client;
  return {
    snapshot: (holder, screen) => (screen ? call.watch(screen.isInSight, holder) : call.snapshot(holder)),
    list: () => call.listMonitors(),
    readOutput: (id, request, signal) => client.cancellable(signal, (ticket) => call.readOutput(id, request, ticket)),
    awaitMonitor: (id, beyond) => call.awaitMonitor(id, beyond),
    waitFor: (id, wish) => call.waitFor(id, wish),
    searchLog: (id, search, signal) => client.cancellable(signal, (ticket) => call.searchLog(id, search, ticket)),
    show: (id) => call.showMonitor(id),
    stop: (id) => call.stopMonitor(id),
  };
}
