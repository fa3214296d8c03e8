import type { Pending, SavedLoop } from "./saved-loop.ts";

/** What a loop has to tell, as data. */
export type LoopNews =
  | { kind: "loop-fire"; loop: SavedLoop; pending: Pending; isLast: boolean }
  | { kind: "loop-expiry"; loop: SavedLoop; pending: Pending }
  | { kind: "loop-reminder"; loop: SavedLoop };
