import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { ProcessRow } from "../row.ts";

const COLUMNS = ["pid", "ppid", "pgid", "sess", "stat", "rss", "time", "lstart"].flatMap((name) => ["-o", `${name}=`]);
/** On macOS only Apple's own may read memory and time. Another, such as Nix's, fails. */
const PS = process.platform === "darwin" ? "/bin/ps" : "ps";
const TIME_LIMIT_MS = 2000;

export async function readPs(signal: AbortSignal = AbortSignal.timeout(TIME_LIMIT_MS)): Promise<ProcessRow[]> {
  const listing = promisify(execFile)(PS, ["-A", ...COLUMNS], {
    // The form of `lstart` depends on the language and the time zone.
    env: { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" },
    maxBuffer: 64 * 1024 * 1024,
    // Unlike `timeout`, a signal does not wait for a `ps` that cannot be killed.
    signal,
  });
  const { stdout } = await listing.finally(() => listing.child.kill("SIGKILL"));
  const now = Date.now() / 1000;
  return stdout.split("\n").flatMap((line) => {
    const [pid, parent, group, session, state, kilobytes, time, ...date] = line.trim().split(/\s+/);
    if (time === undefined || state?.startsWith("Z")) return [];
    const [seconds = 0, minutes = 0, hours = 0, days = 0] = time.split(/[-:]/).map(Number).reverse();
    const start = Date.parse(`${date.join(" ")} UTC`) / 1000;
    return {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      session: Number(session),
      start,
      ageSeconds: now - start,
      cpuSeconds: ((days * 24 + hours) * 60 + minutes) * 60 + seconds,
      memoryBytes: Number(kilobytes) * 1024,
    };
  });
}
