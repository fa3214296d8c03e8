// How running processes were started: their program, arguments and environment.
import { execFile } from "node:child_process";
import { readFile, readlink } from "node:fs/promises";
import { basename } from "node:path";
import { hasCode } from "../system/errors.ts";

const PS = process.platform === "darwin" ? "/bin/ps" : "ps";
const PS_TIME_LIMIT_MS = 2000;

export interface CommandLine {
  pid: number;
  /** The executable's file name, which stays the same when a process changes its title. */
  program: string;
  /** All the words, joined by spaces, since `ps` does not keep them apart. */
  args: string;
  env: Record<string, string>;
}

/** Leaves out a process that is gone, or hidden from this user. */
export const commandLinesOf = process.platform === "linux" ? commandLinesInProc : commandLinesInPs;

async function commandLinesInProc(pids: number[]): Promise<CommandLine[]> {
  const found: CommandLine[] = [];
  for (const pid of pids) {
    try {
      const program = basename(await readlink(`/proc/${pid}/exe`));
      const args = await readFile(`/proc/${pid}/cmdline`, "utf8");
      const variables = await readFile(`/proc/${pid}/environ`, "utf8");
      found.push({ pid, program, args: args.replaceAll("\0", " "), env: parseVariables(variables.split("\0")) });
    } catch (error) {
      if (!hasCode(error, "ENOENT", "ESRCH", "EACCES", "EPERM")) throw error;
    }
  }
  return found;
}

export async function commandLinesInPs(pids: number[]): Promise<CommandLine[]> {
  if (pids.length === 0) return [];
  // `e` adds the environment to the command, and `ww` lifts the limit on a line's width.
  const [programs, commands] = await Promise.all([readPs(pids, "ucomm"), readPs(pids, "command", "eww")]);
  return [...commands].map(([pid, command]) => {
    // `ps` prints the environment after the arguments, with no mark between them.
    const [args = "", ...variables] = command.split(/ (?=[A-Za-z_]\w*=)/);
    return { pid, program: programs.get(pid) ?? "", args, env: parseVariables(variables) };
  });
}

function readPs(pids: number[], column: string, ...flags: string[]): Promise<Map<number, string>> {
  const args = [...flags, "-o", "pid=", "-o", `${column}=`, "-p", pids.join(",")];
  const options = { timeout: PS_TIME_LIMIT_MS, killSignal: "SIGKILL", maxBuffer: 64 * 1024 * 1024 } as const;
  return new Promise((resolve, reject) => {
    execFile(PS, args, options, (error, stdout) => {
      // `ps` exits with 1 if all of the processes are gone.
      if (error && error.code !== 1) return reject(error);
      const rows = [...stdout.matchAll(/^ *(\d+) +(.*)$/gm)];
      resolve(new Map(rows.map(([, pid, text = ""]) => [Number(pid), text.trim()])));
    });
  });
}

function parseVariables(variables: string[]): Record<string, string> {
  return Object.fromEntries(
    variables.map((variable) => {
      const [name, ...value] = variable.split("=");
      return [name, value.join("=")];
    }),
  );
}
