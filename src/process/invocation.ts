// What to execute so that Pi's shell, whichever it is, runs a command.
import { existsSync, realpathSync } from "node:fs";
import { basename } from "node:path";

type Environment = Record<string, string | undefined>;

/** How Pi's bash tool would run a command. */
export interface Shell {
  path: string;
  args: string[];
  prefix?: string;
  env: Environment;
}

/** `lines` puts stdout on a pseudo-terminal, so that programs do not buffer it. `terminal` puts everything on one. */
export type Wiring = "pipes" | "lines" | "terminal";

interface Invocation {
  program: string;
  args: string[];
  env: Environment;
}

const PAGERS = ["PAGER", "GIT_PAGER", "GH_PAGER", "MANPAGER", "SYSTEMD_PAGER", "AWS_PAGER", "PSQL_PAGER", "BAT_PAGER"];
const NO_PAGERS = Object.fromEntries(PAGERS.map((name) => [name, "cat"]));

/** The variables from which a program would take the name, the size or the abilities of the user's own terminal. */
const OF_USERS_TERMINAL = [
  /^(?:TERM_PROGRAM(?:_VERSION)?|TERM_SESSION_ID|TERM_FEATURES|TERMINAL_EMULATOR|LC_TERMINAL(?:_VERSION)?)$/,
  /^(?:TERMCAP|COLUMNS|LINES|COLORFGBG|WINDOWID)$/,
  /^(?:TMUX|TMUX_PANE|STY|WINDOW|ZELLIJ|ZELLIJ_PANE_ID|ZELLIJ_SESSION_NAME)$/,
  /^(?:VTE_VERSION|XTERM_VERSION|KONSOLE_VERSION|KITTY_(?:PID|WINDOW_ID)|ALACRITTY_WINDOW_ID|GHOSTTY_RESOURCES_DIR)$/,
  /^(?:ITERM_(?:PROFILE|SESSION_ID)|WEZTERM_(?:EXECUTABLE|PANE)|WT_(?:PROFILE_ID|SESSION))$/,
];

/** `keepNewlines` stops a terminal from turning `\n` into `\r\n`. `run` runs the command, and hides its variable. */
const POSIX = {
  keepNewlines: "stty -opost <&1 2>/dev/null",
  run: 'eval "unset PI_MONITORS_COMMAND; $PI_MONITORS_COMMAND"',
};
const FISH = {
  keepNewlines: "command -q stty; and command stty -opost <&1 2>/dev/null",
  // An error in fish quotes the line that was evaluated, so that holds nothing of ours.
  run: 'set -l pi_monitors_command "$PI_MONITORS_COMMAND"; set -e PI_MONITORS_COMMAND; eval "$pi_monitors_command"',
};

/** The variables that /bin/sh, be it dash, bash or BusyBox, exports unasked. */
const ADDED_BY_SH = ["PWD", "OLDPWD", "SHLVL", "_"];
/** The variables that it resets, drops or acts on. It also drops any whose name it could not assign to. */
const TOUCHED_BY_SH =
  /^(BASH.*|SHELLOPTS|POSIXLY_CORRECT|LC_ALL|IFS|OPT(IND|ARG|ERR)|PS\d|PPID|LINENO|S?RANDOM|SECONDS|EPOCH.*|HISTCMD)$/;
const SH_NAME = /^[A-Za-z_]\w*$/;

/** `terminalPath` is the pseudo-terminal that the command is to have as its controlling one. */
export function invocationOf(shell: Shell, command: string, wiring: Wiring, terminalPath?: string): Invocation {
  const env = {
    PYTHONUNBUFFERED: "1",
    ...(wiring === "terminal" ? forEmulator(shell.env, terminalPath) : shell.env),
    ...(wiring === "lines" && NO_PAGERS),
    // The text is not an argument, where a `pgrep -f` in the command would find it.
    PI_MONITORS_COMMAND: shell.prefix ? `${shell.prefix}\n${command}` : command,
  };
  const name = basename(existsSync(shell.path) ? realpathSync(shell.path) : shell.path);
  const dialect = /^fish\b/.test(name) ? FISH : POSIX;
  const running = (script: string): Invocation => ({ program: shell.path, args: [...shell.args, script], env });
  if (wiring === "pipes") return running(dialect.run);
  if (wiring === "lines") return running(`${dialect.keepNewlines}; ${dialect.run}`);
  // A session leader that opens a terminal makes it its own, which /dev/tty and Ctrl+C need.
  const takeTerminal = `exec <>${terminalPath} >&0 2>&0`;
  if (name === "bash") return running(`${takeTerminal}; ${dialect.run}`);
  // Other shells may not do that: zsh opens every file with O_NOCTTY, and fish cannot redirect itself.
  return afterSh(takeTerminal, running(dialect.run));
}

/** The user's environment, in which all that describes a terminal describes the emulated one. */
function forEmulator(env: Environment, terminalPath: string | undefined): Environment {
  const kept = Object.entries(env).filter(([name]) => !OF_USERS_TERMINAL.some((pattern) => pattern.test(name)));
  return {
    ...Object.fromEntries(kept),
    TERM: "xterm-256color",
    // GnuPG asks for a passphrase on the terminal that this names, and would draw over Pi.
    ...(env.GPG_TTY !== undefined && { GPG_TTY: terminalPath }),
  };
}

/** Runs `script` in /bin/sh, which then becomes the program. `env` restores the variables that sh would change. */
function afterSh(script: string, { program, args, env }: Invocation): Invocation {
  const passed: Environment = {};
  const restored: string[] = [];
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined) continue;
    if (SH_NAME.test(name) && !TOUCHED_BY_SH.test(name) && !ADDED_BY_SH.includes(name)) passed[name] = value;
    else restored.push(`${name}=${value}`);
  }
  const removals = ADDED_BY_SH.flatMap((name) => ["-u", name]);
  return {
    program: "/bin/sh",
    args: ["-c", `${script}; exec /usr/bin/env "$@"`, "sh", ...removals, "--", ...restored, program, ...args],
    env: passed,
  };
}
