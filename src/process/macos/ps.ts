import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { ProcessRow } from "../row.ts";

const COLUMNS = ["pid", "ppid", "pgid", "sess", "stat", "rss", "time", "lstart"].flatMap((name) => ["-o", `${name}=`]);
const TIME_LIMIT_MS = 2000;

/** On macOS only Apple's `ps` may read memory and time, and another, such as Nix's, fails. A test can name its own. */
export const ps = { path: process.platform === "darwin" ? "/bin/ps" : "ps" };

export async function readPs(signal: AbortSignal = AbortSignal.timeout(TIME_LIMIT_MS)): Promise<ProcessRow[]> {
  const stdout = await runPs(signal);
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

async function runPs(signal: AbortSignal): Promise<string> {
  try {
    const listing = promisify(execFile)(ps.path, ["-A", ...COLUMNS], {
      // The form of `lstart` depends on the language and the time zone.
      env: { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" },
      maxBuffer: 64 * 1024 * 1024,
      // Unlike `timeout`, a signal does not wait for a `ps` that cannot be killed.
      signal,
    });
    return (await listing.finally(() => listing.child.kill("SIGKILL"))).stdout;
  } catch (error) {
    const { code, stderr } = error as { code?: string | number; stderr?: string };
    const why = signal.aborted ? "did not answer in time" : `failed (${stderr?.trim() || code})`;
    throw new Error(`${ps.path} ${why}`, { cause: error });
  }
}
