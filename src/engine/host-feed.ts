import { Alarm } from "../time/alarm.ts";
import { SECOND } from "../time/duration.ts";
import type { Engine } from "./engine.ts";
import type { EngineMessages } from "./protocol.ts";

/** Time for Pi to reload its extensions. */
const HOST_ABSENCE_MS = 30 * SECOND;
const KEPT_MESSAGES = 200;

/** Keeps the host told: when a wake is due, of our events, and of what the user should know. */
export class HostFeed {
  private host: EngineMessages | undefined;
  private unsent: ((host: EngineMessages) => void)[] = [];
  private isHostStuck = (): boolean => false;
  private lastStatus = "";
  private isStale = false;
  private readonly nextChange: Alarm;
  private readonly absence: Alarm;

  constructor(
    private readonly engine: Engine,
    abandoned: () => void,
  ) {
    const { clock, bus } = engine;
    this.nextChange = new Alarm(clock, () => bus.emit("changed"));
    this.absence = new Alarm(clock, abandoned);
    this.absence.setIn(HOST_ABSENCE_MS);
    bus.on("event", (name, payload) => {
      // These never stop coming, and would pile up for a Pi that is suspended.
      if (name !== "monitor:output" || !this.isHostStuck()) this.send((host) => host.event(name, payload));
    });
    bus.on("warning", (message) => this.send((host) => host.warning(message)));
    bus.on("changed", () => {
      if (!this.isStale) setImmediate(() => this.flush());
      this.isStale = true;
    });
  }

  attach(host: EngineMessages, isStuck: () => boolean): void {
    if (this.host) this.detach(this.host);
    [this.host, this.isHostStuck] = [host, isStuck];
    this.absence.clear();
    [this.lastStatus, this.isStale] = ["", true];
    for (const message of this.unsent.splice(0)) message(host);
  }

  detach(host: EngineMessages): void {
    if (this.host !== host) return;
    this.host = undefined;
    this.engine.inbox.release();
    this.absence.setIn(HOST_ABSENCE_MS);
  }

  flush(): void {
    if (!this.isStale) return;
    this.isStale = false;
    const { inbox, clock } = this.engine;
    const { hold } = inbox;
    // Taken before the status, so that a moment which passes meanwhile still gets its alarm.
    const now = clock.awake();
    const status = this.engine.status();
    const moments = [inbox.dueAt("idle"), inbox.dueAt("mid-run"), hold && "until" in hold ? hold.until : now];
    const next = Math.min(...moments.filter((at) => at > now));
    if (Number.isFinite(next)) this.nextChange.setAt(next);
    const text = JSON.stringify(status);
    if (text !== this.lastStatus) this.host?.status(status);
    this.lastStatus = text;
  }

  private send(message: (host: EngineMessages) => void): void {
    if (this.host) message(this.host);
    else this.unsent = [...this.unsent.slice(1 - KEPT_MESSAGES), message];
  }
}
