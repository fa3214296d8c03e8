import { tryToLookUpPorts } from "../monitors/serving.ts";
import { sampleUsage } from "../process/usage.ts";
import type { EngineSnapshot } from "../protocol/calls.ts";
import { debug } from "../system/debug.ts";
import { cut } from "../text/text.ts";
import { Alarm } from "../time/alarm.ts";
import { SECOND } from "../time/duration.ts";
import type { Caller } from "./caller.ts";
import type { Engine } from "./engine.ts";

const SHORTEST_GAP_MS = 100;
/** An older sample would show the average over a time when no one looked. */
const OLDEST_SAMPLE_MS = 5 * SECOND;
/** More than a screen shows. Whole texts would make each snapshot up to 20 MB. */
const LONGEST_TEXT = 1500;

/** Serves screens. Each is told once that there is something new, and hears no more until it has asked for that. */
export class Viewers {
  private readonly waiting = new Set<Caller>();
  private readonly alarm: Alarm;
  private toldAt = Number.NEGATIVE_INFINITY;
  private usage: Awaited<ReturnType<typeof sampleUsage>> = new Map();
  private sampledAt = Number.NEGATIVE_INFINITY;
  private isSampling = false;

  constructor(private readonly engine: Engine) {
    this.alarm = new Alarm(engine.clock, () => this.tell());
    const hasten = (): void => {
      if (this.waiting.size > 0) this.alarm.setAt(this.toldAt + SHORTEST_GAP_MS);
    };
    engine.on("changed", hasten).on("moved", hasten);
  }

  watch(caller: Caller, isInSight: boolean, holder: string | undefined): EngineSnapshot {
    if (isInSight) this.waiting.add(caller);
    const sampleAge = this.engine.clock.awake() - this.sampledAt;
    if (sampleAge > OLDEST_SAMPLE_MS) this.usage = new Map();
    if (isInSight && sampleAge >= SECOND * 0.9 && !this.isSampling) void this.sample();
    const snapshot = this.engine.snapshot(holder);
    for (const monitor of snapshot.monitors) {
      monitor.command = cut(monitor.command, LONGEST_TEXT);
      monitor.usage = "pid" in monitor.phase ? this.usage.get(monitor.phase.pid ?? 0) : undefined;
    }
    for (const loop of snapshot.loops) {
      for (const field of ["prompt", "state", "check"] as const) {
        if (loop[field]) loop[field] = cut(loop[field], LONGEST_TEXT);
      }
    }
    return snapshot;
  }

  remove(caller: Caller): void {
    this.waiting.delete(caller);
  }

  private tell(): void {
    this.toldAt = this.engine.clock.awake();
    for (const caller of this.waiting) caller.client().changed();
    this.waiting.clear();
  }

  private async sample(): Promise<void> {
    this.isSampling = true;
    this.sampledAt = this.engine.clock.awake();
    try {
      const leaders = this.engine.monitors.listed.flatMap(({ run }) => run?.pid ?? []);
      [this.usage] = await Promise.all([
        sampleUsage(leaders, this.usage),
        tryToLookUpPorts(this.engine.monitors.listed),
      ]);
    } catch (error) {
      debug("CPU and memory could not be sampled", error);
    }
    this.isSampling = false;
  }
}
