import { execFile } from "node:child_process";
import { promisify } from "node:util";

export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  /** 0 on macOS, whose `ps` does not tell. */
  session: number;
  ageSeconds: number;
}

const COLUMNS = ["pid", "ppid", "pgid", "sess", "stat", "etime"].flatMap((name) => ["-o", `${name}=`]);

const families = new WeakMap<ProcessRow[], Map<number, ProcessRow[]>>();
let last: Promise<unknown> = Promise.resolve();
let next: Promise<ProcessRow[]> | undefined;

/** The live processes, read after this call. Callers share one `ps`, so stopping a hundred commands costs as one. */
export function processTable(): Promise<ProcessRow[]> {
  next ??= last.then(() => {
    next = undefined;
    const table = readTable();
    last = Promise.allSettled([table]);
    return table;
  });
  return next;
}

/**
 * The processes that belong to the command whose shell was `leader`: its session, its group and all their descendants.
 * A daemon that has detached itself is none of these.
 */
export function membersOf(table: ProcessRow[], leader: number, known: ReadonlySet<number> = new Set()): number[] {
  const members = new Set<number>();
  for (const { pid, group, session } of table) {
    if (group === leader || session === leader || known.has(pid)) members.add(pid);
  }
  const children = families.get(table) ?? Map.groupBy(table, ({ parent }) => parent);
  families.set(table, children);
  for (const member of members) for (const { pid } of children.get(member) ?? []) members.add(pid);
  return [...members];
}

async function readTable(): Promise<ProcessRow[]> {
  const { stdout } = await promisify(execFile)("ps", ["-A", ...COLUMNS], { maxBuffer: 64 * 1024 * 1024 });
  return stdout.split("\n").flatMap((line) => {
    const [pid, parent, group, session, state, age] = line.trim().split(/\s+/);
    if (age === undefined || state?.startsWith("Z")) return [];
    const [seconds = 0, minutes = 0, hours = 0, days = 0] = age.split(/[-:]/).map(Number).reverse();
    const ageSeconds = ((days * 24 + hours) * 60 + minutes) * 60 + seconds;
    return [{ pid: Number(pid), parent: Number(parent), group: Number(group), session: Number(session), ageSeconds }];
  });
}
