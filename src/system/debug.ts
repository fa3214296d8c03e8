import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { format } from "node:util";
import { ownPath } from "./paths.ts";

/** Writes to the debug log if `PI_LOOP_DEBUG` asks for one. Never to the screen, which is Pi's. */
export function debug(...details: unknown[]): void {
  if (/^(|0|false|no|off)$/i.test(process.env.PI_LOOP_DEBUG?.trim() ?? "")) return;
  const path = ownPath("debug.log");
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    appendFileSync(path, `${new Date().toISOString()} [${process.pid}] ${format(...details)}\n`, { mode: 0o600 });
  } catch {
    // This is the last place to report to, and looking into a fault must not cause one.
  }
}
