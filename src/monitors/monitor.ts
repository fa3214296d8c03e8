import { EventEmitter } from "node:events";
import type { Cause } from "../output/cause.ts";
import { Interleaver } from "../output/interleaver.ts";
import type { LogFile } from "../output/log-file.ts";
import type { LogFolder } from "../output/log-folder.ts";
import type { Pattern } from "../output/pattern.ts";
import { type Tail, tailOf, tailOfRun } from "../output/tail.ts";
import type { Run, Stream } from "../process/run.ts";
import { describeEnding, describePhase, monitorLabel } from "../state/describe.ts";
import { jobOf } from "../state/job.ts";
import type {
  Ending,
  Exit,
  MonitorView,
  Need,
  OpenMonitor,
  Outcome,
  Phase,
  ScreenView,
  Stopper,
} from "../state/views.ts";
import { oneLine } from "../text/text.ts";
import type { Cancel, Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import type { RunOutcome } from "../wakes/holds.ts";
import { Activity } from "./activity.ts";
import { Backoff } from "./backoff.ts";
import { Deadlines } from "./deadlines.ts";
import { causeOfFailure, LAST_LINES, mayHaveLackedInput } from "./failure.ts";
import { Health } from "./health.ts";
import { listenersFor } from "./hearing.ts";
import type { Listener } from "./listener.ts";
import type { Notice } from "./news.ts";
import { Observations } from "./observations.ts";
import { Outbox } from "./outbox.ts";
import type { Owner } from "./owner.ts";
import type { SavedMonitor } from "./saved-monitor.ts";
import { Serving } from "./serving.ts";
import { isAwaited, isListenedTo, type MonitorSpec, wakesOn } from "./spec.ts";
import { Console } from "./terminal/console.ts";
import type { Input } from "./terminal/input.ts";

const QUICK_END_MS = 10 * SECOND;
const LINES_ABOUT_INPUT = 5;
const STARTED_ON_PIPES = "That is because it was started with no pattern, and ends with a restart";
const ASKS_FOR_SECRET = "is asking for a password";
const LAST_LINES_BYTES = 32 * 1024;

/** Starts one run of a monitor, whose output it passes on. Never rejects. */
type Starter = (output: (stream: Stream, chunk: Buffer) => void) => Promise<Run>;

export interface Beginning {
  starter: Starter;
  /** A state that is known already, and so no news. */
  outcome?: Outcome;
  startedAt?: number;
  lacksPty?: string;
}

export interface Surroundings {
  clock: Clock;
  logs: LogFolder;
  /** What `save` returns has changed. */
  edited(monitor: Monitor): void;
  /** It is in a new state. */
  changed(): void;
  /** Something that only a viewer cares about has moved: output, or progress. */
  moved(): void;
  /** Calls the person: in its owner's Pi, if there is one. */
  announce(need: Need, monitor: Monitor): void;
}

/** One monitor from start to end: its runs, its log, and how it ends. */
export class Monitor extends EventEmitter<{ moved: [] }> {
  readonly outbox: Outbox;
  readonly serving: Serving;
  readonly observations: Observations;
  phase: Phase = { status: "running", step: "live" };
  health = new Health();
  run: Run | undefined;
  /** Resolves when the monitor has ended. */
  ended: Promise<unknown> = Promise.resolve();
  /** It outlives its Pi. */
  keep = false;
  /** The session that started it, or took it along. */
  startedIn: string | undefined;
  /** Since when no Pi has had it. */
  unattendedSince: number | undefined;
  /** Out of sight, and there only until its wake has gone. */
  isDismissed = false;
  /** The errors of its last run, if that has failed. */
  cause: Cause | undefined;
  /** The terminal of the run that is under way, if it has one. */
  console: Console | undefined;
  /** What a full-screen program showed when it ended. */
  private lastScreen: ScreenView | undefined;
  private hasCalledForSecret = false;
  private lacksPty: string | undefined;
  private inputOffset: number | undefined;
  private readonly activity = new Activity();
  private deadlines: Deadlines | undefined;
  private streams: Listener[] = [];
  private startedAt = 0;
  private restarts = 0;
  private stopping: { by: Stopper; quietly: boolean } | undefined;
  private isRestarting = false;
  private backoff: Backoff | undefined;
  private lastOutputEventAt = Number.NEGATIVE_INFINITY;

  constructor(
    readonly id: string,
    public spec: MonitorSpec,
    readonly log: LogFile,
    private readonly world: Surroundings,
  ) {
    super();
    this.setMaxListeners(0);
    this.outbox = new Outbox(this, world.clock, () => world.edited(this));
    const server = {
      pid: () => this.run?.pid,
      log: () => this.log.view(),
      notify: (notice: Notice) => this.stopping ?? this.outbox.postNotice(notice),
      withdraw: (kind: Notice["kind"]) => this.outbox.withdrawNotice(kind),
      listensAgain: () => this.outbox.listensAgain(),
      changed: () => {
        this.outbox.postNote();
        this.emit("moved");
        world.changed();
      },
    };
    this.serving = new Serving(server, world.clock);
    this.observations = new Observations({
      outbox: this.outbox,
      health: () => this.health,
      now: () => world.clock.now(),
      isUnwanted: () => this.isUnwanted,
      heard: () => this.emit("moved"),
      progressed: () => {
        this.deadlines?.renew();
        world.moved();
      },
      signalled: (outcome) => this.signal(outcome),
    });
  }

  /** A monitor from the journal of an engine that is gone. If it was running, `exit` says how its processes were ended. */
  static restore(saved: SavedMonitor, owner: Owner | undefined, world: Surroundings, exit: Exit): Monitor {
    const { view } = saved;
    const monitor = new Monitor(view.id, saved.spec, world.logs.reopen(view.log), world);
    monitor.phase = view.phase;
    monitor.keep = view.keep;
    monitor.startedAt = view.startedAt;
    monitor.restarts = view.restarts;
    monitor.lacksPty = view.lacksPty;
    monitor.observations.reset(view.outcome, view.progress);
    monitor.serving.restore(view);
    monitor.activity.lastAt = view.lastOutputAt;
    monitor.startedIn = saved.startedIn;
    monitor.unattendedSince = saved.unattendedSince;
    monitor.cause = saved.cause;
    monitor.health = Health.restore(view, saved.callsWhenAnswered);
    monitor.outbox.isMuted = view.isMuted === true;
    monitor.isDismissed = saved.isDismissed === true;
    monitor.outbox.restore(saved.outbox);
    monitor.outbox.moveTo(owner);
    if (view.phase.status === "running")
      monitor.findGone(view.phase.step === "stopping" ? view.phase.by : "crash", exit);
    return monitor;
  }

  /** A monitor that its session remembers, but that no journal does. */
  static lost(remembered: OpenMonitor, owner: Owner, world: Surroundings): Monitor {
    const { id, name, command = name, cwd = "", ending, isPrivate } = remembered;
    const spec = { kind: "command", target: command, name, cwd, terminal: false, isPrivate } as const;
    const monitor = new Monitor(id, spec, world.logs.create(id), world);
    monitor.startedAt = world.clock.now();
    monitor.outbox.moveTo(owner);
    monitor.findGone("crash", {}, ending);
    return monitor;
  }

  get isRunning(): boolean {
    return this.phase.status === "running";
  }

  /** A restart has ended one run and is about to begin the next, which is no end to anyone who waits. */
  get isBetweenRuns(): boolean {
    return this.isRestarting && !this.isRunning;
  }

  get owner(): Owner | undefined {
    return this.outbox.owner;
  }

  /** The agent has been promised a wake at its end, and that end can be expected, as a server's cannot. */
  get isEndAwaited(): boolean {
    const { spec } = this;
    const isServer = spec.ready !== undefined || (spec.wasBashCall === true && this.serving.isServer);
    return this.isRunning && isAwaited(spec) && !isServer && !spec.isPrivate && !this.outbox.isMuted;
  }

  /** Resolves once the first run has been launched. */
  begin({ starter, outcome, startedAt = this.world.clock.now(), lacksPty }: Beginning): Promise<void> {
    if (this.startedAt > 0) this.countRestart();
    this.startedAt = startedAt;
    this.stopping = undefined;
    this.observations.reset(outcome);
    this.lacksPty = lacksPty;
    this.cause = undefined;
    this.health = new Health();
    this.isDismissed = false;
    this.outbox.isSelfMade = this.owner?.inbox.isInWakeRun === true;
    this.deadlines = new Deadlines(this.spec, this.world.clock, {
      stop: (by) => void this.stop(by),
      notify: (notice) => this.outbox.postNotice(notice),
      withdraw: (kind) => this.outbox.withdrawNotice(kind),
      listensOnPort: () => this.serving.findOutIfServer(),
    });
    this.setPhase({ status: "running", step: "live" });
    this.publish("monitor:started");
    return new Promise((launched) => {
      this.ended = this.supervise(starter, launched).then((ending) => this.finish(ending));
    });
  }

  /** A stop by someone's wish withdraws pending wakes at once. The agent is spared the news of its own. */
  async stop(by: Stopper): Promise<void> {
    if (isDeliberate(by)) this.outbox.clear();
    if (!this.isRunning) return;
    const outranks = by === "agent" || (isDeliberate(by) && this.stopping?.by !== "agent");
    if (!this.stopping || outranks) this.stopping = { by, quietly: by === "agent" };
    await this.endRun(this.stopping.by);
  }

  stopForRestart(): Promise<void> {
    this.outbox.clearForRestart();
    this.stopping = { by: "user", quietly: true };
    this.isRestarting = true;
    return this.endRun("user");
  }

  /** The next run has begun, or has been called off. */
  restartIsOver(): void {
    this.isRestarting = false;
    this.emit("moved");
  }

  /** The agent has read the status and these lines itself. Returns the prompts that it would otherwise miss. */
  markRead(isKnown: (line: string) => boolean): string[] {
    for (const listener of this.streams) listener.markRead(isKnown);
    return this.outbox.markRead(isKnown);
  }

  requireRunning(): void {
    if (!this.isRunning)
      throw new Error(
        `Monitor #${this.id} has ended (${describePhase(this.view(), 0)}). Restart it, or start a new one.`,
      );
  }

  requireConsole(): Console {
    this.requireRunning();
    if (this.console && this.run?.keyboard) return this.console;
    throw new Error(
      `Monitor #${this.id} has no terminal to type into. Start the command again with terminal: true, or with run --terminal.`,
    );
  }

  /** Throws at once if it cannot be typed. */
  type(input: Input): Promise<void> {
    const typing = this.requireConsole().type(input);
    this.inputOffset = this.log.view().end;
    for (const listener of this.streams) listener.markAnswered();
    return typing;
  }

  /** For a change that was made from outside, so that it is saved and shown. */
  touch(): void {
    this.world.edited(this);
    this.world.changed();
  }

  setKeep(keep: boolean): void {
    this.keep = keep;
    this.touch();
  }

  /** `reason` goes on from the monitor's name. */
  callPerson(reason: string, advice?: string): void {
    this.health.needsYou = reason;
    this.touch();
    this.world.announce({ item: monitorLabel({ id: this.id, name: this.spec.name }), reason, advice }, this);
  }

  /** With no Pi to tell, the fault in calling the person waits where they will look. */
  callHasFailed(complaint: string): void {
    if (this.health.needsYou === undefined) return;
    this.health.needsYou += `. ${complaint}`;
    this.touch();
  }

  runEnded(outcome: RunOutcome): void {
    if (!this.health.callsWhenAnswered) return;
    if (this.health.runEnded(outcome))
      this.callPerson(`has ended, and the agent's answer is ready (${describePhase(this.view(), 0)})`);
    else this.touch();
  }

  /** Its job has been started again, by another monitor. */
  supersede(): void {
    if (this.isRunning || this.isBetweenRuns || this.health.isSuperseded) return;
    this.health.supersede();
    this.outbox.dropNote();
    this.touch();
  }

  seenTo(): void {
    if (!this.health.isWaitedFor) return;
    this.health.seenTo();
    this.touch();
  }

  /** Applies to the lines that come from now on. */
  setMatch(pattern: Pattern): void {
    if (!isListenedTo(this.spec) && !this.spec.terminal) this.lacksPty = STARTED_ON_PIPES;
    this.spec = { ...this.spec, match: pattern.source };
    this.observations.hasHeard = false;
    for (const listener of this.streams) listener.want(pattern);
    this.outbox.withdrawNotice("pattern-failed");
    this.world.changed();
  }

  onMove(listener: () => void): Cancel {
    this.on("moved", listener);
    return () => this.off("moved", listener);
  }

  tail(count: number, maxBytes: number): Tail {
    const { screen } = this;
    if (screen) return { lines: screen.lines.slice(-count), earlierBytes: 0 };
    return tailOf(this.log.view(), count, maxBytes, this.log.unsaved);
  }

  /** The last lines of the current run from the offset `since` on, or else all of its screen. */
  lastLines(count: number, since?: number): string[] {
    const log = this.log.view();
    const maxBytes = since === undefined ? LAST_LINES_BYTES : Math.min(LAST_LINES_BYTES, log.end - since);
    return this.screen?.lines ?? tailOfRun(log, count, maxBytes, this.log.unsaved);
  }

  view(): MonitorView {
    const { spec, owner } = this;
    const prompt = this.console?.prompt;
    return {
      id: this.id,
      name: spec.name,
      kind: spec.kind,
      ...jobOf(spec),
      startedBy: spec.startedBy,
      isMovedCall: spec.wasBashCall && this.restarts === 0,
      isPrivate: spec.isPrivate,
      lacksPty: this.lacksPty,
      keep: this.keep,
      owner: owner && { holder: owner.holder, sessionId: owner.sessionId },
      wakesOn: wakesOn(spec),
      phase: this.phase,
      startedAt: this.startedAt,
      lastOutputAt: this.activity.lastAt,
      restarts: this.restarts,
      ...this.serving.view(spec.ready),
      inputOffset: this.inputOffset,
      screen: this.screen,
      isWaitingForInput: this.console?.isWaitingForInput,
      isTakenOver: this.console?.person !== undefined,
      isMuted: this.outbox.isMuted,
      ...this.health.view(),
      ...(prompt && { headline: { text: oneLine(prompt), at: this.activity.lastAt ?? 0, isError: false } }),
      progress: this.observations.progress,
      outcome: this.observations.outcome,
      log: this.log.view(),
      activity: this.activity.view(this.world.clock.now()),
      cost: owner?.inbox.costOf(this.outbox) ?? { wakes: 0, tokens: 0 },
    };
  }

  save(): SavedMonitor {
    const { spec, startedIn, unattendedSince, isDismissed, cause } = this;
    const view = { ...this.view(), activity: [], screen: undefined, isTakenOver: undefined };
    const callsWhenAnswered = this.health.callsWhenAnswered || undefined;
    const outbox = this.outbox.save();
    return { view, spec, outbox, startedIn, unattendedSince, isDismissed, cause, callsWhenAnswered };
  }

  private get screen(): ScreenView | undefined {
    return this.console ? this.console.screen.view : this.lastScreen;
  }

  private get isUnwanted(): boolean {
    return isDeliberate(this.stopping?.by);
  }

  private findGone(by: Stopper, exit: Exit, earlierEnding?: string): void {
    this.stopping = { by, quietly: by === "agent" };
    this.withdrawCallForSecret();
    this.finish({ status: "stopped", by, earlierEnding, exit, endedAt: this.world.clock.now() });
  }

  private async endRun(by: Stopper): Promise<void> {
    this.deadlines?.clear();
    this.setPhase({ status: "running", step: "stopping", by, pid: this.run?.pid });
    this.run?.stop();
    this.backoff?.cutShort();
    await this.ended;
  }

  private async supervise(starter: Starter, launched: () => void): Promise<Ending> {
    const { clock } = this.world;
    const backoff = new Backoff(clock);
    this.backoff = backoff;
    for (; ; this.countRestart()) {
      const began = clock.awake();
      const exit = await this.runOnce(starter, launched);
      const uptimeMs = clock.awake() - began;
      const isQuickEnd = uptimeMs < QUICK_END_MS && !this.serving.hasStayedReady;
      const hasCrashed = exit.code !== 0 && this.spec.kind === "watcher";
      const delay = hasCrashed && !this.stopping ? backoff.delayAfterCrash(uptimeMs) : undefined;
      if (delay !== undefined) {
        this.health.failed(this.lastLines(LAST_LINES), clock.now());
        const waited = backoff.wait(delay);
        this.setPhase({ status: "running", step: "backoff", restartAt: clock.now() + delay });
        await waited;
      }
      const endedAt = clock.now();
      const hasFailed = this.stopping ? this.stopping.by === "timeout" : exit.code !== 0 && delay === undefined;
      if (hasFailed) {
        this.cause = await causeOfFailure(this.spec, this.log.view(), () => !this.isUnwanted);
        this.health.failed(this.cause?.text.split("\n") ?? this.lastLines(LAST_LINES), endedAt);
      }
      if (this.stopping) return { status: "stopped", by: this.stopping.by, exit, endedAt };
      if (delay !== undefined) continue;
      const lackedInput = isQuickEnd && mayHaveLackedInput(this.spec, exit, this.lastLines(LINES_ABOUT_INPUT));
      const ending = { exit, endedAt, mayHaveLackedInput: lackedInput };
      if (hasCrashed) return { status: "down", ...ending };
      return { status: exit.code === 0 ? "completed" : "error", ...ending };
    }
  }

  private countRestart(): void {
    this.restarts++;
    this.log.markRestart();
  }

  private async runOnce(starter: Starter, launched: () => void): Promise<Exit> {
    const { clock } = this.world;
    const listeners = listenersFor(this.spec, this.observations, this.outbox, clock);
    this.streams = Object.values(listeners);
    const isReadingPaused = (): boolean => this.run?.isWaitingForTurn?.() === true;
    const merged = new Interleaver((chunk) => this.record(chunk), clock, isReadingPaused);
    this.serving.beginRun(this.spec.ready, this.restarts === 0);
    this.lastScreen = undefined;
    this.console = this.spec.terminal ? this.newConsole() : undefined;
    this.run = await starter((stream, chunk) => {
      this.deadlines?.sawOutput(stream === "stdout");
      this.console?.write(chunk);
      merged.write(stream, chunk);
      listeners[stream].write(chunk);
      this.serving.write(stream, chunk);
    });
    if (this.stopping) this.run.stop();
    else this.setPhase({ status: "running", step: "live", pid: this.run.pid });
    launched();
    const exit = await this.run.ended;
    this.run = undefined;
    merged.flush();
    this.serving.endRun();
    this.closeConsole();
    for (const listener of this.streams.splice(0)) listener.end();
    return exit;
  }

  private newConsole(): Console {
    const program = {
      run: () => this.run,
      asked: (isEvident: boolean) => this.stopping ?? this.outbox.postQuestion(isEvident),
      changed: () => {
        if (!this.console?.isWaitingForInput || this.console.person) this.withdrawQuestion();
        this.followSecretPrompt();
        this.emit("moved");
        this.world.moved();
      },
    };
    return new Console(program, this.world.clock);
  }

  /** Calls the person once for each prompt that hides its answer, unless they have the terminal already. */
  private followSecretPrompt(): void {
    if (!this.console?.isAskingForSecret) {
      this.hasCalledForSecret = false;
      this.withdrawCallForSecret();
    } else if (!this.hasCalledForSecret && !this.console.person && !this.stopping) {
      this.hasCalledForSecret = true;
      this.callPerson(ASKS_FOR_SECRET, `Type it with: pi-monitors attach ${this.id}`);
    }
  }

  private withdrawCallForSecret(): void {
    if (this.health.needsYou?.startsWith(ASKS_FOR_SECRET)) this.seenTo();
  }

  private withdrawQuestion(): void {
    if (this.outbox.notices.some(({ kind }) => kind === "question")) this.console?.forgetQuestion();
    this.outbox.withdrawNotice("question");
  }

  private closeConsole(): void {
    const { console } = this;
    if (!console) return;
    if (console.person) this.outbox.remark("handed-back");
    this.lastScreen = console.screen.view;
    this.console = undefined;
    console.end();
    this.followSecretPrompt();
    this.outbox.withdrawNotice("question");
  }

  private record(chunk: Buffer): void {
    const { clock, logs } = this.world;
    logs.append(this.log, chunk);
    this.activity.add(chunk.length, clock.now());
    if (clock.awake() - this.lastOutputEventAt >= SECOND) {
      this.lastOutputEventAt = clock.awake();
      this.publish("monitor:output");
      this.world.edited(this);
    }
    this.emit("moved");
    this.world.moved();
  }

  private signal(outcome: Outcome): void {
    if (!this.spec.onSignal || this.deadlines?.signalsHaveExpired || this.isUnwanted) return;
    this.outbox.postSignal(outcome);
    this.publish("monitor:signal");
  }

  private finish(ending: Ending): void {
    this.deadlines?.clear();
    this.log.rest();
    this.setPhase(ending);
    if (this.wakesFor(ending)) this.outbox.postEnd(ending, this.startedIn);
    else if (!this.stopping?.quietly) this.outbox.noteEnd(ending);
    if (ending.status === "down") this.callPerson("is down, as it keeps crashing", "/monitors shows its output.");
    else if (this.spec.isPrivate && !this.isUnwanted)
      this.callPerson(`has ended (${describeEnding(ending)})`, "/monitors shows its output.");
    else if (this.keep && !this.owner && !this.isUnwanted)
      this.callPerson(`ended while no Pi was open (${describeEnding(ending)})`);
    this.publish("monitor:finished");
    if (ending.status !== "stopped") this.publish(ending.status === "completed" ? "monitor:done" : "monitor:error");
  }

  private wakesFor({ status }: Ending): boolean {
    const { spec } = this;
    if (spec.isPrivate) return false;
    if (this.isUnwanted) return isAwaited(spec) && !this.stopping?.quietly;
    const isLineAwaited = spec.match !== undefined && !this.observations.hasHeard;
    const isServer = this.serving.wasReady || (spec.ready !== undefined && this.serving.isAwaited);
    return status !== "completed" || isAwaited(spec) || spec.kind === "watcher" || isLineAwaited || isServer;
  }

  private setPhase(phase: Phase): void {
    this.phase = phase;
    this.emit("moved");
    this.touch();
  }

  private publish(event: string): void {
    const { phase } = this;
    if (this.spec.isPrivate) return;
    this.owner?.publish(event, {
      monitorId: this.id,
      name: this.spec.name,
      status: phase.status,
      exitCode: phase.status === "running" ? undefined : phase.exit.code,
      reportedOutcome: this.observations.outcome,
    });
  }
}

function isDeliberate(by: Stopper | undefined): boolean {
  return by === "agent" || by === "user" || by === "other-session";
}
