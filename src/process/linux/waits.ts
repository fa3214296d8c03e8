// What one thread is waiting for, read from its folder in /proc.
import { open, readFile, readlink } from "node:fs/promises";

export type Wait =
  /** It waits for one of these files to have input. A file is named as /proc links to it, such as `socket:[12]`. */
  | { kind: "files"; files: string[]; timeoutMs: number }
  /** It waits for another thread, a signal or a pipe, as a runtime's helper threads do all day. */
  | { kind: "idle" }
  /** It runs, sleeps, writes, or waits for a child. */
  | { kind: "busy" }
  | { kind: "unknown" };

// The kernel's functions in which a thread waits. The numbers of system calls would differ between processors.
const IDLE = /futex|sigsuspend|sigtimedwait|^(?:anon_)?pipe_read/;
const BUSY = /^(?:hrtimer_nanosleep|do_nanosleep|do_wait|kernel_wait4|(?:anon_)?pipe_write)/;
const READ = /^(?:wait_woken|n_tty_read)/;
const EPOLL = /^(?:ep_poll|do_epoll_wait)/;
const POLL_OR_SELECT = /^(?:poll_schedule_timeout|do_poll|do_sys_poll|do_select|core_sys_select)/;

/** Linux maps no memory below this, so a smaller first argument is select's count, and not poll's array. */
const LOWEST_ADDRESS = 0x10000n;
const POLLFD_BYTES = 8;
const MOST_FILES = 256;
const UNKNOWN: Wait = { kind: "unknown" };

/** Rejects if the thread has ended, or belongs to another user. */
export async function waitOf(thread: string): Promise<Wait> {
  const place = await readFile(`${thread}/wchan`, "latin1");
  if (IDLE.test(place)) return { kind: "idle" };
  if (BUSY.test(place)) return { kind: "busy" };
  const [call, ...words] = (await readFile(`${thread}/syscall`, "latin1")).trim().split(" ");
  if (call === "running") return { kind: "busy" };
  const [first = 0n, second = 0n, third = 0n, fourth = 0n, fifth = 0n] = words.map(BigInt);
  if (READ.test(place)) return waitForFiles(thread, [Number(first)], Number.POSITIVE_INFINITY);
  if (EPOLL.test(place)) return waitForFiles(thread, await inEpollSet(thread, first), await timeoutOf(thread, fourth));
  if (!POLL_OR_SELECT.test(place)) return UNKNOWN;
  if (first < LOWEST_ADDRESS)
    return waitForFiles(thread, await inSelectSet(thread, second, first), await timeoutOf(thread, fifth));
  if (second > MOST_FILES) return UNKNOWN;
  return waitForFiles(thread, await inPollArray(thread, first, second), await timeoutOf(thread, third));
}

async function waitForFiles(thread: string, descriptors: number[], timeoutMs: number): Promise<Wait> {
  // A select with no files is an old way to sleep.
  if (descriptors.length === 0) return { kind: "busy" };
  if (descriptors.length > MOST_FILES) return UNKNOWN;
  const files = await Promise.all(descriptors.map((descriptor) => readlink(`${thread}/fd/${descriptor}`)));
  return { kind: "files", files, timeoutMs };
}

async function inEpollSet(thread: string, descriptor: bigint): Promise<number[]> {
  const info = await readFile(`${thread}/fdinfo/${descriptor}`, "latin1");
  return [...info.matchAll(/^tfd:\s*(\d+)/gm)].map(([, watched]) => Number(watched));
}

/** select's set has a bit for each descriptor below `count`. */
async function inSelectSet(thread: string, address: bigint, count: bigint): Promise<number[]> {
  if (address === 0n) return [];
  const bits = await readArgument(thread, address, Math.ceil(Number(count) / 8));
  const descriptors = Array.from({ length: Number(count) }, (_, descriptor) => descriptor);
  return descriptors.filter((descriptor) => bits.readUInt8(descriptor >> 3) & (1 << (descriptor & 7)));
}

/** Each entry of poll's array begins with its descriptor, which is negative if the entry is not in use. */
async function inPollArray(thread: string, address: bigint, count: bigint): Promise<number[]> {
  const entries = await readArgument(thread, address, Number(count) * POLLFD_BYTES);
  const descriptors = Array.from({ length: Number(count) }, (_, index) => entries.readInt32LE(index * POLLFD_BYTES));
  return descriptors.filter((descriptor) => descriptor >= 0);
}

/** These calls take milliseconds, with -1 for no limit, or the address of a time that begins with its seconds, with 0 for none. */
async function timeoutOf(thread: string, argument: bigint): Promise<number> {
  if (argument === 0n || BigInt.asIntN(32, argument) === -1n) return Number.POSITIVE_INFINITY;
  if (argument < 2n ** 31n) return Number(argument);
  return (await readArgument(thread, argument, 4)).readUInt32LE() * 1000;
}

/** /proc shows only the address of an argument that is a structure. Whoever may see that may also read it. */
async function readArgument(thread: string, address: bigint, size: number): Promise<Buffer> {
  const memory = await open(`${thread}/mem`);
  try {
    const { buffer } = await memory.read(Buffer.alloc(size), 0, size, Number(address));
    return buffer;
  } finally {
    await memory.close();
  }
}
