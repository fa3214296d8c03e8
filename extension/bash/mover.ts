import { debug } from "../../src/system/debug.ts";
import { messageOf } from "../../src/system/errors.ts";
import { Alarm } from "../../src/time/alarm.ts";
import type { Clock } from "../../src/time/clock.ts";
import { SECOND } from "../../src/time/duration.ts";
import type { BashCall } from "./call.ts";

const HINT_AFTER_MS = 3 * SECOND;
const CHECK_INTERVAL_MS = 2 * SECOND;
const SERVER_IDLE_MS = 10 * SECOND;
/** An idle server still runs its timers, and may poll its files for changes. */
const IDLE_SHARE_OF_CPU = 0.05;

export interface MoverDependencies {
  clock: Clock;
  /** How long a call may run before it moves by itself. Undefined where calls move only on request. */
  afterMs: number | undefined;
  /** Whether the model has, at this moment, the tools to read and stop a call that has moved. */
  canModelFollow(): boolean;
  cpuSecondsOf(call: BashCall): Promise<number>;
  hasServerPort(call: BashCall): Promise<boolean>;
  move(call: BashCall): Promise<void>;
  showHint(isShown: boolean): void;
  warn(message: string): void;
}

interface CpuSample {
  at: number;
  cpuSeconds: number;
}

/** Holds the bash calls that are running, and decides for each of them when it moves. */
export class Mover {
  private readonly calls = new Set<BashCall>();
  private readonly slow = new Set<BashCall>();
  private readonly moving = new Set<BashCall>();
  private lastMove = Promise.resolve();

  constructor(private readonly deps: MoverDependencies) {}

  get hasCalls(): boolean {
    return this.calls.size > 0;
  }

  async during<Result>(call: BashCall, work: () => Promise<Result>): Promise<Result> {
    const { clock, afterMs } = this.deps;
    const hint = new Alarm(clock, () => this.setSlow(call, true));
    hint.setIn(HINT_AFTER_MS);
    const alarms = [hint];
    if (afterMs !== undefined && !call.movesOnlyOnRequest) {
      const samples = [{ at: clock.awake(), cpuSeconds: 0 }];
      alarms.push(
        this.moveWhen(call, afterMs, async () => true),
        this.moveWhen(call, CHECK_INTERVAL_MS, () => this.isServer(call, samples)),
      );
    }
    this.calls.add(call);
    try {
      return await work();
    } finally {
      for (const alarm of alarms) alarm.clear();
      this.calls.delete(call);
      this.setSlow(call, false);
    }
  }

  async moveAll(): Promise<void> {
    await Promise.all([...this.calls].map((call) => this.move(call)));
  }

  /** Asks `isDue` after `delayMs` and then at intervals, and tries once to move the call when it says yes. */
  private moveWhen(call: BashCall, delayMs: number, isDue: () => Promise<boolean>): Alarm {
    const alarm = new Alarm(this.deps.clock, async () => {
      try {
        if ((await isDue()) && this.deps.canModelFollow()) return await this.move(call);
      } catch (error) {
        debug("a bash call could not be looked at, and will be again", error);
      }
      if (this.calls.has(call)) alarm.setIn(CHECK_INTERVAL_MS);
    });
    alarm.setIn(delayMs);
    return alarm;
  }

  /** Adds a sample of the call's CPU time to `samples`, which holds those of the earlier checks. */
  private async isServer(call: BashCall, samples: CpuSample[]): Promise<boolean> {
    const { clock } = this.deps;
    const isSilent = (): boolean => clock.awake() - call.lastOutputAt >= SERVER_IDLE_MS;
    const cpuSeconds = await this.deps.cpuSecondsOf(call);
    const at = clock.awake();
    samples.push({ at, cpuSeconds });
    const earlier = samples.findLast((sample) => at - sample.at >= SERVER_IDLE_MS);
    if (!earlier) return false;
    samples.splice(0, samples.indexOf(earlier));
    // The total falls when a process takes its time with it as it ends, which is no sign of rest either.
    const shareOfCpu = (Math.abs(cpuSeconds - earlier.cpuSeconds) * SECOND) / (at - earlier.at);
    if (shareOfCpu > IDLE_SHARE_OF_CPU || !isSilent()) return false;
    // The call can print while its ports are looked up.
    return (await this.deps.hasServerPort(call)) && isSilent();
  }

  /** Calls move one after the other, so that their monitors' ids are in the order of the calls. */
  private move(call: BashCall): Promise<void> {
    if (this.moving.has(call)) return this.lastMove;
    this.moving.add(call);
    this.lastMove = this.lastMove.then(async () => {
      try {
        if (call.isRunning) await this.deps.move(call);
      } catch (error) {
        if (call.isRunning) this.deps.warn(`The bash call stays in the foreground. ${messageOf(error)}`);
      }
      this.moving.delete(call);
    });
    return this.lastMove;
  }

  private setSlow(call: BashCall, isSlow: boolean): void {
    if (isSlow === this.slow.has(call)) return;
    if (isSlow) this.slow.add(call);
    else this.slow.delete(call);
    this.deps.showHint(this.slow.size > 0);
  }
}
