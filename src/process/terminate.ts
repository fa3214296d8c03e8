import { setTimeout as sleep } from "node:timers/promises";
import { debug } from "../debug.ts";
import { hasCode } from "../errors.ts";
import { membersOf, processTable } from "./table.ts";

const GRACE_MS = 5000;
/** A process stuck in the kernel outlasts even SIGKILL, and must not hang whoever waits. */
const GIVE_UP_MS = GRACE_MS + 5000;

/** Ends the command whose shell was `leader`: SIGTERM, then SIGKILL. Resolves, with their number, once all are gone. */
export async function terminate(leader: number): Promise<number> {
  const began = performance.now();
  let members = await survivors(leader, []);
  const count = members.length;
  // A stopped process cannot act on SIGTERM.
  for (const signal of ["SIGTERM", "SIGCONT"] as const) for (const pid of members) send(pid, signal);
  for (let pause = 2; members.length > 0 && performance.now() - began < GIVE_UP_MS; pause = Math.min(pause * 2, 100)) {
    if (performance.now() - began >= GRACE_MS) for (const pid of [-leader, ...members]) send(pid, "SIGKILL");
    await sleep(pause);
    members = await survivors(leader, members);
  }
  return count;
}

/** Whether `pid`, or with a minus sign that group, could be signalled. Signal 0 only asks. */
export function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (hasCode(error, "ESRCH", "EPERM")) return false;
    throw error;
  }
}

async function survivors(leader: number, known: number[]): Promise<number[]> {
  try {
    return membersOf(await processTable(), leader, new Set(known));
  } catch (error) {
    debug("ps failed, so only the process group is reached", error);
    return send(-leader, 0) ? [-leader] : [];
  }
}
