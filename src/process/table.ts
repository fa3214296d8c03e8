import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../system/errors.ts";
import { oneLine } from "../text/text.ts";
import type { ProcessRow } from "./row.ts";
import { system } from "./system.ts";

const RETRY_FOR_MS = 500;
const RETRY_PAUSE_MS = 50;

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

/** For a caller that gets no later chance. Even a `ps` that has used up its time limit is tried once more. */
export async function processTableWithRetries(): Promise<ProcessRow[]> {
  const deadline = performance.now() + RETRY_FOR_MS;
  for (let attempt = 1; ; attempt++) {
    try {
      return await processTable();
    } catch (error) {
      if (attempt > 1 && performance.now() >= deadline) throw error;
    }
    await sleep(RETRY_PAUSE_MS);
  }
}

export function whyNotListed(error: unknown): string {
  return `processes could not be listed: ${oneLine(messageOf(error), 200)}`;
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
