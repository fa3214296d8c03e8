import type { ListedMonitor } from "../agent/monitor-list.ts";
import type { OutputRequest } from "../agent/monitor-output.ts";
import type { LogSearch } from "../output/search.ts";
import type { EngineSnapshot } from "../protocol/calls.ts";
import type { MonitorView } from "../state/views.ts";
import type { Client } from "./client.ts";

/** Listing, reading and stopping one engine's monitors, which works whether or not that engine can be talked to. */
export interface Reader {
  snapshot(holder: string | undefined, isForScreen: boolean): Promise<EngineSnapshot>;
  list(): Promise<ListedMonitor[]>;
  readOutput(id: string, request: OutputRequest, signal?: AbortSignal): Promise<string>;
  awaitMonitor(id: string, beyond?: number): Promise<MonitorView>;
  searchLog(id: string, search: LogSearch, signal: AbortSignal): Promise<number[]>;
  show(id: string | undefined): Promise<void>;
  stop(id: string): Promise<MonitorView | undefined>;
}

export function readerOf(client: Client): Reader {
  const { call } = client;
  return {
    snapshot: (holder, isForScreen) => (isForScreen ? call.watch(holder) : call.snapshot(holder)),
    list: () => call.listMonitors(),
    readOutput: (id, request, signal) => client.cancellable(signal, (ticket) => call.readOutput(id, request, ticket)),
    awaitMonitor: (id, beyond) => call.awaitMonitor(id, beyond),
    searchLog: (id, search, signal) => client.cancellable(signal, (ticket) => call.searchLog(id, search, ticket)),
    show: (id) => call.showMonitor(id),
    stop: (id) => call.stopMonitor(id),
  };
}
