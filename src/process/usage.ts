import type { Usage } from "../state/views.ts";
import { identityOf } from "./row.ts";
import { membersOf, processTable } from "./table.ts";

/** What each sample was made from: its time, and the CPU seconds that each process had used by then. */
const readings = new WeakMap<Usage, { at: number; cpuSeconds: Map<string, number> }>();

/** The memory of each of these commands' process trees, and its CPU since the `last` sample, if it was in that. */
export async function sampleUsage(leaders: number[], last: Map<number, Usage>): Promise<Map<number, Usage>> {
  const table = leaders.length > 0 ? await processTable() : [];
  const at = performance.now() / 1000;
  const samples = new Map<number, Usage>();
  for (const leader of leaders) {
    const members = membersOf(table, leader);
    if (members.length === 0) continue;
    const lastUsage = last.get(leader);
    const before = lastUsage && readings.get(lastUsage);
    let memoryBytes = 0;
    let spentSeconds = 0;
    for (const row of members) {
      memoryBytes += row.memoryBytes;
      spentSeconds += row.cpuSeconds - (before?.cpuSeconds.get(identityOf(row)) ?? 0);
    }
    const usage = { cpuPercent: before && (100 * spentSeconds) / (at - before.at), memoryBytes };
    readings.set(usage, { at, cpuSeconds: new Map(members.map((row) => [identityOf(row), row.cpuSeconds])) });
    samples.set(leader, usage);
  }
  return samples;
}
