import { messageOf } from "../errors.ts";
import { parseId } from "../limits.ts";
import { readLoops, writeLoops } from "../loops/loops-file.ts";
import { Scheduler } from "../loops/scheduler.ts";
import { Supervisor } from "../monitors/supervisor.ts";
import { LogFolder } from "../output/log-folder.ts";
import { Launcher } from "../process/command.ts";
import { ownerOfLoops } from "../sessions/registry.ts";
import { Bus } from "../store/bus.ts";
import { describeEnding, describeGone } from "../store/describe.ts";
import type { MonitorView, Snapshot } from "../store/state.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import { fitList, type WakeSource } from "../wakes/digest.ts";
import { Inbox } from "../wakes/inbox.ts";
import type { Boot, HostStatus, OpenMonitor } from "./protocol.ts";
import type { Services } from "./services.ts";

const OWNER_CHECK_MS = 2 * SECOND;

/** A session's whole state, with no socket and no process of its own. */
export class Engine implements Services {
  readonly bus = new Bus();
  readonly inbox: Inbox;
  readonly launcher: Launcher;
  readonly session: Services["session"];
  readonly monitors: Supervisor;
  /** The scheduler, or why this engine has none. */
  private scheduler: Scheduler | string = "Loops are still being opened. Try again.";
  private lost: OpenMonitor[];
  private isClosed = false;

  constructor(
    private readonly boot: Boot,
    readonly clock: Clock,
  ) {
    const { record, shell, maxLogBytes, lastIds } = boot;
    this.inbox = new Inbox(clock, () => this.bus.emit("changed"));
    this.launcher = new Launcher(record.folder);
    this.session = { id: record.id, cwd: record.cwd, shell };
    this.monitors = new Supervisor(this, new LogFolder(record.folder, maxLogBytes), lastIds.monitor);
    this.lost = boot.before?.open ?? [];
    this.inbox.inherit(boot.before?.hold, boot.before?.reminder);
    if (this.lost.length > 0) this.inbox.post(this.lossReport(), "free");
    this.bus.on("event", (name, payload) => {
      if (this.openLoops?.events.length) this.openLoops.emit(name, JSON.stringify(payload), { loopId: payload.loopId });
    });
  }

  get loops(): Scheduler {
    if (typeof this.scheduler === "string") throw new Error(this.scheduler);
    return this.scheduler;
  }

  /** Takes over the session's saved loops or, while another Pi has them, waits until it lets go. */
  async start(): Promise<void> {
    const { record, loopsPath, lastIds } = this.boot;
    const warn = (message: string): unknown => this.bus.emit("warning", message);
    try {
      const owner = await ownerOfLoops(record);
      if (owner !== record) {
        this.scheduler = `This session is also open in another Pi (process ${owner.pid}), which keeps its loops. Use or close that one.`;
        this.clock.after(OWNER_CHECK_MS, () => void this.start());
        return;
      }
      const saved = loopsPath ? await readLoops(loopsPath, warn) : { nextId: 1, loops: [] };
      if (this.isClosed) return;
      const nextId = Math.max(saved.nextId, lastIds.loop + 1);
      this.scheduler = new Scheduler({ ...saved, nextId }, (loops) => loopsPath && writeLoops(loopsPath, loops), this);
      for (const loop of this.scheduler.all) loop.catchUp(this.boot.before?.sent ?? []);
    } catch (error) {
      this.scheduler = messageOf(error);
      warn(this.scheduler);
    }
    this.bus.emit("changed");
  }

  stopMonitor(id: string, by: "agent" | "user"): Promise<MonitorView | undefined> {
    if (by === "agent") this.lost = this.lost.filter((monitor) => monitor.id !== parseId("monitor", id));
    this.bus.emit("changed");
    return this.monitors.stop(id, by);
  }

  /** Saves at once, so that a crash cannot bring back a wake that has been delivered. */
  confirm(digestId: string, withdrawn?: number[]): void {
    this.inbox.confirm(digestId, withdrawn);
    this.openLoops?.save();
  }

  snapshot(): Snapshot {
    return {
      takenAt: this.clock.now(),
      session: { id: this.session.id, cwd: this.session.cwd, enginePid: process.pid },
      monitors: this.monitors.listed.map((monitor) => monitor.view()),
      loops: this.openLoops?.all.map((loop) => loop.view()) ?? [],
      wakes: this.inbox.view(),
      loopsProblem: typeof this.scheduler === "string" ? this.scheduler : this.scheduler.problem,
    };
  }

  status(): HostStatus {
    const { inbox, monitors, openLoops } = this;
    const now = this.clock.awake();
    const open = monitors.all.filter(({ isRunning, mailbox }) => isRunning || mailbox.hasEnding);
    return {
      due: { idle: inbox.dueAt("idle") <= now, "mid-run": inbox.dueAt("mid-run") <= now },
      hold: inbox.hold?.cause,
      reminder: inbox.reminder,
      revision: inbox.revision,
      notes: inbox.notes.pending,
      pendingWakes: inbox.waitingCount,
      runningMonitors: open.filter(({ isRunning }) => isRunning).length,
      activeLoops: openLoops?.all.filter(({ isActive }) => isActive).length ?? 0,
      events: openLoops?.events ?? [],
      open: [
        ...this.lost,
        ...open.map(({ id, spec, phase }) =>
          phase.status === "running"
            ? { id, name: spec.name, awaited: spec.onDone !== undefined }
            : { id, name: spec.name, awaited: true, ending: describeEnding(phase) },
        ),
      ],
      lastIds: { monitor: monitors.lastId, loop: openLoops?.lastId ?? this.boot.lastIds.loop },
    };
  }

  /** Resolves once every command is gone. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.openLoops?.close();
    await this.monitors.close();
    await this.launcher.idle();
  }

  private get openLoops(): Scheduler | undefined {
    return typeof this.scheduler === "string" ? undefined : this.scheduler;
  }

  private lossReport(): WakeSource {
    return {
      label: "Lost monitors",
      draft: () => {
        const delivered = (): void => {
          this.lost = [];
        };
        const title = "The pi-monitors engine was killed, and these monitors were lost";
        return this.lost.length > 0 ? { title, paragraphs: fitList(describeGone(this.lost)), delivered } : undefined;
      },
    };
  }
}
