import { readdir, readFile, readlink } from "node:fs/promises";
import type { Blocker } from "../system-interface.ts";

/** The kernel's functions in which a thread waits: to read, for a set of files, for another thread, or surely for no terminal. */
const READING = /^(?:wait_woken|n_tty_read)/;
const POLLING = /^(?:ep_poll|do_epoll_wait)/;
const FOR_A_THREAD = /futex/;
const OTHERWISE = /^(?:hrtimer_nanosleep|do_nanosleep|do_wait|kernel_wait4|(?:anon_)?pipe_(?:read|write)|sigsuspend)/;
const TERMINAL = /^\/dev\/(?:pts\/\d|tty)/;

/** It cannot tell for a process that waits for its terminal among other things. */
export async function whatBlocks(pids: number[]): Promise<Blocker> {
  return together(await Promise.all(pids.map((pid) => blockerOfProcess(`/proc/${pid}`).catch(untold))));
}

/** A process can end before it is read, or belong to another user, and then tells nothing. */
function untold(): Blocker {
  return "unknown";
}

function together(blockers: Blocker[]): Blocker {
  if (blockers.includes("terminal")) return "terminal";
  return blockers.length === 0 || blockers.includes("unknown") ? "unknown" : "something else";
}

async function blockerOfProcess(folder: string): Promise<Blocker> {
  const threads = await readdir(`${folder}/task`);
  const blockers = await Promise.all(threads.map((id) => blockerOfThread(`${folder}/task/${id}`).catch(untold)));
  return together(blockers.filter((blocker) => blocker !== undefined));
}

/** Undefined for a thread that only waits for the others. */
async function blockerOfThread(folder: string): Promise<Blocker | undefined> {
  const place = await readFile(`${folder}/wchan`, "latin1");
  if (FOR_A_THREAD.test(place)) return undefined;
  if (OTHERWISE.test(place)) return "something else";
  if (place.startsWith("n_tty_read")) return "terminal";
  const [call, firstArgument] = (await readFile(`${folder}/syscall`, "latin1")).trim().split(" ");
  if (call === "running") return "something else";
  const descriptor = Number(firstArgument);
  // A read from a socket waits in the same function as one from a terminal.
  if (READING.test(place)) return (await isTerminal(folder, descriptor)) ? "terminal" : "something else";
  if (POLLING.test(place)) return (await mayPollTerminal(folder, descriptor)) ? "unknown" : "something else";
  return "unknown";
}

async function isTerminal(folder: string, descriptor: number): Promise<boolean> {
  return TERMINAL.test(await readlink(`${folder}/fd/${descriptor}`));
}

/** A set that holds another set may watch the terminal through that one. */
async function mayPollTerminal(folder: string, descriptor: number): Promise<boolean> {
  const watched = (await readFile(`${folder}/fdinfo/${descriptor}`, "latin1")).matchAll(/^tfd:\s*(\d+)/gm);
  const files = await Promise.all([...watched].map(([, each]) => readlink(`${folder}/fd/${each}`)));
  return files.some((file) => TERMINAL.test(file) || file.includes("eventpoll"));
}
