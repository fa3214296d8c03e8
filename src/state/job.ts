import { realPath } from "../system/paths.ts";

/** What a monitor does, whoever has started it and whatever it is called. */
export interface Job {
  command: string;
  cwd: string;
  match?: string;
  terminal: boolean;
}

/** The one definition of "the same job". */
export function isSameJob(a: Job, b: Job): boolean {
  if (a.command.trim() !== b.command.trim() || a.match !== b.match || a.terminal !== b.terminal) return false;
  return a.cwd === b.cwd || realPath(a.cwd) === realPath(b.cwd);
}

/** The job of a monitor's spec, whose `target` is a command or a Herdr pane's id. */
export function jobOf(spec: Omit<Job, "command"> & { kind: string; target: string }): Job {
  const { kind, target, cwd, match, terminal } = spec;
  return { command: kind === "herdr" ? `Herdr pane ${target}` : target, cwd, match, terminal };
}
