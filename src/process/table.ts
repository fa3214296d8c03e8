import type { ProcessRow } from "./row.ts";
import { system } from "./system.ts";

const families = new WeakMap<ProcessRow[], Map<number, ProcessRow[]>>();
let last: Promise<unknown> = Promise.resolve();
let next: Promise<ProcessRow[]> | undefined;

/** The live processes, read after this call. Callers share one reading, so stopping a hundred commands costs as one. */
export function processTable(): Promise<ProcessRow[]> {
  next ??= last.then(() => {
    next = undefined;
    const table = system.processes();
    last = Promise.allSettled([table]);
    return table;
  });
  return next;
}

/**
 * The processes that belong to the command whose shell was `leader`: its session, its group, those `known` to have
 * belonged to it, and all their descendants. A daemon that has detached itself is none of these.
 */
export function membersOf(table: ProcessRow[], leader: number, known: ProcessRow[] = []): ProcessRow[] {
  const starts = new Map(known.map(({ pid, start }) => [pid, start]));
  const roots = table.filter(
    (row) => row.group === leader || row.session === leader || starts.get(row.pid) === row.start,
  );
  return withDescendants(table, roots);
}

export function withDescendants(table: ProcessRow[], roots: ProcessRow[]): ProcessRow[] {
  const children = families.get(table) ?? Map.groupBy(table, ({ parent }) => parent);
  families.set(table, children);
  const found = new Set(roots);
  for (const { pid } of found) for (const child of children.get(pid) ?? []) found.add(child);
  return [...found];
}
