import type { DeliveredWake } from "../state/views.ts";

/** Each engine records its own share of a message that several have composed. Returns one for each message, newest first. */
export function mergeDelivered(shares: DeliveredWake[]): DeliveredWake[] {
  const messages = new Map<string, DeliveredWake>();
  for (const share of shares) {
    const { titles = [], bytes = 0, tokens = 0 } = messages.get(share.id) ?? {};
    messages.set(share.id, {
      ...share,
      titles: [...titles, ...share.titles],
      bytes: bytes + share.bytes,
      tokens: tokens + share.tokens,
    });
  }
  return [...messages.values()].sort((a, b) => b.at - a.at);
}
