import { LIFETIME_MS } from "../state/limits.ts";
import { Alarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { MINUTE, SECOND } from "../time/duration.ts";
import type { Notice } from "./news.ts";
import { isAwaited, type MonitorSpec } from "./spec.ts";

const STILL_RUNNING_MS = 5 * MINUTE;
const COMPLAINT_MS = 10 * SECOND;

interface Consequences {
  stop(by: "timeout" | "expiry"): void;
  notify(notice: Notice): void;
  withdraw(kind: Notice["kind"]): void;
  listensOnPort(): Promise<boolean>;
}

/** What happens to a running monitor just because time passes. Each start or restart by hand has its own. */
export class Deadlines {
  private readonly silence: Alarm;
  private readonly complaint: Alarm;
  private readonly expiry: Alarm;
  private readonly expiresAt: number;
  private silenceMs: number | undefined;
  private mayComplain: boolean;
  private hasPrinted = false;
  private isQuiet = false;
  private isOver = false;
  signalsHaveExpired = false;

  constructor(
    private readonly spec: MonitorSpec,
    private readonly clock: Clock,
    private readonly consequences: Consequences,
  ) {
    this.silence = new Alarm(clock, () => this.fellSilent());
    this.complaint = new Alarm(clock, () => this.complain());
    this.expiry = new Alarm(clock, () => this.checkExpiry());
    this.expiresAt = clock.now() + LIFETIME_MS;
    this.silenceMs = spec.timeoutMs ?? (isAwaited(spec) && spec.kind === "command" ? STILL_RUNNING_MS : undefined);
    this.mayComplain = spec.kind === "watcher" && spec.match === undefined;
    this.renew();
    if (spec.onSignal) this.checkExpiry();
  }

  renew(): void {
    if (this.isQuiet) this.consequences.withdraw("silent");
    this.isQuiet = false;
    if (this.silenceMs && !this.isOver) this.silence.setIn(this.silenceMs);
  }

  sawOutput(isStdout: boolean): void {
    this.renew();
    if (isStdout && !this.hasPrinted) this.consequences.withdraw("stderr-only");
    this.hasPrinted ||= isStdout;
    if (this.mayComplain && !this.hasPrinted) this.complaint.setIn(COMPLAINT_MS);
    this.mayComplain = false;
  }

  clear(): void {
    this.isOver = true;
    for (const alarm of [this.silence, this.complaint, this.expiry]) alarm.clear();
    this.consequences.withdraw("silent");
    this.consequences.withdraw("stderr-only");
  }

  private fellSilent(): void {
    this.silenceMs = undefined;
    this.isQuiet = true;
    if (this.spec.timeoutMs) this.consequences.stop("timeout");
    else if (this.spec.wasBashCall) void this.notifyUnlessServer();
    else this.consequences.notify({ kind: "silent" });
  }

  private async notifyUnlessServer(): Promise<void> {
    const isServer = await this.consequences.listensOnPort();
    if (!isServer && this.isQuiet && !this.isOver) this.consequences.notify({ kind: "silent" });
  }

  private complain(): void {
    if (!this.hasPrinted) this.consequences.notify({ kind: "stderr-only" });
  }

  /** Seven days are days of the calendar, but an alarm does not count sleep: so the date is looked at again and again. */
  private checkExpiry(): void {
    const left = this.expiresAt - this.clock.now();
    this.signalsHaveExpired = left <= 0;
    if (left > 0) this.expiry.setIn(Math.min(left, MINUTE));
    else if (this.spec.kind === "herdr") this.consequences.stop("expiry");
    else this.consequences.notify({ kind: "signals-expired" });
  }
}
