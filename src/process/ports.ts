import { system } from "./system.ts";
import { membersOf, processTable } from "./table.ts";

/** The TCP ports on which each of these commands' processes listen, in rising order. */
export async function portsOf(leaders: number[]): Promise<Map<number, number[]>> {
  if (leaders.length === 0) return new Map();
  const table = await processTable();
  const trees = new Map(leaders.map((leader) => [leader, membersOf(table, leader).map(({ pid }) => pid)]));
  const byPid = Map.groupBy(await system.listeners([...trees.values()].flat()), ({ pid }) => pid);
  const ports = new Map<number, number[]>();
  for (const [leader, pids] of trees) {
    const found = new Set(pids.flatMap((pid) => byPid.get(pid) ?? []).map(({ port }) => port));
    ports.set(
      leader,
      [...found].sort((a, b) => a - b),
    );
  }
  return ports;
}

/** Whether anyone listens on this port. It is not connected to, since a server may log that, or accept only once. */
export async function isPortTaken(port: number): Promise<boolean> {
  return (await system.listeners("anyone")).some((listener) => listener.port === port);
}

let sharedListing: Promise<Set<number>> | undefined;

/** The ports that anyone listens on. All who ask while a listing is under way share it. */
export function takenPorts(): Promise<Set<number>> {
  sharedListing ??= system
    .listeners("anyone")
    .then((listeners) => new Set(listeners.map(({ port }) => port)))
    .finally(() => {
      sharedListing = undefined;
    });
  return sharedListing;
}
