import { exists } from "../send.ts";
import type { System } from "../system-interface.ts";
import { readBootId } from "./boot-id.ts";
import { watchName, watchTree } from "./fsevents.ts";
import { listenersInLsof } from "./lsof.ts";
import { readPs } from "./ps.ts";

export const macos: System = {
  processes: readPs,
  listeners: listenersInLsof,
  whatBlocks: undefined,
  sigtermState: () => undefined,
  isAlive: exists,
  // This is the time just after the fork, and `lstart` can be the second before.
  startOfNewChild: () => Math.floor(Date.now() / 1000),
  startTolerance: 2,
  pidNamespace: () => 0,
  bootId: readBootId,
  longestLineBytes: 1023,
  refusesWhenBusy: true,
  watchTree,
  adviceOnWatches: "use fewer file loops, or raise ulimit -n",
  watchName,
};
