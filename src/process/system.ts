import { linux } from "./linux/linux.ts";
import { macos } from "./macos/macos.ts";
import type { System } from "./system-interface.ts";

/** A copy, so that a test can have this machine behave as the other system does. */
export const system: System = { ...(process.platform === "linux" ? linux : macos) };
