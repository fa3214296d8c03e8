import { execFileSync } from "node:child_process";
import { debug } from "../../system/debug.ts";

const TIME_LIMIT_MS = 2000;

let cached: { id: string | undefined } | undefined;

export function readBootId(): string | undefined {
  cached ??= { id: askSysctl() };
  return cached.id;
}

function askSysctl(): string | undefined {
  try {
    const options = { encoding: "utf8", stdio: "pipe", timeout: TIME_LIMIT_MS } as const;
    return execFileSync("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"], options).trim() || undefined;
  } catch (error) {
    debug("the id of this boot could not be read", error);
    return undefined;
  }
}
