import type { DeliveredWake } from "../state/views.ts";

/** Each engine records its own share of a message that several have composed. Returns one for each message, newest first. */
export function mergeDelivered(shares: DeliveredWake[]): DeliveredWake[] {
  const messages = [...Map.groupBy(shares, ({ id }) => id).values()].map((ofOneMessage) =>
    ofOneMessage.reduce((merged, share) => ({
      ...merged,
      titles: [...merged.titles, ...share.titles],
      bytes: merged.bytes + share.bytes,
      tokens: merged.tokens + share.tokens,
    })),
  );
  return messages.sort((a, b) => b.at - a.at);
}
