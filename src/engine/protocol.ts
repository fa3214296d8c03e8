// The one interface between the engine and its clients: the extension, the dashboard and the command line.
import type { LoopRequest } from "../loops/request.ts";
import type { CreatedLoop, LoopAction, LoopUpdate } from "../loops/scheduler.ts";
import type { OutputRequest } from "../monitors/read-output.ts";
import type { MonitorRequest } from "../monitors/spec.ts";
import type { Started } from "../monitors/supervisor.ts";
import type { Shell } from "../process/command.ts";
import type { SessionRecord } from "../sessions/registry.ts";
import type { Hold, LoopView, MonitorView, Progress, Snapshot } from "../store/state.ts";
import type { Digest, Fire, RunRules } from "../wakes/digest.ts";
import type { RunOutcome } from "../wakes/holds.ts";
import type { Occasion } from "../wakes/inbox.ts";
import type { Note } from "../wakes/notes.ts";

/** Goes up with any change here that an older engine or client would misread. */
export const PROTOCOL = 2;

/** A call that takes a `ticket` can be ended early by `cancel`, or by closing the connection. */
export interface EngineCalls {
  /** Shows that the engine is not stuck. */
  ping(): void;
  snapshot(): Snapshot;
  /** Starts `changed` messages, and the sampling of CPU and memory. */
  watch(): Snapshot;
  cancel(ticket: number): void;

  /** Refuses what the real call would, and changes nothing. Returns the folder that the command would run in. */
  checkMonitor(request: MonitorRequest): string;
  startMonitor(request: MonitorRequest, ticket?: number): Started;
  stopMonitor(id: string, by: "agent" | "user"): MonitorView | undefined;
  restartMonitor(id: string): void;
  dismissMonitor(id: string): void;
  updateMonitor(id: string, progress: Progress): MonitorView;
  typeInto(id: string, text: string, end: boolean): void;
  reportMonitors(): string;
  readOutput(id: string, request: OutputRequest, ticket?: number): string;
  /** Resolves at the monitor's end or, with `beyond`, also once its log is longer than that. */
  awaitMonitor(id: string, beyond?: number): MonitorView;
  /** The offsets of the log's segments that fit a search, nearest first. */
  searchLog(id: string, search: LogSearch, ticket?: number): number[];
  /** Keeps a monitor from being pruned for as long as this client shows it. */
  showMonitor(id?: string): void;

  checkLoop(request: LoopRequest): void;
  createLoop(request: LoopRequest): CreatedLoop;
  updateLoop(id: string, update: LoopUpdate): LoopView;
  manageLoop(id: string, action: LoopAction, by: "agent" | "user"): LoopView;
  /** Returns how many loops it fired. */
  emit(event: string, payload: string, toolCallId?: string): number;

  /** Makes this client the host: the one that gets `status`, delivers wakes and ends the engine. */
  attach(): void;
  setShell(shell: Shell): void;
  take(occasion: Occasion): Digest | undefined;
  confirm(digestId: string, withdrawn?: number[]): void;
  confirmNotes(ids: string[]): void;
  release(failed: boolean): void;
  withhold(reason: string): void;
  runEnded(outcome: RunOutcome, tokens: number): void;
  userSpoke(): void;
  mute(muted: boolean): void;
  /** Resolves once every command is gone. */
  shutdown(): void;
}

/** What the engine says unasked. */
export interface EngineMessages {
  changed(snapshot: Snapshot): void;
  status(status: HostStatus): void;
  event(name: string, payload: object): void;
  warning(message: string): void;
}

export type Remote<Calls> = {
  [Name in keyof Calls]: Calls[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Result>
    : never;
};

export type Local<Calls> = {
  [Name in keyof Calls]: Calls[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Result | Promise<Result>
    : never;
};

export interface LogSearch {
  query: string;
  from: number;
  backwards: boolean;
  limit: number;
}

/** The little that the host needs to know, sent whenever it changes. */
export interface HostStatus {
  due: Record<Occasion, boolean>;
  hold?: Hold["cause"];
  /** Present while a wake that met a provider error is owed its reminder. */
  reminder?: RunRules;
  /** Present once a source of the message in flight has been stopped. */
  revision?: Digest;
  notes: Note[];
  pendingWakes: number;
  runningMonitors: number;
  activeLoops: number;
  /** The events that loops wait for. */
  events: string[];
  /** The monitors whose end the agent has not heard of. `awaited` ones keep a print run alive. */
  open: OpenMonitor[];
  lastIds: LastIds;
}

export interface OpenMonitor {
  id: string;
  name: string;
  awaited?: boolean;
  /** How it ended, in words, if it has. */
  ending?: string;
}

export interface LastIds {
  monitor: number;
  loop: number;
}

/** The first line on a new engine's standard input. The end of that input is the end of the engine. */
export interface Boot {
  record: SessionRecord;
  shell: Shell;
  maxLogBytes: number;
  /** Absent for an engine whose loops are not saved. */
  loopsPath?: string;
  lastIds: LastIds;
  /** What the engine before this one left undone. */
  before?: Pick<HostStatus, "open" | "hold" | "reminder"> & { sent: Fire[] };
}
