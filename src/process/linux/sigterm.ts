// What a process does with SIGTERM, read from /proc.
import { readlinkSync } from "node:fs";
import { constants } from "node:os";
import { basename } from "node:path";
import { debug } from "../../system/debug.ts";
import { textIn } from "../../system/files.ts";
import type { SigtermState } from "../system-interface.ts";

const SIGTERM_BIT = 1n << BigInt(constants.signals.SIGTERM - 1);
const SHELL = /^((a|ba|da|fi|k|z)?sh|busybox)$/;

export function readSigtermState(pid: number): SigtermState | undefined {
  const status = textIn(`/proc/${pid}/status`) ?? "";
  const field = (name: string): string | undefined => new RegExp(`^${name}:\\s*(\\S+)`, "m").exec(status)?.[1];
  const hasSigterm = (mask: string): boolean => (BigInt(`0x${field(mask) ?? 0}`) & SIGTERM_BIT) !== 0n;
  if (field("SigCgt") === undefined) return undefined;
  if (hasSigterm("SigIgn")) return { action: "ignore" };
  // This file describes the main thread. If that blocks the signal, another thread or a signalfd takes it.
  if (hasSigterm("SigBlk")) return { action: "handle" };
  if (!hasSigterm("SigCgt")) return { action: "default" };
  const sleeps = field("State") === "R" ? undefined : Number(field("voluntary_ctxt_switches"));
  // A kernel that does not count gives 0, which no process that has gone to sleep can have.
  return { action: "handle", sleeps: sleeps || undefined, isShell: isShell(pid) };
}

/** The name in the status file cannot tell, since it is the script's. */
function isShell(pid: number): boolean {
  try {
    return SHELL.test(basename(readlinkSync(`/proc/${pid}/exe`)));
  } catch (error) {
    debug(`the program of process ${pid} is not known`, error);
    return false;
  }
}
