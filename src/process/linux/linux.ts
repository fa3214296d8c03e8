import { statSync } from "node:fs";
import { textIn } from "../../system/files.ts";
import type { System } from "../system-interface.ts";
import { whatBlocks } from "./blocked.ts";
import { watchName, watchTree } from "./inotify.ts";
import { listenersInProc } from "./proc-sockets.ts";
import { readProc, readStat } from "./procfs.ts";
import { readSigtermState } from "./sigterm.ts";

/** It reads /proc and runs no program, so a container needs nothing installed. */
export const linux: System = {
  processes: readProc,
  listeners: listenersInProc,
  whatBlocks,
  sigtermState: readSigtermState,
  // A signal reaches a zombie too, and in a container nothing may ever reap one.
  isAlive: (pid) => readStat(pid)?.isDead === false,
  startOfNewChild: (pid) => readStat(pid)?.start,
  startTolerance: 0,
  // A kernel may have no namespaces.
  pidNamespace: () => statSync("/proc/self/ns/pid", { throwIfNoEntry: false })?.ino ?? 0,
  bootId: () => textIn("/proc/sys/kernel/random/boot_id"),
  longestLineBytes: 4095,
  refusesWhenBusy: false,
  watchTree,
  adviceOnWatches: "narrow the glob, or raise fs.inotify.max_user_watches",
  watchName,
};
