import { textIn } from "../system/files.ts";
import { membersOf, processTable } from "./table.ts";

/** USER_HZ, which is the same on every architecture that Node runs on. */
const TICKS_PER_SECOND = 100;

/** The CPU time that the command whose shell is `leader` has used so far. On macOS, ended processes drop out of it. */
export async function cpuSecondsOf(leader: number): Promise<number> {
  const members = membersOf(await processTable(), leader);
  return members.reduce((sum, { pid, cpuSeconds }) => sum + cpuSeconds + cpuSecondsOfEndedChildren(pid), 0);
}

/** A build or a test suite may do all its work in children that are too short-lived for any listing to see. */
function cpuSecondsOfEndedChildren(pid: number): number {
  const stat = textIn(`/proc/${pid}/stat`);
  if (!stat) return 0;
  // The program's name can hold spaces and brackets. `cutime` and `cstime` are the 14th and 15th fields after it.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return (Number(fields[13]) + Number(fields[14])) / TICKS_PER_SECOND;
}
