import { EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { LoopState } from "../loops/loop.ts";
import type { Monitor } from "../monitors/monitor.ts";
import type { SavedMonitor } from "../monitors/saved-monitor.ts";
import { Supervisor } from "../monitors/supervisor.ts";
import { LogFolder } from "../output/log-folder.ts";
import type { Launcher } from "../process/command.ts";
import { type Boot, journalPath } from "../protocol/boot.ts";
import type { EngineSnapshot } from "../protocol/calls.ts";
import { keptFilesOf } from "../registry/kept-file.ts";
import { lastMonitorId, takeMonitorId } from "../registry/monitor-ids.ts";
import type { Presence } from "../registry/presence.ts";
import { knownIds, parseId } from "../state/limits.ts";
import type { Exit } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { Alarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { Announcer } from "./announcer.ts";
import { Journal } from "./journal.ts";
import { Keeper } from "./keeper.ts";
import type { SavedLease } from "./lease.ts";
import { Leases } from "./leases.ts";
import { foldersOfSameSession } from "./session-limits.ts";

/** Lines are journaled at once after a quiet spell, but in a flood no more often than this. */
const JOURNAL_GAP_MS = 100;

export interface EngineParts {
  clock: Clock;
  presence: Presence;
  launcher: Pick<Launcher, "start" | "checkRoom" | "connectToRelay" | "idle">;
}

/** An engine's whole state, with no socket and no process of its own. */
export class Engine extends EventEmitter<{
  /** A monitor, a loop or a wake is in a new state. */
  changed: [];
  /** Something that only a viewer cares about has moved: output, or progress. */
  moved: [];
}> {
  readonly clock: Clock;
  readonly monitors: Supervisor;
  readonly leases: Leases;
  readonly keeper: Keeper;
  private readonly announcer: Announcer;
  private readonly journal: Journal;
  private readonly logs: LogFolder;
  private readonly saving: Alarm;
  private savedAt = Number.NEGATIVE_INFINITY;
  private lastId = 0;

  constructor(
    readonly boot: Boot,
    readonly parts: EngineParts,
  ) {
    super();
    this.setMaxListeners(0);
    const { clock, launcher, presence } = parts;
    const logs = new LogFolder(boot.folder, boot.maxLogBytes, {
      sessionFolders: () => foldersOfSameSession(boot, this.monitors),
    });
    this.clock = clock;
    this.logs = logs;
    this.journal = new Journal(boot.folder);
    this.announcer = new Announcer(boot.project, launcher, clock, () => this.emit("changed"));
    this.saving = new Alarm(clock, () => this.save());
    this.monitors = new Supervisor({
      clock,
      launcher,
      logs,
      takeId: () => this.takeId(),
      edited: (monitor) => this.edited(monitor),
      changed: () => this.changed(),
      moved: () => this.emit("moved"),
      announce: (need, monitor) =>
        this.announcer.announce(need, this.leases.find(monitor.owner?.holder), (text) => monitor.callHasFailed(text)),
      removed: (monitor) => {
        this.edited(monitor);
        this.changed();
      },
    });
    this.keeper = new Keeper(boot, presence, this.monitors);
    const surroundings = { ...parts, folder: boot.folder, monitors: this.monitors, lastMonitorId: () => this.lastId };
    this.leases = new Leases(surroundings, this.journal, () => this.changed());
    this.leases.on("added", (lease) => lease.bus.on("need", (need) => this.announcer.announce(need, lease)));
  }

  /** Nothing runs or is being read, its own Pi is gone, and no other has anything left to hear. */
  get isIdle(): boolean {
    const isNeeded = this.monitors.all.some((monitor) => !monitor.keep || this.monitors.isInUse(monitor));
    return (
      !isNeeded && !this.announcer.isBusy && this.leases.all.every(({ isHome, inbox }) => !isHome && inbox.isEmpty)
    );
  }

  /** Takes up what the last engine in this folder has left. `reaped` says, by pid, how that one's commands were ended. */
  async recover(reaped = new Map<number, Exit>()): Promise<void> {
    const entries = this.journal.read();
    const entriesOf = <Value>(kind: string): Value[] =>
      [...entries].filter(([key]) => key.startsWith(`${kind}:`)).map(([, value]) => value as Value);
    for (const saved of entriesOf<SavedLease>("lease")) this.leases.restore(saved, entriesOf<LoopState>("loop"));
    // The journal is never the older of the two, but it does not outlast the temporary folder.
    const monitors = new Map(
      [...this.keeper.read(), ...entriesOf<SavedMonitor>("monitor")].map((saved) => [saved.view.id, saved]),
    );
    for (const saved of monitors.values()) {
      const owner = this.leases.find(saved.view.owner?.holder);
      const { phase } = saved.view;
      const pid = "pid" in phase ? phase.pid : undefined;
      this.monitors.restore(saved, owner, reaped.get(pid ?? 0) ?? {});
      this.lastId = Math.max(this.lastId, Number(saved.view.id));
    }
    for (const monitor of this.monitors.all) {
      if (!monitor.owner && !monitor.keep) await this.monitors.discard(monitor);
    }
    await this.leases.endAbandoned();
    this.save();
  }

  /** Throws, with the ids that there are, if this engine has no such monitor. */
  monitor(givenId: string): Monitor {
    const monitor = this.monitors.find(givenId);
    if (monitor) return monitor;
    const id = parseId("monitor", givenId);
    const kept = this.boot.isSolitary ? [] : keptFilesOf(this.boot.project).flatMap((file) => file.monitors);
    const ids = new Set([...this.monitors.listed.map((each) => each.id), ...kept.map(({ view }) => view.id)]);
    const cause = this.wasOnce(id)
      ? `Monitor #${id} has ended and its log is gone, or it is another session's`
      : `There is no monitor #${id}`;
    // Only the last are named, so those that run come last.
    const rank = (each: string): number => Number(this.monitors.find(each)?.isRunning === true);
    const known = [...ids].sort((a, b) => rank(a) - rank(b) || Number(a) - Number(b));
    throw new Error(`${cause}. ${knownIds("monitor", known)}`);
  }

  wasOnce(id: string): boolean {
    const inProject = this.boot.isSolitary ? 0 : lastMonitorId(this.boot.project);
    return Number(id) >= 1 && Number(id) <= Math.max(this.lastId, inProject, this.leases.home?.lastIds.monitor ?? 0);
  }

  snapshot(holder: string | undefined): EngineSnapshot {
    const lease = this.leases.find(holder);
    return {
      enginePid: process.pid,
      monitors: this.monitors.listed.map((monitor) => monitor.view()),
      loops: lease?.loops?.scheduler?.all.map((loop) => loop.view()) ?? [],
      wakes: lease?.inbox.view() ?? { pending: [], delivered: [] },
      loopsProblem: lease?.loops?.problem,
    };
  }

  /** Comes before anything is said to a client, so that no one ever knows more than the journal does. */
  save(): void {
    this.saving.clear();
    this.savedAt = this.clock.awake();
    this.journal.flush();
    this.keeper.flush();
  }

  /** Writes the logs and the journal again, if a cleaner of temporary files has removed them. */
  restoreFiles(): void {
    this.logs.restore();
    if (existsSync(journalPath(this.boot.folder))) return;
    // The journal is written only when something in it has changed.
    this.journal.edit("restoredAt", () => this.clock.now());
    this.save();
  }

  /**
   * For an engine that is told to end. Unlike `close`, it ends no lease and withdraws no wake, so whatever has not been
   * delivered is in the journal for the next engine. A client can still start a command meanwhile, which is stopped too.
   */
  async stopCommands(): Promise<void> {
    const running = (): Monitor[] => this.monitors.all.filter((monitor) => monitor.isRunning || monitor.isBetweenRuns);
    do {
      await Promise.all(running().map((monitor) => monitor.stop("crash")));
      // This ends the loops' checks. It comes second, so that a loop still hears of a monitor's end.
      for (const lease of this.leases.all) lease.loops?.scheduler?.close();
      await this.announcer.idle();
      await this.parts.launcher.idle();
      await nextTurn();
    } while (running().length > 0);
    this.save();
  }

  /** Resolves once every command is gone, with whether the folder holds nothing that is still needed. */
  async close(): Promise<boolean> {
    await Promise.all(this.leases.all.map((lease) => this.leases.end(lease)));
    await Promise.all(
      this.monitors.all.filter(({ isRunning }) => isRunning).map((monitor) => this.monitors.stop(monitor, "user")),
    );
    this.monitors.close();
    await this.announcer.idle();
    await this.parts.launcher.idle();
    this.save();
    return this.keeper.close();
  }

  private changed(): void {
    this.keeper.edited();
    this.saving.setIn(0);
    this.emit("changed");
  }

  private edited({ id }: Monitor): void {
    this.journal.edit(`monitor:${id}`, () => this.monitors.find(id)?.save());
    if (!this.saving.isSet) this.saving.setAt(this.savedAt + JOURNAL_GAP_MS);
  }

  /** While the home folder cannot be written, ids are unique in this session only. */
  private takeId(): number {
    const floor = Math.max(this.lastId, this.leases.home?.lastIds.monitor ?? 0);
    try {
      this.lastId = this.boot.isSolitary ? floor + 1 : takeMonitorId(this.boot.project, floor);
    } catch (error) {
      debug("the project's ids cannot be counted", error);
      this.lastId = Math.max(floor, lastMonitorId(this.boot.project)) + 1;
    }
    return this.lastId;
  }
}
