import { EventEmitter } from "node:events";
import type { Services } from "../engine/services.ts";
import { Interleaver } from "../output/interleaver.ts";
import type { LogFile } from "../output/log-file.ts";
import type { LogFolder } from "../output/log-folder.ts";
import { tailOf } from "../output/tail.ts";
import type { Run, Stream } from "../process/command.ts";
import type { Ending, Exit, MonitorView, Outcome, Phase, Progress, Stopper } from "../store/state.ts";
import { MINUTE, SECOND } from "../time/duration.ts";
import { Activity } from "./activity.ts";
import { Deadlines } from "./deadlines.ts";
import { type Findings, Listener } from "./listener.ts";
import { Mailbox } from "./mailbox.ts";
import { isSameOutcome } from "./records.ts";
import { isListenedTo, type MonitorSpec, wakesOn } from "./spec.ts";

const RESTART_DELAYS_MS = [2, 6, 18, 30].map((seconds) => seconds * SECOND);
const HEALTHY_UPTIME_MS = MINUTE;
const QUICK_END_MS = 10 * SECOND;
const LAST_LINES_BYTES = 32 * 1024;

/** Starts one run of a monitor, whose output it passes on. Never rejects. */
export type Starter = (output: (stream: Stream, chunk: Buffer) => void) => Promise<Run>;

/** One monitor from start to end: its runs, its log, and what it makes of their output. */
export class Monitor extends EventEmitter<{ moved: [] }> implements Findings {
  readonly mailbox: Mailbox;
  readonly log: LogFile;
  phase: Phase = { status: "running", step: "live" };
  run: Run | undefined;
  /** Resolves when the monitor has ended. */
  ended: Promise<unknown> = Promise.resolve();
  private readonly activity = new Activity();
  private deadlines: Deadlines | undefined;
  private streams: Listener[] = [];
  private startedAt = 0;
  private restarts = 0;
  /** Some line has fitted its pattern. */
  private hasHeard = false;
  private progress: Progress | undefined;
  private outcome: Outcome | undefined;
  private stopping: { by: Stopper; quietly: boolean } | undefined;
  private endBackoff: (() => void) | undefined;
  private lastOutputEventAt = Number.NEGATIVE_INFINITY;

  constructor(
    readonly id: string,
    readonly spec: MonitorSpec,
    private readonly logs: LogFolder,
    private readonly services: Services,
  ) {
    super();
    this.setMaxListeners(0);
    this.log = logs.create(id);
    this.mailbox = new Mailbox(this, services.inbox);
  }

  get isRunning(): boolean {
    return this.phase.status === "running";
  }

  /** Resolves once the first run has been launched. `outcome` is a state that is known already, and so no news. */
  begin(starter: Starter, outcome?: Outcome): Promise<void> {
    if (this.startedAt > 0) this.restarts++;
    this.startedAt = this.services.clock.now();
    this.stopping = undefined;
    this.progress = undefined;
    this.outcome = outcome;
    this.hasHeard = false;
    this.mailbox.isSelfMade = this.services.inbox.isInWakeRun;
    this.deadlines = new Deadlines(this.spec, this.services.clock, {
      stop: (by) => void this.stop(by),
      notify: (notice) => this.mailbox.postNotice(notice),
    });
    this.setPhase({ status: "running", step: "live" });
    this.publish("monitor:started");
    return new Promise((launched) => {
      this.ended = this.supervise(starter, launched).then((ending) => this.finish(ending));
    });
  }

  /** A stop by the agent or the user withdraws pending wakes at once. The agent is spared the news of its own. */
  async stop(by: Stopper): Promise<void> {
    if (isDeliberate(by)) this.mailbox.clear();
    if (!this.isRunning) return;
    const outranks = by === "agent" || (by === "user" && this.stopping?.by !== "agent");
    if (!this.stopping || outranks) this.stopping = { by, quietly: by === "agent" };
    await this.endRun();
  }

  stopForRestart(): Promise<void> {
    this.mailbox.clear();
    this.stopping = { by: "user", quietly: true };
    return this.endRun();
  }

  heard(text: string): void {
    this.hasHeard = true;
    if (!this.isDismissed) this.mailbox.postLines(text);
  }

  progressed(progress: Progress): void {
    this.progress = { ...this.progress, ...progress };
    this.deadlines?.renew();
    this.services.bus.emit("moved");
  }

  reported(outcome: Outcome): void {
    if (isSameOutcome(outcome, this.outcome)) return;
    this.outcome = outcome;
    if (!this.spec.onSignal || this.deadlines?.signalsHaveExpired || this.isDismissed) return;
    this.mailbox.postSignal(outcome);
    this.publish("monitor:signal");
  }

  patternFailed(reason: string): void {
    this.mailbox.postNotice({ title: "its lines are no longer matched", advice: `${reason} Then start it again.` });
  }

  /** The agent has read the status and these lines itself. Returns the prompts that it would otherwise miss. */
  markRead(isKnown: (line: string) => boolean): string[] {
    for (const listener of this.streams) listener.markRead(isKnown);
    return this.mailbox.markRead(isKnown);
  }

  type(text: string, end: boolean): void {
    if (!this.run?.keyboard)
      throw new Error(
        `Monitor #${this.id} has no terminal to type into. Start the command again with terminal: true, or with run --terminal.`,
      );
    this.run.keyboard.type(text, end);
    for (const listener of this.streams) listener.markAnswered();
  }

  lastLines(count: number): string[] {
    return tailOf(this.log, count, LAST_LINES_BYTES).lines;
  }

  view(): MonitorView {
    const { id, spec, phase, startedAt, restarts, progress, outcome } = this;
    return {
      ...{ id, name: spec.name, kind: spec.kind, cwd: spec.cwd, terminal: spec.terminal },
      ...{ phase, startedAt, restarts, progress, outcome },
      command: spec.kind === "herdr" ? `Herdr pane ${spec.target}` : spec.target,
      wakesOn: wakesOn(spec),
      lastOutputAt: this.activity.lastAt,
      activity: this.activity.view(this.services.clock.now()),
      log: this.log.view(),
      cost: this.services.inbox.costOf(this.mailbox),
    };
  }

  /** What it prints while it is being stopped on purpose is no longer wanted. */
  private get isDismissed(): boolean {
    return isDeliberate(this.stopping?.by);
  }

  private get hasTerminalForOutputOnly(): boolean {
    return isListenedTo(this.spec) && !this.spec.terminal;
  }

  private async endRun(): Promise<void> {
    this.deadlines?.clear();
    this.setPhase({ status: "running", step: "stopping", pid: this.run?.pid });
    this.run?.stop();
    this.endBackoff?.();
    await this.ended;
  }

  private async supervise(starter: Starter, launched: () => void): Promise<Ending> {
    const { clock } = this.services;
    for (let crashes = 0; ; this.restarts++) {
      const began = clock.awake();
      const exit = await this.runOnce(starter, launched);
      const uptimeMs = clock.awake() - began;
      if (uptimeMs >= HEALTHY_UPTIME_MS) crashes = 0;
      const hasCrashed = exit.code !== 0 && this.spec.kind === "watcher";
      const delay = hasCrashed && !this.stopping ? RESTART_DELAYS_MS[crashes++] : undefined;
      if (delay !== undefined) await this.backOff(delay);
      const endedAt = clock.now();
      if (this.stopping) return { status: "stopped", by: this.stopping.by, exit, endedAt };
      if (delay !== undefined) continue;
      const mayHaveLackedInput = uptimeMs < QUICK_END_MS && this.hasTerminalForOutputOnly && exit.code !== undefined;
      if (hasCrashed) return { status: "down", exit, endedAt, mayHaveLackedInput };
      return { status: exit.code === 0 ? "completed" : "error", exit, endedAt, mayHaveLackedInput };
    }
  }

  private async runOnce(starter: Starter, launched: () => void): Promise<Exit> {
    const { pattern, kind } = this.spec;
    const listeners = {
      stdout: new Listener(pattern ?? (kind === "watcher" ? "all" : "none"), this, this.services.clock),
      stderr: new Listener(pattern ?? "none", this, this.services.clock),
    };
    this.streams = Object.values(listeners);
    const merged = new Interleaver((chunk) => this.record(chunk), this.services.clock);
    this.run = await starter((stream, chunk) => {
      this.deadlines?.sawOutput(stream === "stdout");
      merged.write(stream, chunk);
      listeners[stream].write(chunk);
    });
    if (this.stopping) this.run.stop();
    else this.setPhase({ status: "running", step: "live", pid: this.run.pid });
    launched();
    const exit = await this.run.ended;
    this.run = undefined;
    merged.flush();
    for (const listener of this.streams.splice(0)) listener.end();
    return exit;
  }

  private record(chunk: Buffer): void {
    const { clock, bus } = this.services;
    this.logs.append(this.log, chunk);
    this.activity.add(chunk.length, clock.now());
    if (clock.awake() - this.lastOutputEventAt >= SECOND) {
      this.lastOutputEventAt = clock.awake();
      this.publish("monitor:output");
    }
    this.emit("moved");
    bus.emit("moved");
  }

  private async backOff(ms: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const cancel = this.services.clock.after(ms, resolve);
    this.endBackoff = resolve;
    this.setPhase({ status: "running", step: "backoff", restartAt: this.services.clock.now() + ms });
    await promise;
    cancel();
  }

  private finish(ending: Ending): void {
    this.deadlines?.clear();
    this.log.rest();
    this.setPhase(ending);
    if (this.wakesFor(ending)) this.mailbox.postEnd(ending);
    else if (!this.isDismissed) this.mailbox.noteEnd(ending);
    this.publish("monitor:finished");
    if (ending.status !== "stopped") this.publish(ending.status === "completed" ? "monitor:done" : "monitor:error");
  }

  private wakesFor({ status }: Ending): boolean {
    const { onDone, kind, pattern } = this.spec;
    if (this.isDismissed) return onDone !== undefined && !this.stopping?.quietly;
    const isStillAwaited = pattern !== undefined && !this.hasHeard;
    return status !== "completed" || onDone !== undefined || kind === "watcher" || isStillAwaited;
  }

  private setPhase(phase: Phase): void {
    this.phase = phase;
    this.emit("moved");
    this.services.bus.emit("changed");
  }

  private publish(event: string): void {
    const { id: monitorId, phase, outcome: reportedOutcome } = this;
    const exitCode = phase.status === "running" ? undefined : phase.exit.code;
    this.services.bus.emit("event", event, {
      monitorId,
      name: this.spec.name,
      status: phase.status,
      exitCode,
      reportedOutcome,
    });
  }
}

function isDeliberate(by: Stopper | undefined): boolean {
  return by === "agent" || by === "user";
}
