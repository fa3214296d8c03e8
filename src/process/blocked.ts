import { readFile } from "node:fs/promises";
import { membersOf, processTable } from "./table.ts";

/** The kernel's functions in which a process waits for a terminal, and those in which it surely waits for something else. */
const READING = /^(?:wait_woken|n_tty_read)/;
const OTHERWISE = /^(?:hrtimer_nanosleep|do_nanosleep|do_wait|kernel_wait4|(?:anon_)?pipe_(?:read|write)|sigsuspend)/;

/** What a command's processes are waiting for. Only Linux tells, and not for one that waits for several things at once. */
export async function whatBlocks(leader: number): Promise<"terminal" | "something else" | "unknown"> {
  if (process.platform !== "linux") return "unknown";
  const members = membersOf(await processTable(), leader);
  // A process can end before it is read, and then tells nothing.
  const results = await Promise.allSettled(members.map(({ pid }) => readFile(`/proc/${pid}/wchan`, "latin1")));
  const places = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  if (places.some((place) => READING.test(place))) return "terminal";
  return places.length > 0 && places.every((place) => OTHERWISE.test(place)) ? "something else" : "unknown";
}
