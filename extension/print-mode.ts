import { EngineGone } from "../src/engine/wire.ts";
import { type Clock, timerClock } from "../src/time/clock.ts";
import { MINUTE, SECOND } from "../src/time/duration.ts";
import { type Digest, digestText } from "../src/wakes/digest.ts";
import type { Courier } from "./courier.ts";
import type { Session } from "./session.ts";

const TELL_EVERY_MS = 30 * MINUTE;

/** In print and JSON mode, the next thing that the agent must see before Pi may exit. Undefined lets it exit. */
export async function waitForWake(
  session: Pick<Session, "host" | "closing">,
  courier: Pick<Courier, "takeForRun">,
  clock: Clock = timerClock,
): Promise<Digest | undefined> {
  const { host, closing } = session;
  const tellAt = clock.awake() + TELL_EVERY_MS;
  while (!closing.aborted) {
    const awaited = host.status?.open.filter((monitor) => monitor.awaited) ?? [];
    if (awaited.length === 0) break;
    if (clock.awake() >= tellAt) {
      const title = "This run is still waiting for these monitors";
      const paragraphs = [
        ...awaited.map(({ id, name }) => `Monitor #${id} (${name})`),
        "End your turn to keep waiting, or use MonitorStop on any that will not finish.",
      ];
      return { id: `waiting-${clock.now()}`, text: digestText([{ title, paragraphs }]), titles: [title] };
    }
    const { promise: changed, resolve } = Promise.withResolvers<unknown>();

    const cancel = clock.after(SECOND, () => resolve(undefined));
    host.once("status", resolve);
    try {
      await host.engine();
      const digest = await courier.takeForRun("idle");
      if (digest) return digest;
      await changed;
    } catch (error) {
      if (!(error instanceof EngineGone)) throw error;
    } finally {
      cancel();
      host.off("status", resolve);
    }
  }
  return undefined;
}
