/** One live process, as the system lists it. */
export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  /** 0 on macOS, whose `ps` does not tell. */
  session: number;
  /** When it began, which never changes: in ticks since boot on Linux, and in epoch seconds elsewhere. */
  start: number;
  ageSeconds: number;
  cpuSeconds: number;
  memoryBytes: number;
}

/** Tells a process from any other that has had its number. */
export function identityOf({ pid, start }: ProcessRow): string {
  return `${pid}@${start}`;
}

/** A TCP socket that listens. Its process is known only where particular ones were asked about. */
export interface PortListener {
  port: number;
  pid?: number;
}
