import { basename, dirname, join } from "node:path";
import type { Monitor } from "../monitors/monitor.ts";
import type { SavedMonitor } from "../monitors/saved-monitor.ts";
import type { MonitorSpec } from "../monitors/spec.ts";
import type { Supervisor } from "../monitors/supervisor.ts";
import type { Boot } from "../protocol/boot.ts";
import { PROTOCOL } from "../protocol/calls.ts";
import {
  hasLiveEngine,
  keptFilesOf,
  keptFolder,
  readKeptFile,
  removeKeptFolder,
  touchKeptFile,
  writeKeptFile,
} from "../registry/kept-file.ts";
import type { Presence } from "../registry/presence.ts";
import { isSameJob, jobOf } from "../state/job.ts";
import type { MonitorView } from "../state/views.ts";
import { debug } from "../system/debug.ts";
import { messageOf } from "../system/errors.ts";

/** Tells the project of an engine's kept monitors, and moves what must outlast the temporary folder into the home one. */
export class Keeper {
  /** Once there is a kept file, it stays for as long as the engine does. */
  private hasFile = false;
  private written: string | undefined;
  private isStale = false;
  private shelving: Promise<void> = Promise.resolve();
  /** Logs for which there was no room, and which are not tried again until the engine leaves. */
  private readonly tooLarge = new WeakSet<Monitor>();

  constructor(
    private readonly boot: Boot,
    private readonly presence: Presence,
    private readonly monitors: Supervisor,
  ) {}

  /** The kept monitors that the last engine here has left. */
  read(): SavedMonitor[] {
    const file = this.boot.isSolitary ? undefined : readKeptFile(this.boot);
    this.hasFile = file !== undefined;
    // A shared engine needs its file from the start, since other callers find it by that.
    this.isStale = this.hasFile || this.boot.fingerprint !== undefined;
    return file?.monitors ?? [];
  }

  /** Throws unless a monitor that is kept from now on could be found again. */
  prepare(): void {
    if (this.boot.isSolitary) throw new Error("Nothing can be kept in the demo.");
    try {
      this.write(this.presence);
    } catch (error) {
      throw new Error(
        `keep needs to write to the home folder, and cannot: ${messageOf(error)}. Fix that, or leave keep out.`,
      );
    }
  }

  /** A kept monitor of the project, in this engine or another, that is running and does the same job. */
  async findTwin(spec: MonitorSpec): Promise<MonitorView | undefined> {
    const isTwin = (other: MonitorSpec): boolean => isSameJob(jobOf(other), jobOf(spec));
    const own = this.monitors.all.find((monitor) => monitor.keep && isGoing(monitor) && isTwin(monitor.spec));
    if (own) return own.view();
    for (const file of keptFilesOf(this.boot.project)) {
      const twin = file.monitors.find((saved) => isGoing(saved.view) && isTwin(saved.spec));
      if (twin && file.folder !== this.boot.folder && (await hasLiveEngine(file))) return twin.view;
    }
    return undefined;
  }

  edited(): void {
    if (this.hasFile) this.isStale = true;
  }

  /** If the home folder fails, the journal still holds everything, and the next flush tries again. */
  flush(): void {
    if (!this.isStale) return;
    try {
      this.write(this.presence);
      this.isStale = false;
    } catch (error) {
      debug("the kept file could not be written", error);
    }
  }

  heartbeat(): void {
    if (!this.hasFile) return;
    try {
      touchKeptFile(this.boot);
    } catch (error) {
      debug("the kept file could not be touched", error);
      this.written = undefined;
    }
    if (!readKeptFile(this.boot)) this.written = undefined;
    // Output alone does not have the file written, as that would be ten times a second.
    this.isStale = true;
    this.flush();
    void this.shelveLogs(({ owner }) => owner === undefined);
  }

  /** Returns whether the engine's private folder holds nothing that is still needed. */
  async close(): Promise<boolean> {
    if (!this.hasFile) return true;
    const kept = this.monitors.all.filter(({ keep }) => keep);
    for (const monitor of kept) this.tooLarge.delete(monitor);
    await this.shelveLogs(() => true);
    try {
      if (kept.length > 0) this.write(undefined);
      else removeKeptFolder(this.boot);
    } catch (error) {
      debug("the kept file could not be closed, so the journal stays", error);
      return false;
    }
    return kept.every((monitor) => this.isShelved(monitor));
  }

  private write(engine: Presence | undefined): void {
    const { all } = this.monitors;
    const file = {
      project: this.boot.project,
      folder: this.boot.folder,
      protocol: PROTOCOL,
      engine,
      fingerprint: this.boot.fingerprint,
      monitors: all.filter(({ keep }) => keep).map((monitor) => monitor.save()),
      otherIds: all.filter(({ keep }) => !keep).map(({ id }) => id),
    };
    const text = JSON.stringify(file);
    if (text !== this.written) writeKeptFile(file);
    this.written = text;
    this.hasFile = true;
  }

  private shelveLogs(isDue: (monitor: Monitor) => boolean): Promise<void> {
    this.shelving = this.shelving.then(async () => {
      for (const monitor of this.monitors.all) {
        const canMove = monitor.keep && !this.monitors.isInUse(monitor) && !this.tooLarge.has(monitor);
        if (!canMove || this.isShelved(monitor) || !isDue(monitor)) continue;
        await this.shelve(monitor).catch((error) => {
          debug("a kept log stays in the temporary folder", error);
          this.tooLarge.add(monitor);
        });
      }
    });
    return this.shelving;
  }

  private isShelved({ log }: Monitor): boolean {
    return dirname(log.path) === keptFolder(this.boot);
  }

  private async shelve(monitor: Monitor): Promise<void> {
    const path = join(keptFolder(this.boot), basename(monitor.log.path));
    await monitor.log.moveTo(path, () => this.monitors.find(monitor.id) === monitor && !this.monitors.isInUse(monitor));
    monitor.touch();
    this.flush();
  }
}

function isGoing({ phase }: Pick<MonitorView, "phase">): boolean {
  return phase.status === "running" && phase.step !== "stopping";
}
