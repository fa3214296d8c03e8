// Which environment a restart uses. Values are never stored, so the first one is lost with the engine that had it.
import type { Shell } from "../process/invocation.ts";

/** These tell of the shell, the terminal or the login that a command was typed in, and say nothing about its job. */
const INCIDENTAL =
  /^(?:_|SHLVL|(?:OLD)?PWD|TERM\w*|COLORTERM|TMUX\w*|SSH_(?:CLIENT|CONNECTION|TTY)|WINDOWID|XDG_SESSION_\w+)$/;
/** Pi sets these for itself and for its bash tool. The last two come from `--offline`. */
const SET_BY_PI =
  /^(?:AI_AGENT|PI_(?:CODING_AGENT|SESSION_\w+|PROVIDER|MODEL|REASONING_LEVEL|OFFLINE|SKIP_VERSION_CHECK))$/;
/** We set these for a monitor's command, which passes them on to a monitor that it starts. */
const SET_BY_US = /^(?:PYTHONUNBUFFERED|(?:\w+_|MAN)?PAGER)$/;

export interface RestartEnvironment {
  /** `first`: the one that it was started with. `session`: that of the Pi which has it. `caller`: that of whoever asked. */
  source: "first" | "session" | "caller";
  /** It was started with the environment of its session's Pi, and has that again. */
  isSessionsOwn: boolean;
  /** The names of the variables that it was started with, and now lacks. */
  missing: string[];
}

export function variableNames(env: Shell["env"]): string[] {
  const isOfJob = (name: string): boolean => ![INCIDENTAL, SET_BY_PI, SET_BY_US].some((names) => names.test(name));
  return Object.keys(env).filter((name) => env[name] !== undefined && isOfJob(name));
}

const MOST_NAMED = 30;

/** `caller` is what the reader calls whoever has asked for the restart. */
export function describeEnvironment({ source, missing }: RestartEnvironment, caller: string): string {
  if (source === "first") return `It has the environment that it was first started with, and not that of ${caller}.`;
  const used = `Its first environment is lost, so it has that of ${source === "session" ? "its Pi session" : caller}.`;
  if (missing.length === 0) return `${used} Values may differ.`;
  const more = missing.length > MOST_NAMED ? ` and ${missing.length - MOST_NAMED} more` : "";
  return `${used} These variables are now missing: ${missing.slice(0, MOST_NAMED).join(", ")}${more}.`;
}
