import { messageOf } from "../system/errors.ts";
import { Alarm } from "../time/alarm.ts";
import { SECOND } from "../time/duration.ts";
import type { Services } from "./services.ts";

/** Long enough for a wake to leave first, and for a burst of changes to be saved as one. */
const GATHER_MS = 40;
/** The engine reads no output while it saves, so a stream of events must not keep it saving. */
const SPACING_MS = SECOND / 2;
const RETRY_MS = 5 * SECOND;

/** Keeps the loops file up to date. If the disk fails, the loops carry on in memory, and saving is tried again. */
export class Saver {
  problem: string | undefined;
  private savedAt = Number.NEGATIVE_INFINITY;
  private readonly alarm: Alarm;

  constructor(
    private readonly write: () => void,
    private readonly services: Pick<Services, "clock" | "bus">,
  ) {
    this.alarm = new Alarm(services.clock, () => this.flush(true));
  }

  soon(): void {
    if (!this.alarm.isSet)
      this.alarm.setAt(Math.max(this.services.clock.awake() + GATHER_MS, this.savedAt + SPACING_MS));
  }

  /** Throws, for a change that the caller can still take back. */
  now(): void {
    this.write();
    this.problem = undefined;
    this.savedAt = this.services.clock.awake();
    this.alarm.clear();
  }

  flush(isDirty = this.alarm.isSet): void {
    try {
      if (isDirty) this.now();
    } catch (error) {
      const isNew = this.problem === undefined;
      this.problem = `Loops cannot be saved, so their changes will be lost when Pi closes: ${messageOf(error)}`;
      if (isNew) this.services.bus.emit("warning", this.problem);
      this.alarm.setIn(RETRY_MS);
    }
  }
}
