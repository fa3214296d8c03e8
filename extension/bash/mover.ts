import { messageOf } from "../../src/system/errors.ts";
import { Alarm } from "../../src/time/alarm.ts";
import type { Clock } from "../../src/time/clock.ts";
import { SECOND } from "../../src/time/duration.ts";
import type { BashCall } from "./call.ts";

const HINT_AFTER_MS = 3 * SECOND;
const SERVER_SILENCE_MS = 10 * SECOND;
const PORT_CHECK_MS = 2 * SECOND;

export interface MoverSurroundings {
  clock: Clock;
  /** How long a call with no timeout may run. */
  afterMs: number;
  listensOnPort(call: BashCall): Promise<boolean>;
  move(call: BashCall): Promise<void>;
  showHint(isShown: boolean): void;
  warn(message: string): void;
}

/** The bash calls that are running, and when they move. */
export class Mover {
  private readonly calls = new Set<BashCall>();
  private readonly slow = new Set<BashCall>();
  private readonly moving = new Set<BashCall>();

  constructor(private readonly world: MoverSurroundings) {}

  get hasCalls(): boolean {
    return this.calls.size > 0;
  }

  async during<Result>(call: BashCall, work: () => Promise<Result>): Promise<Result> {
    const { clock, afterMs } = this.world;
    const hint = new Alarm(clock, () => this.setSlow(call, true));
    const patience = new Alarm(clock, () => void this.moveThoseWithoutTimeout());
    const silence: Alarm = new Alarm(clock, () => void this.moveIfServer(call, silence));
    hint.setIn(HINT_AFTER_MS);
    if (!call.hasTimeout) {
      patience.setIn(afterMs);
      silence.setIn(SERVER_SILENCE_MS);
    }
    this.calls.add(call);
    try {
      return await work();
    } finally {
      for (const alarm of [hint, patience, silence]) alarm.clear();
      this.calls.delete(call);
      this.setSlow(call, false);
    }
  }

  moveAll(): Promise<void> {
    return this.move([...this.calls]);
  }

  /** The model hears of parallel calls only when all have returned, so moving one alone would gain nothing. */
  private moveThoseWithoutTimeout(): Promise<void> {
    return this.move([...this.calls].filter(({ hasTimeout }) => !hasTimeout));
  }

  /** One after the other, so that their ids are in the order of the calls. */
  private async move(wanted: BashCall[]): Promise<void> {
    const calls = wanted.filter((call) => !this.moving.has(call));
    for (const call of calls) this.moving.add(call);
    for (const call of calls) {
      try {
        await this.world.move(call);
      } catch (error) {
        if (call.isRunning) this.world.warn(`The bash call stays in the foreground. ${messageOf(error)}`);
      }
      this.moving.delete(call);
    }
  }

  private async moveIfServer(call: BashCall, alarm: Alarm): Promise<void> {
    const silenceLeft = (): number => call.lastOutputAt + SERVER_SILENCE_MS - this.world.clock.awake();
    const isServer = silenceLeft() <= 0 && (await this.world.listensOnPort(call));
    if (!call.isRunning) return;
    if (isServer && silenceLeft() <= 0) await this.moveThoseWithoutTimeout();
    else alarm.setIn(silenceLeft() > 0 ? silenceLeft() : PORT_CHECK_MS);
  }

  private setSlow(call: BashCall, isSlow: boolean): void {
    if (isSlow === this.slow.has(call)) return;
    if (isSlow) this.slow.add(call);
    else this.slow.delete(call);
    this.world.showHint(this.slow.size > 0);
  }
}
