import pidusage from "pidusage";
import { hasCode } from "../errors.ts";
import type { Usage } from "../store/state.ts";
import { membersOf, processTable } from "./table.ts";

/** The library holds a descriptor for each process until this long after its last sample. */
const FORGET_AFTER_MS = 3000;

/** The memory of each of these commands' process trees, and its CPU since the `last` sample, if it was in that. */
export async function sampleUsage(leaders: number[], last: Map<number, Usage>): Promise<Map<number, Usage>> {
  const table = leaders.length > 0 ? await processTable() : [];
  const trees = leaders.map((leader) => ({ leader, members: membersOf(table, leader) }));
  const pids = trees.flatMap(({ members }) => members);
  if (pids.length === 0) return new Map();
  try {
    const samples = await pidusage(pids, { maxage: FORGET_AFTER_MS });
    const total = (members: number[], measure: "cpu" | "memory"): number =>
      members.reduce((sum, pid) => sum + (samples[pid]?.[measure] ?? 0), 0);
    return new Map(
      trees.map(({ leader, members }) => [
        leader,
        { cpuPercent: last.has(leader) ? total(members, "cpu") : undefined, memoryBytes: total(members, "memory") },
      ]),
    );
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH")) return new Map();
    throw error;
  }
}
