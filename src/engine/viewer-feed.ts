import { debug } from "../debug.ts";
import { cut } from "../output/text.ts";
import { sampleUsage } from "../process/usage.ts";
import type { Snapshot, Usage } from "../store/state.ts";
import { Alarm } from "../time/alarm.ts";
import { SECOND } from "../time/duration.ts";
import type { Engine } from "./engine.ts";

const SHORTEST_GAP_MS = 100;
/** More than a screen shows. Whole texts would make each snapshot up to 20 MB. */
const LONGEST_TEXT = 1500;

export interface Viewer {
  /** It has not read what it was last sent. */
  isStuck(): boolean;
  changed(snapshot: Snapshot): void;
}

/** Sends snapshots to whoever watches: as things change, at most ten a second and at least one. */
export class ViewerFeed {
  private readonly viewers = new Set<Viewer>();
  private readonly alarm: Alarm;
  private sentAt = Number.NEGATIVE_INFINITY;
  private usage = new Map<number, Usage>();
  private sampledAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly engine: Engine) {
    this.alarm = new Alarm(engine.clock, () => this.send());
    const hasten = (): void => {
      if (this.viewers.size > 0) this.alarm.setAt(this.sentAt + SHORTEST_GAP_MS);
    };
    engine.bus.on("changed", hasten).on("moved", hasten);
  }

  add(viewer: Viewer): Snapshot {
    this.viewers.add(viewer);
    this.alarm.setIn(SHORTEST_GAP_MS);
    return this.snapshot();
  }

  remove(viewer: Viewer): void {
    this.viewers.delete(viewer);
    if (this.viewers.size > 0) return;
    this.alarm.clear();
    this.usage = new Map();
  }

  private send(): void {
    const snapshot = this.snapshot();
    for (const viewer of this.viewers) if (!viewer.isStuck()) viewer.changed(snapshot);
    this.sentAt = this.engine.clock.awake();
    this.alarm.setIn(SECOND);
    if (this.sentAt - this.sampledAt >= SECOND) void this.sample();
  }

  private snapshot(): Snapshot {
    const snapshot = this.engine.snapshot();
    for (const monitor of snapshot.monitors) {
      monitor.command = cut(monitor.command, LONGEST_TEXT);
      monitor.usage = "pid" in monitor.phase ? this.usage.get(monitor.phase.pid ?? 0) : undefined;
    }
    for (const loop of snapshot.loops) {
      for (const field of ["prompt", "state", "check"] as const)
        if (loop[field]) loop[field] = cut(loop[field], LONGEST_TEXT);
    }
    return snapshot;
  }

  private async sample(): Promise<void> {
    const began = this.sentAt;
    this.sampledAt = Number.POSITIVE_INFINITY;
    try {
      this.usage = await sampleUsage(
        this.engine.monitors.listed.flatMap(({ run }) => run?.pid ?? []),
        this.usage,
      );
    } catch (error) {
      debug("CPU and memory could not be sampled", error);
    }
    this.sampledAt = began;
  }
}
