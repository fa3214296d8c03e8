import { loadEmulator } from "../output/emulator.ts";
import type { Pattern } from "../output/pattern.ts";
import type { Launcher } from "../process/command.ts";
import type { Shell, Wiring } from "../process/invocation.ts";
import { whyNoPty } from "../process/pty.ts";
import { isSameJob, jobOf } from "../state/job.ts";
import { checkRunningCount, KEPT_MS, parseId } from "../state/limits.ts";
import type { Exit, MonitorView, OpenMonitor, Stopper } from "../state/views.ts";
import { quote } from "../system/errors.ts";
import { Alarm } from "../time/alarm.ts";
import { MINUTE, SECOND } from "../time/duration.ts";
import { type RestartEnvironment, variableNames } from "./environment.ts";
import { subscribeToPane } from "./herdr.ts";
import { type Beginning, Monitor, type Surroundings } from "./monitor.ts";
import type { Owner } from "./owner.ts";
import type { SavedMonitor } from "./saved-monitor.ts";
import { tryToLookUpPorts } from "./serving.ts";
import { isFolder, isListenedTo, type MonitorRequest, type MonitorSpec, type Outsider, specOf } from "./spec.ts";

const LISTED_AFTER_END_MS = 15 * MINUTE;
const PRUNE_EVERY_MS = 5 * SECOND;

export interface Started {
  monitor: MonitorView;
  /** A live monitor that does the same job. */
  twinId?: string;
  /** Nothing was started, because this kept monitor does the same job. */
  wasRunning?: boolean;
}

export interface Updated {
  before: MonitorView;
  after: MonitorView;
  /** Present if it has been restarted. */
  environment?: RestartEnvironment;
}

/** A command that Pi's bash tool is running. */
export interface BashCall {
  command: string;
  cwd: string;
  pid: number;
  startedAt: number;
  /** Where Pi offers its output. */
  relayPath: string;
  /** Present for a command that the user typed in Pi after `!`, or after `!!`, whose output stays from the model. */
  typedWith?: "!" | "!!";
}

/** Where and for whom a monitor is started. */
export interface Origin {
  cwd: string;
  shell: Shell;
  owner: Owner | undefined;
}

export interface SupervisorSurroundings extends Surroundings {
  launcher: Pick<Launcher, "start" | "checkRoom" | "connectToRelay">;
  takeId(): number;
  removed(monitor: Monitor): void;
}

interface Prepared extends Beginning {
  /** Gives up what was prepared, if it is not going to be started. */
  discard?(): void;
}

/** An engine's monitors: their limit, what can be done to them, and when they are forgotten. */
export class Supervisor {
  private readonly monitors = new Map<string, Monitor>();
  /** How each was started. This holds the environment, so it is never stored. */
  private readonly launches = new WeakMap<Monitor, { shell: Shell; env: MonitorRequest["env"] }>();
  /** Restarts under way. A stop makes one unwanted, and another restart makes it wanted again. */
  private readonly restarting = new Map<Monitor, { isWanted: boolean }>();
  /** The monitor that each reader has open. */
  private readonly shown = new Map<object, string>();
  private readonly pruning: Alarm;

  constructor(private readonly world: SupervisorSurroundings) {
    this.pruning = new Alarm(world.clock, () => this.prune());
  }

  /** Also those that have been dismissed. */
  get all(): Monitor[] {
    return [...this.monitors.values()];
  }

  get listed(): Monitor[] {
    return this.all.filter(({ isDismissed }) => !isDismissed);
  }

  ownedBy(owner: Owner): Monitor[] {
    return this.all.filter((monitor) => monitor.owner === owner);
  }

  /** It is running, about to run again, or being read. */
  isInUse(monitor: Monitor): boolean {
    return monitor.isRunning || this.restarting.has(monitor) || [...this.shown.values()].includes(monitor.id);
  }

  /** Throws what `start` would refuse. */
  check(request: MonitorRequest, cwd: string): MonitorSpec {
    const spec = specOf(request, cwd);
    this.checkRoom(spec);
    return spec;
  }

  /** `vouch` throws if the monitor is no longer wanted. It is asked at the last moment at which that leaves no trace. */
  async start(request: MonitorRequest, { cwd, shell, owner }: Origin, vouch = (): void => {}): Promise<Started> {
    const spec = { ...this.check(request, cwd), variableNames: variableNames(withEnv(shell, request.env).env) };
    const { discard, ...beginning } = await this.prepare(spec, withEnv(shell, request.env));
    try {
      vouch();
      // Nothing waits between this and the launch, or a burst of starts would all see the same room.
      this.checkRoom(spec);
    } catch (error) {
      discard?.();
      throw error;
    }
    const twin = this.all.find(
      (other) => other.isRunning && !other.spec.isPrivate && isSameJob(jobOf(other.spec), jobOf(spec)),
    );
    const monitor = this.create(spec, owner);
    monitor.keep = request.keep === true;
    monitor.serving.isAwaited = spec.startedBy === undefined;
    this.launches.set(monitor, { shell, env: request.env });
    const launched = monitor.begin(beginning);
    // A script can outlast the run that started it, and so wake the agent from outside any run.
    if (spec.startedBy === "script") monitor.outbox.isSelfMade = true;
    if (spec.startedBy) monitor.outbox.remark("started");
    await launched;
    if (spec.kind === "command" && monitor.run?.pid === undefined) await monitor.ended;
    return { monitor: monitor.view(), twinId: twin?.id };
  }

  /** Makes a monitor of a bash call that is running already. */
  async takeOver(call: BashCall, { cwd, owner }: Omit<Origin, "shell">): Promise<MonitorView> {
    const request = { command: call.command, cwd: call.cwd, startedBy: call.typedWith && ("user" as const) };
    const spec = { ...this.check(request, cwd), wasBashCall: true, isPrivate: call.typedWith === "!!" || undefined };
    const relayed = await this.world.launcher.connectToRelay(call.relayPath, call.pid);
    let monitor: Monitor;
    try {
      this.checkRoom(spec);
      monitor = this.create(spec, owner);
    } catch (error) {
      relayed.disconnect();
      throw error;
    }
    const events = {
      caughtUp: () => {
        monitor.outbox.reading.readUpTo(monitor.log.view().end);
        // A port that the system has picked is a server's only if it was printed, which the log shows only now.
        void monitor.serving.findOutIfServer();
      },
      cancelled: () => void this.discard(monitor),
    };
    await monitor.begin({ starter: async (output) => relayed.run(output, events), startedAt: call.startedAt });
    await tryToLookUpPorts([monitor]);
    return monitor.view();
  }

  restore(saved: SavedMonitor, owner: Owner | undefined, exit: Exit): void {
    this.add(Monitor.restore(saved, owner, this.world, exit));
  }

  reportLost(monitor: OpenMonitor, owner: Owner): void {
    this.add(Monitor.lost(monitor, owner, this.world));
  }

  find(id: string): Monitor | undefined {
    return this.monitors.get(parseId("monitor", id));
  }

  async stop(monitor: Monitor, by: Stopper): Promise<void> {
    const restart = this.restarting.get(monitor);
    if (restart) restart.isWanted = false;
    // The agent may still be waiting to hear of an end that someone else was too late to prevent.
    if (by === "agent" || monitor.isRunning) await monitor.stop(by);
    if (by === "agent" || by === "user") monitor.seenTo();
  }

  /**
   * Runs a monitor again under its id, and with its log. Two restarts at once are one, and a stop meanwhile wins.
   * `spareShell` serves if the engine that started the monitor is gone, and its shell with it. `match` is for the new run.
   * Resolves with the environment that it has, unless someone else has stopped or restarted it meanwhile.
   */
  async restart(
    monitor: Monitor,
    spareShell: Shell,
    by: Outsider | "agent" = "user",
    match?: Pattern,
  ): Promise<RestartEnvironment | undefined> {
    const underWay = this.restarting.get(monitor);
    if (underWay) {
      underWay.isWanted = true;
      if (match) monitor.setMatch(match);
      return undefined;
    }
    const restart = { isWanted: true };
    this.restarting.set(monitor, restart);
    try {
      const { shell, environment } = this.shellForRestart(monitor, spareShell);
      // First, so that a restart which is refused leaves the monitor as it was.
      requireFolder(monitor);
      this.checkRoom(monitor.spec, monitor);
      const { discard, ...beginning } = await this.prepare(
        { ...monitor.spec, match: match?.source ?? monitor.spec.match },
        shell,
      );
      await expectPortAgain(monitor);
      const isReadyAwaited = monitor.isRunning && monitor.serving.isAwaited;
      if (restart.isWanted && monitor.isRunning) await monitor.stopForRestart();
      if (!restart.isWanted) {
        discard?.();
        return undefined;
      }
      monitor.outbox.clearForRestart();
      if (match) monitor.setMatch(match);
      if (!monitor.owner) monitor.unattendedSince = this.world.clock.now();
      monitor.serving.isAwaited = by === "agent" || isReadyAwaited;
      const launched = monitor.begin(beginning);
      this.supersede(monitor.spec);
      if (by === "script") monitor.outbox.isSelfMade = true;
      if (by !== "agent") monitor.outbox.remark(by === "user" ? "restarted" : "restarted-by-script");
      await launched;
      return environment;
    } finally {
      this.restarting.delete(monitor);
      monitor.restartIsOver();
    }
  }

  dismiss(monitor: Monitor): void {
    if (monitor.isRunning) throw new Error(`Monitor #${monitor.id} is still running. Stop it first.`);
    monitor.isDismissed = true;
    // Out of sight, no one could unmute it.
    monitor.outbox.mute(false);
    monitor.seenTo();
    monitor.touch();
    this.prune();
  }

  /** Keeps a monitor from being pruned while `reader` shows it. */
  show(reader: object, id: string | undefined): void {
    if (id === undefined) this.shown.delete(reader);
    else this.shown.set(reader, id);
  }

  /** Stops a monitor without a word, and removes it with its log. */
  async discard(monitor: Monitor): Promise<void> {
    await this.stop(monitor, "agent");
    this.remove(monitor);
  }

  close(): void {
    this.pruning.clear();
  }

  private create(spec: MonitorSpec, owner: Owner | undefined): Monitor {
    const id = String(this.world.takeId());
    const monitor = new Monitor(id, spec, this.world.logs.create(id), this.world);
    monitor.startedIn = owner?.sessionId;
    monitor.unattendedSince = owner ? undefined : this.world.clock.now();
    monitor.outbox.moveTo(owner);
    this.supersede(spec);
    this.add(monitor);
    return monitor;
  }

  private supersede(spec: MonitorSpec): void {
    // The agent could not see the monitor that has taken the place of its own.
    if (spec.isPrivate) return;
    for (const earlier of this.all) {
      if (!earlier.isRunning && isSameJob(jobOf(earlier.spec), jobOf(spec))) earlier.supersede();
    }
  }

  private shellForRestart(monitor: Monitor, spareShell: Shell): { shell: Shell; environment: RestartEnvironment } {
    const launch = this.launches.get(monitor);
    const sessionShell = monitor.owner?.shell;
    const shell = withEnv(sessionShell ?? launch?.shell ?? spareShell, launch?.env);
    const missing = (monitor.spec.variableNames ?? []).filter((name) => shell.env[name] === undefined);
    // A bash call has had the environment of the session whose engine this is.
    const isSessionsOwn = sessionShell !== undefined && (launch ? !launch.env : monitor.spec.wasBashCall === true);
    if (launch || isSessionsOwn) return { shell, environment: { source: "first", isSessionsOwn, missing } };
    return { shell, environment: { source: sessionShell ? "session" : "caller", isSessionsOwn, missing } };
  }

  private add(monitor: Monitor): void {
    this.monitors.set(monitor.id, monitor);
    if (!this.pruning.isSet) this.pruning.setIn(PRUNE_EVERY_MS);
  }

  private remove(monitor: Monitor): void {
    if (!this.monitors.delete(monitor.id)) return;
    monitor.owner?.inbox.forget(monitor.outbox);
    this.world.logs.remove(monitor.log);
    this.world.removed(monitor);
  }

  private checkRoom(spec: MonitorSpec, replaced?: Monitor): void {
    checkRunningCount(this.all.filter((each) => each.isRunning && each !== replaced).length);
    // A run that is replaced leaves its descriptors to the next.
    if (spec.kind === "herdr" || !replaced?.run) this.world.launcher.checkRoom();
  }

  /** A Herdr pane is subscribed to before its monitor exists, so that a bad one is refused and leaves no trace. */
  private async prepare(spec: MonitorSpec, shell: Shell): Promise<Prepared> {
    if (spec.kind === "herdr") {
      const pane = await subscribeToPane(spec.target, shell.env);
      return {
        starter: async (output) => pane.pipeTo(output),
        outcome: { status: pane.status },
        discard: () => pane.stop(),
      };
    }
    // Here a failure is a refusal.
    if (spec.terminal) loadEmulator();
    const obstacle = wiringOf(spec) === "pipes" ? undefined : await whyNoPty();
    if (obstacle && spec.terminal) throw new Error(`It cannot have a terminal, so nothing was started. ${obstacle}.`);
    const launch = { command: spec.target, cwd: spec.cwd, shell, wiring: obstacle ? "pipes" : wiringOf(spec) } as const;
    return { starter: (output) => this.world.launcher.start({ ...launch, output }), lacksPty: obstacle };
  }

  private prune(): void {
    const now = this.world.clock.now();
    for (const monitor of this.all) {
      const { phase, unattendedSince = now } = monitor;
      if (phase.status === "running") {
        if (phase.step !== "stopping" && now - unattendedSince >= KEPT_MS) void this.stop(monitor, "unattended");
        continue;
      }
      const isWaitedFor = monitor.keep || monitor.health.isWaitedFor;
      const isOld = now - phase.endedAt >= (isWaitedFor ? KEPT_MS : LISTED_AFTER_END_MS);
      if ((isOld || monitor.isDismissed) && !monitor.outbox.isPending && !this.isInUse(monitor)) this.remove(monitor);
    }
    if (this.monitors.size > 0) this.pruning.setIn(PRUNE_EVERY_MS);
  }
}

function withEnv(shell: Shell, env: MonitorRequest["env"]): Shell {
  return { ...shell, env: { ...shell.env, ...env } };
}

function requireFolder({ id, spec }: Monitor): void {
  if (spec.kind === "herdr" || isFolder(spec.cwd)) return;
  throw new Error(
    `The folder of monitor #${id}, ${quote(spec.cwd)}, is gone, so nothing was stopped or restarted. Put it back, or start a new monitor.`,
  );
}

/** A bash call could not be given `ready`. If it has turned out to be a server, a restart waits as if it had been. */
async function expectPortAgain(monitor: Monitor): Promise<void> {
  if (!monitor.spec.wasBashCall || monitor.spec.ready) return;
  if (await monitor.serving.findOutIfServer()) monitor.spec = { ...monitor.spec, ready: { port: "any" } };
}

function wiringOf(spec: MonitorSpec): Wiring {
  if (spec.terminal) return "terminal";
  return isListenedTo(spec) ? "lines" : "pipes";
}
