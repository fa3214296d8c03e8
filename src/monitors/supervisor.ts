import type { Services } from "../engine/services.ts";
import { knownIds, MAX_RUNNING_MONITORS, parseId } from "../limits.ts";
import type { LogFolder } from "../output/log-folder.ts";
import type { Launch } from "../process/command.ts";
import { describePhase } from "../store/describe.ts";
import type { MonitorView, Outcome, Progress } from "../store/state.ts";
import { Alarm } from "../time/alarm.ts";
import { MINUTE, SECOND } from "../time/duration.ts";
import { subscribeToPane } from "./herdr.ts";
import { Monitor, type Starter } from "./monitor.ts";
import { asProgress } from "./records.ts";
import { identityOf, isListenedTo, type MonitorRequest, type MonitorSpec, specOf } from "./spec.ts";

const KEPT_AFTER_END_MS = 15 * MINUTE;
const PRUNE_EVERY_MS = 5 * SECOND;

export interface Started {
  monitor: MonitorView;
  /** A live monitor that does the same job. */
  twinId?: string;
}

interface Prepared {
  starter: Starter;
  outcome?: Outcome;
  /** Gives up what was prepared, if it is not going to be started. */
  discard?(): void;
}

/** The session's monitors: their ids, their limit, what can be done to them, and when they are forgotten. */
export class Supervisor {
  private readonly monitors = new Map<string, Monitor>();
  /** Out of sight, but kept until their wakes have gone. */
  private readonly dismissed = new WeakSet<Monitor>();
  /** Restarts under way. A stop makes one unwanted, and another restart makes it wanted again. */
  private readonly restarting = new Map<Monitor, { isWanted: boolean }>();
  /** The monitor that each reader has open. */
  private readonly shown = new Map<object, string>();
  private readonly pruning: Alarm;
  private isClosed = false;

  constructor(
    private readonly services: Services,
    private readonly logs: LogFolder,
    public lastId: number,
  ) {
    this.pruning = new Alarm(services.clock, () => this.prune());
  }

  /** Also those that have been dismissed. */
  get all(): Monitor[] {
    return [...this.monitors.values()];
  }

  get listed(): Monitor[] {
    return this.all.filter((monitor) => !this.dismissed.has(monitor));
  }

  /** Throws what `start` would refuse. */
  check(request: MonitorRequest): MonitorSpec {
    const spec = specOf(request, this.services.session.cwd);
    this.checkRoom();
    return spec;
  }

  async start(request: MonitorRequest, signal?: AbortSignal): Promise<Started> {
    const spec = this.check(request);
    const { starter, outcome } = await this.prepare(spec);
    // Other starts may have taken the last descriptors meanwhile. From here to the launch nothing waits.
    if (spec.kind !== "herdr") this.services.launcher.checkRoom();
    const twin = this.all.find((other) => other.isRunning && identityOf(other.spec) === identityOf(spec));
    const monitor = new Monitor(String(++this.lastId), spec, this.logs, this.services);
    this.monitors.set(monitor.id, monitor);
    if (!this.pruning.isSet) this.pruning.setIn(PRUNE_EVERY_MS);
    await monitor.begin(starter, outcome);
    if (signal?.aborted || this.isClosed) await monitor.stop("agent");
    if (spec.kind === "command" && monitor.run?.pid === undefined) await monitor.ended;
    return { monitor: monitor.view(), twinId: twin?.id };
  }

  get(givenId: string): Monitor {
    const id = parseId("monitor", givenId);
    const monitor = this.monitors.get(id);
    if (monitor) return monitor;
    const cause = this.wasOnce(id) ? `Monitor #${id} has ended, and its log is gone` : `There is no monitor #${id}`;
    throw new Error(
      `${cause}. ${knownIds(
        "monitor",
        this.listed.map((each) => each.id),
      )}`,
    );
  }

  /** Returns nothing for a monitor that has been pruned. */
  async stop(givenId: string, by: "agent" | "user"): Promise<MonitorView | undefined> {
    const id = parseId("monitor", givenId);
    if (by === "agent" && this.wasOnce(id) && !this.monitors.has(id)) return undefined;
    const monitor = this.get(id);
    const restart = this.restarting.get(monitor);
    if (restart) restart.isWanted = false;
    // The agent may still be waiting to hear of an end that the user was too late to prevent.
    if (by === "agent" || monitor.isRunning) await monitor.stop(by);
    return monitor.view();
  }

  /** Runs a monitor again under its id, and with its log. Two restarts at once are one, and a stop meanwhile wins. */
  async restart(id: string): Promise<void> {
    const monitor = this.get(id);
    const underWay = this.restarting.get(monitor);
    if (underWay) {
      underWay.isWanted = true;
      return;
    }
    const restart = { isWanted: true };
    this.restarting.set(monitor, restart);
    try {
      // First, so that a restart which is refused leaves the monitor as it was.
      const { starter, outcome, discard } = await this.prepare(monitor.spec, monitor);
      if (restart.isWanted && monitor.isRunning) await monitor.stopForRestart();
      if (!restart.isWanted || this.isClosed) return discard?.();
      monitor.mailbox.clear();
      this.dismissed.delete(monitor);
      await monitor.begin(starter, outcome);
    } finally {
      this.restarting.delete(monitor);
    }
  }

  dismiss(id: string): void {
    const monitor = this.get(id);
    if (monitor.isRunning) throw new Error(`Monitor #${monitor.id} is still running. Stop it first.`);
    this.dismissed.add(monitor);
    this.prune();
    this.services.bus.emit("changed");
  }

  update(id: string, given: Progress): MonitorView {
    const monitor = this.running(id);
    // A model that must fill every field says "no total" with a zero.
    const progress = asProgress({ ...given, total: given.total || undefined });
    if (!progress) throw new Error(`current ${given.current} and total ${given.total} must be numbers of 0 or more.`);
    monitor.progressed(progress);
    return monitor.view();
  }

  type(id: string, text: string, end: boolean): void {
    this.running(id).type(text, end);
  }

  /** Keeps a monitor from being pruned while `reader` shows it. */
  show(reader: object, id: string | undefined): void {
    if (id === undefined) this.shown.delete(reader);
    else this.shown.set(reader, id);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.pruning.clear();
    await Promise.all(this.all.map((monitor) => monitor.stop("agent")));
  }

  private running(id: string): Monitor {
    const monitor = this.get(id);
    if (monitor.isRunning) return monitor;
    throw new Error(`Monitor #${monitor.id} has ended (${describePhase(monitor.view(), 0)}). Start a new one.`);
  }

  private wasOnce(id: string): boolean {
    return Number(id) >= 1 && Number(id) <= this.lastId;
  }

  private checkRoom(replaced?: Monitor): void {
    if (this.isClosed) throw new Error("The session is closing, so nothing was started.");
    this.services.launcher.checkRoom();
    if (this.all.filter((each) => each.isRunning && each !== replaced).length < MAX_RUNNING_MONITORS) return;
    throw new Error(`${MAX_RUNNING_MONITORS} monitors are running, which is the limit. Stop one first.`);
  }

  /** A Herdr pane is subscribed to before its monitor exists, so that a bad one is refused and leaves no trace. */
  private async prepare(spec: MonitorSpec, replaced?: Monitor): Promise<Prepared> {
    const { launcher, session } = this.services;
    const shell = { ...session.shell, env: { ...session.shell.env, ...spec.env } };
    const pane = spec.kind === "herdr" ? await subscribeToPane(spec.target, shell.env) : undefined;
    try {
      this.checkRoom(replaced);
    } catch (error) {
      pane?.stop();
      throw error;
    }
    if (pane) {
      return {
        starter: async (output) => pane.pipeTo(output),
        outcome: { status: pane.status },
        discard: () => pane.stop(),
      };
    }
    const wiring = wiringOf(spec);
    return { starter: (output) => launcher.start({ command: spec.target, cwd: spec.cwd, shell, wiring, output }) };
  }

  private prune(): void {
    const { clock, inbox } = this.services;
    const shown = new Set(this.shown.values());
    for (const monitor of this.all) {
      const { phase, mailbox, id } = monitor;
      if (phase.status === "running" || inbox.isPending(mailbox) || shown.has(id) || this.restarting.has(monitor))
        continue;
      if (clock.now() - phase.endedAt < KEPT_AFTER_END_MS && !this.dismissed.has(monitor)) continue;
      this.monitors.delete(id);
      this.logs.remove(monitor.log);
      inbox.forget(mailbox);
    }
    if (this.monitors.size > 0) this.pruning.setIn(PRUNE_EVERY_MS);
  }
}

function wiringOf(spec: MonitorSpec): Launch["wiring"] {
  if (spec.terminal) return "terminal";
  return isListenedTo(spec) ? "lines" : "pipes";
}
