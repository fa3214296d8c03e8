// What Pi tells an engine about a bash call that moves, as lines of JSON. The engine makes three connections, which are
// for the call's stdout, its stderr and these messages, in that order.

export type RelayMessage =
  /** The first message: what the call printed before it moved. */
  | { earlier: { base64: string } | { file: string } }
  /** In place of the first: the call has ended meanwhile, or stays in the foreground. */
  | { isCancelled: true }
  | { exit: { code?: number; signal?: string } };

export const RELAY_CONNECTIONS = 3;
