import { readStat } from "./linux/procfs.ts";
import { membersOf, processTable } from "./table.ts";

/** The CPU time that the command whose shell is `leader` has used so far. On macOS, ended processes drop out of it. */
export async function cpuSecondsOf(leader: number): Promise<number> {
  const members = membersOf(await processTable(), leader);
  return members.reduce((sum, { pid, cpuSeconds }) => sum + cpuSeconds + cpuSecondsOfEndedChildren(pid), 0);
}

/** A build or a test suite may do all its work in children that are too short-lived for any listing to see. */
function cpuSecondsOfEndedChildren(pid: number): number {
  return readStat(pid)?.cpuSecondsOfEndedChildren ?? 0;
}
