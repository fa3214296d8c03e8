// Whether a command is blocked reading its terminal.
import { readdir } from "node:fs/promises";
import type { Blocker } from "../system-interface.ts";
import { readStat } from "./procfs.ts";
import { type Wait, waitOf } from "./waits.ts";

/** A shorter wait is a pause between two pieces of work, as in top. An idle Node has a timer of its own, of 8 s. */
const SHORTEST_TIMEOUT_MS = 5000;
/** The files through which an event loop's own threads and signal handlers wake it. */
const WAKES_EVENT_LOOP = /^(?:pipe:|anon_inode:\[(?:eventfd|signalfd|io_uring)\])/;
const PSEUDO_TERMINAL_MASTER = /^\/dev\/(?:pts\/)?ptmx$/;
const UNKNOWN: Wait = { kind: "unknown" };

interface Process {
  pid: number;
  parent: number;
  /** The path of its controlling terminal. */
  terminal: string | undefined;
  /** Those of its threads, with the main one first. */
  waits: Wait[];
}

/**
 * The first of `pids` is the command's shell, whose terminal is the one that counts. The answer is "unknown" if a
 * process waits for that terminal among other things, as a server does that has keyboard shortcuts.
 */
export async function whatBlocks(pids: number[]): Promise<Blocker> {
  const processes: Process[] = [];
  // One process is read at a time, so that a large command does not use up the engine's descriptors.
  for (const pid of pids) processes.push(await inspect(pid));
  const own = processes[0]?.terminal;
  if (own === undefined) return "unknown";
  // A program such as script passes what is typed on to a terminal of its own making.
  const isRelayed = processes.some(({ waits }) => waits.some((wait) => relays(wait, own)));
  const terminals = isRelayed ? processes.flatMap(({ terminal }) => terminal ?? []) : [own];
  const blockers = processes.map(({ pid, waits }) =>
    blockerOf(
      waits,
      terminals,
      processes.some(({ parent }) => parent === pid),
    ),
  );
  if (blockers.includes("terminal")) return "terminal";
  return blockers.includes("unknown") ? "unknown" : "something else";
}

function blockerOf(waits: Wait[], terminals: string[], hasChildren: boolean): Blocker {
  const isTerminal = (file: string): boolean => terminals.includes(file);
  // An event loop also hears of a child's output or end through a pipe.
  const isWakeUp = (file: string): boolean => !hasChildren && WAKES_EVENT_LOOP.test(file);
  const readsTerminal = (wait: Wait): boolean =>
    filesOf(wait).some(isTerminal) && wait.kind === "files" && wait.timeoutMs >= SHORTEST_TIMEOUT_MS;
  const waitsForNothingElse = (wait: Wait): boolean =>
    wait.kind === "files" ? wait.files.every((file) => isTerminal(file) || isWakeUp(file)) : wait.kind === "idle";
  // An epoll set that holds another set may watch the terminal through that one.
  const mayReadTerminal = (wait: Wait): boolean =>
    wait.kind === "unknown" || filesOf(wait).some((file) => isTerminal(file) || file.includes("eventpoll"));

  const [main = UNKNOWN] = waits;
  if (readsTerminal(main) && filesOf(main).every(isTerminal)) return "terminal";
  if (waits.some(readsTerminal) && waits.every(waitsForNothingElse)) return "terminal";
  return waits.some(mayReadTerminal) ? "unknown" : "something else";
}

function relays(wait: Wait, terminal: string): boolean {
  const files = filesOf(wait);
  return files.includes(terminal) && files.some((file) => PSEUDO_TERMINAL_MASTER.test(file));
}

function filesOf(wait: Wait): string[] {
  return wait.kind === "files" ? wait.files : [];
}

/** A process or a thread can end before it is read, or belong to another user, and then its wait is unknown. */
async function inspect(pid: number): Promise<Process> {
  const unknown = { pid, parent: 0, terminal: undefined, waits: [UNKNOWN] };
  try {
    const stat = readStat(pid);
    if (!stat) return unknown;
    const terminal = pseudoTerminalPath(stat.terminalDevice);
    const others = (await readdir(`/proc/${pid}/task`)).filter((id) => Number(id) !== pid);
    const waits: Wait[] = [];
    for (const id of [pid, ...others]) {
      const wait = await waitOf(`/proc/${pid}/task/${id}`).catch(() => UNKNOWN);
      if (wait.kind === "files") wait.files = wait.files.map((file) => (file === "/dev/tty" && terminal) || file);
      waits.push(wait);
    }
    return { pid, parent: stat.parent, terminal, waits };
  } catch {
    return unknown;
  }
}

/** proc(5) puts the minor number of a device into its bits 0 to 7 and 20 to 31. A process with no terminal has 0. */
function pseudoTerminalPath(device: number): string | undefined {
  return device === 0 ? undefined : `/dev/pts/${(device & 0xff) | ((device >>> 20) << 8)}`;
}
