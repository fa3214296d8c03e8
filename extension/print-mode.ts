import { stillWaitingWake } from "../src/agent/session-notes.ts";
import { EngineGone } from "../src/protocol/wire.ts";
import type { OpenMonitor } from "../src/state/views.ts";
import type { Clock } from "../src/time/clock.ts";
import { MINUTE, SECOND } from "../src/time/duration.ts";
import type { Digest } from "../src/wakes/source.ts";
import type { SessionContext } from "./context.ts";
import type { Courier } from "./courier.ts";

const TELL_EVERY_MS = 30 * MINUTE;
/** No one is there to mend a provider that keeps failing, and a script must get its exit code. */
const MOST_RETRIES = 3;

/** Keeps a run in print or JSON mode open for as long as it waits for a monitor. */
export class PrintRun {
  private tellAt: number | undefined;
  private errorsInARow = 0;

  constructor(
    private readonly session: Pick<SessionContext, "host" | "closing">,
    private readonly courier: Pick<Courier, "takeForRun">,
    private readonly clock: Clock,
  ) {}

  /** The next thing that the agent must see before Pi may exit. Undefined lets it exit. */
  async nextWake(afterError = false): Promise<Digest | undefined> {
    const { session, clock } = this;
    this.tellAt ??= clock.awake() + TELL_EVERY_MS;
    this.errorsInARow = afterError ? this.errorsInARow + 1 : 0;
    while (!session.closing.aborted && this.errorsInARow <= MOST_RETRIES) {
      const awaited = session.host.status?.open.filter((monitor) => monitor.awaited) ?? [];
      if (awaited.length === 0 && !session.host.status?.reminder) break;
      const digest =
        awaited.length > 0 && clock.awake() >= this.tellAt ? this.stillWaiting(awaited) : await this.takeOrWait();
      if (digest) return digest;
    }
    this.tellAt = undefined;
    return undefined;
  }

  private async takeOrWait(): Promise<Digest | undefined> {
    const { host } = this.session;
    const { promise: changed, resolve } = Promise.withResolvers<unknown>();
    const cancel = this.clock.after(SECOND, () => resolve(undefined));
    host.once("status", resolve);
    try {
      await host.own();
      const digest = await this.courier.takeForRun("idle");
      if (!digest) await changed;
      return digest;
    } catch (error) {
      if (error instanceof EngineGone) return undefined;
      throw error;
    } finally {
      cancel();
      host.off("status", resolve);
    }
  }

  private stillWaiting(awaited: OpenMonitor[]): Digest {
    this.tellAt = undefined;
    return { id: `waiting-${this.clock.now()}`, parts: [{ key: "waiting", section: stillWaitingWake(awaited) }] };
  }
}
