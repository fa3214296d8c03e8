import { hasCode } from "../system/errors.ts";

/** Whether `pid`, or with a minus sign that group, could be signalled. Signal 0 only asks. */
export function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (hasCode(error, "ESRCH", "EPERM")) return false;
    throw error;
  }
}

/** A sandbox may forbid signals to the processes outside it, which exist all the same. */
export function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    if (hasCode(error, "ESRCH", "EPERM")) return hasCode(error, "EPERM");
    throw error;
  }
}
