// All that passes between an engine and its clients. A call that takes a `ticket` can be ended early by `cancel`, or by
// closing the connection.
import type { ListedMonitor } from "../agent/monitor-list.ts";
import type { LoopRequest } from "../loops/request.ts";
import type { CreatedLoop, LoopAction, LoopUpdate } from "../loops/scheduler.ts";
import type { RestartEnvironment } from "../monitors/environment.ts";
import type { OutputPage, OutputRequest } from "../monitors/read-output.ts";
import type { ReadyAnswer } from "../monitors/ready-answer.ts";
import type { StartProblem } from "../monitors/serving.ts";
import type { MonitorRequest, MonitorSpec, Outsider } from "../monitors/spec.ts";
import type { BashCall, Started, Updated } from "../monitors/supervisor.ts";
import type { Input } from "../monitors/terminal/input.ts";
import type { Waited, WaitWish } from "../monitors/waiting.ts";
import type { LogSearch } from "../output/search.ts";
import type { Shell } from "../process/invocation.ts";
import type { LoopView, MonitorView, Need, Picture, Progress, Snapshot } from "../state/views.ts";
import type { RunOutcome } from "../wakes/holds.ts";
import type { Occasion } from "../wakes/inbox.ts";
import type { Digest, Receipt, Room } from "../wakes/source.ts";
import type { Farewell, LeaseRequest, LeaseStatus, Leaving, ShownLines } from "./lease.ts";

/** Goes up with any change in this folder that an older engine or client would misread. */
export const PROTOCOL = 4;

interface HandshakeCalls {
  /** Its answer never changes its shape. `hasSession`: the Pi that the engine belongs to is connected. */
  hello(): { protocol: number; hasSession: boolean };
  cancel(ticket: number): void;
}

/** One engine's part of a snapshot: all its monitors, and the loops and wakes of the session that asks. */
export type EngineSnapshot = Omit<Snapshot, "session" | "takenAt"> & { enginePid?: number };

export interface Start {
  monitor: MonitorView;
  problem?: StartProblem;
}

export interface ViewCalls {
  snapshot(holder?: string): EngineSnapshot;
  /**
   * The same for a screen, with long texts cut. While its rows are in sight it has CPU, memory and fresh ports, and one
   * `changed` message will follow.
   */
  watch(isInSight: boolean, holder?: string): EngineSnapshot;
  listMonitors(): ListedMonitor[];
  readOutput(id: string, request: OutputRequest, ticket?: number): OutputPage;
  /** Resolves at the monitor's end or, with `beyond`, also once its log is longer than that. */
  awaitMonitor(id: string, beyond?: number): MonitorView;
  waitFor(id: string, wish: WaitWish): Waited;
  /** A script's wait for `ready`, which uses up none of the agent's news. */
  awaitStart(id: string, limitMs?: number): Start;
  searchLog(id: string, search: LogSearch, ticket?: number): number[];
  /** Keeps a monitor's log where it is, for as long as this client shows it. */
  showMonitor(id?: string): void;
}

export interface MonitorChange extends Progress {
  keep?: boolean;
  match?: string;
  /** Restarts it. This shell serves where no session gives one. */
  restartWith?: Shell;
}

/** A client that holds a lease acts for its agent, and any other for the user. */
export interface ControlCalls {
  /** Refuses what the real call would, and changes nothing. */
  checkMonitor(request: MonitorRequest): MonitorSpec;
  /** `spareShell` serves where no session gives one. */
  startMonitor(request: MonitorRequest, spareShell: Shell, ticket?: number): Started;
  /** Connects to the call's relay, and makes a monitor of it. */
  takeOverCall(call: BashCall): MonitorView;
  awaitReady(id: string, limitMs: number, ticket?: number): ReadyAnswer;
  /** Returns nothing to an agent whose monitor has been forgotten. */
  stopMonitor(id: string): MonitorView | undefined;
  /** Returns nothing if a kept monitor is doing its job already, or if someone else has stopped or restarted it meanwhile. */
  restartMonitor(id: string, spareShell: Shell, by?: Outsider): RestartEnvironment | undefined;
  /** Keeps the engine from leaving until the call is cancelled, or its client has gone. */
  stay(ticket: number): void;
  /** The job of this finished monitor has been started again in another engine. */
  supersedeMonitor(id: string): void;
  dismissMonitor(id: string): void;
  muteMonitor(id: string, isMuted: boolean): void;
  /** The person has looked at it. */
  seeMonitor(id: string): void;
  updateMonitor(id: string, change: MonitorChange): Updated;

  checkLoop(request: LoopRequest): void;
  createLoop(request: LoopRequest): CreatedLoop;
  updateLoop(id: string, update: LoopUpdate): LoopView;
  manageLoop(id: string, action: LoopAction, by: "agent" | "user"): LoopView;
  /** Returns how many loops it fired. */
  emit(event: string, payload: string, toolCallId?: string): number;
}

export interface TerminalCalls {
  /** Refuses what typing it would, and returns the lines that it would make. */
  previewInput(id: string, input: Input): string[];
  typeInto(id: string, input: Input): void;
  /** Types, and returns the reply. */
  converse(id: string, input: Input, ticket?: number): OutputPage;
  /** Gives this client a terminal, until it hands that back or leaves. Called again, it changes the size. */
  takeOver(id: string, columns: number, rows: number): void;
  typeAsPerson(id: string, text: string): void;
  /** Resolves once the screen has changed, and with nothing once this client no longer has it. */
  nextPicture(id: string, seenVersion: number): (Picture & { version: number }) | undefined;
  handBack(): void;
}

/** For the client that holds a lease, which lasts until it leaves or its connection closes. */
export interface ConsumeCalls {
  /** Moves a lease that the same Pi holds on another connection to this one. */
  lease(request: LeaseRequest): void;
  /** Resolves once the monitors that end with the session are gone. */
  leave(how: Leaving): Farewell;
  setShell(shell: Shell): void;
  take(occasion: Occasion): Digest | undefined;
  /** Adds what is due to a digest that another engine of the session has begun. */
  join(occasion: Occasion, digestId: string, room: Room): Digest | undefined;
  confirm(receipt: Receipt): void;
  release(digestId: string, failed: boolean): void;
  withhold(digestId: string, reason: string): void;
  confirmNotes(ids: string[]): void;
  /** No run is under way, and this is how the last one ended. */
  agentIsIdle(lastOutcome: RunOutcome): void;
  runEnded(outcome: RunOutcome, tokens: number): void;
  userSpoke(): void;
  toolCalled(): void;
  fileEdited(): void;
  linesShown(shown: ShownLines[]): void;
  /** The conversation is on another branch, which may not hold what the agent has been shown. */
  branchChanged(): void;
  mute(muted: boolean): void;
}

export type EngineCalls = HandshakeCalls & ViewCalls & ControlCalls & TerminalCalls & ConsumeCalls;

/** What the engine says unasked. */
export interface EngineMessages {
  changed(): void;
  status(status: LeaseStatus): void;
  event(name: string, payload: object): void;
  warning(message: string, topic?: string): void;
  announced(needs: Need[]): void;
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
