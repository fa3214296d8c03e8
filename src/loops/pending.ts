// What a loop has gathered for its next wake.
import type { Pending } from "./saved-loop.ts";

const KEPT_PAYLOADS = 40;
const KEPT_PAYLOAD_LENGTH = 16 * 1024;

export type News = { ticks?: number; payload?: string } & Pick<Pending, "checked" | "expired">;

/** Events are all counted, but of their payloads only the first and the latest are kept. */
export function addNews(pending: Pending, news: News): void {
  pending.ticks += news.ticks ?? 0;
  pending.checked = news.checked ?? pending.checked;
  pending.expired ??= news.expired;
  if (news.payload === undefined) return;
  const payloads = [...pending.payloads, news.payload];
  const isTooMuch = (): boolean => payloads.length > KEPT_PAYLOADS || payloads.join("").length > KEPT_PAYLOAD_LENGTH;
  while (payloads.length > 2 && isTooMuch()) payloads.splice(1, 1);
  pending.events++;
  pending.payloads = payloads;
}

/** What has come since a wake was composed from `told`, if anything. */
export function sinceTold(pending: Pending, told: Pending): Pending | undefined {
  const ticks = pending.ticks - told.ticks;
  const events = pending.events - told.events;
  const checked = pending.checked?.hash === told.checked?.hash ? undefined : pending.checked;
  if (ticks + events === 0 && !checked && !pending.expired) return undefined;
  return { ...pending, ticks, events, checked, payloads: events > 0 ? pending.payloads.slice(-events) : [] };
}
