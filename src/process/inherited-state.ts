// What a process passes on to all that it starts, whatever environment and folder it gives them: its user, sandbox,
// limits, priority and umask.
import { execFile } from "node:child_process";
import { readlinkSync, statSync } from "node:fs";
import { getPriority } from "node:os";
import { promisify } from "node:util";
import { namesIn, textIn } from "../system/files.ts";

const INHERITED_STATUS = /^(?:Uid|Gid|Groups|Cap\w+|NoNewPrivs|Seccomp\w*|Cpus_allowed|Mems_allowed):.*$/gm;
/** systemd gives each login, terminal tab and tmux pane a control group of its own, with no limits of its own. */
const TERMINAL_SCOPE = /\/(?:session|app|kitty|\w+-spawn)-[^/\n]*\.scope$/gm;

/** Two processes get the same text if, as far as the system tells, their children would inherit the same. */
export async function inheritedState(): Promise<string> {
  const ofSystem = process.platform === "linux" ? await stateOnLinux() : await stateOnMacos();
  return JSON.stringify([getPriority(), ...ofSystem]);
}

async function stateOnLinux(): Promise<unknown[]> {
  const root = statSync("/");
  return [
    await shellOutput("umask; ionice"),
    [root.dev, root.ino],
    namesIn("/proc/self/ns").map((name) => readlinkSync(`/proc/self/ns/${name}`)),
    textIn("/proc/self/status")?.match(INHERITED_STATUS),
    textIn("/proc/self/sched")?.match(/^policy.*$/m),
    textIn("/proc/self/cgroup")?.replace(TERMINAL_SCOPE, ""),
    ...["limits", "oom_score_adj", "attr/current"].map((name) => textIn(`/proc/self/${name}`)),
  ];
}

/** A sandbox shows in that it refuses to run `/bin/ps`, which is setuid. */
async function stateOnMacos(): Promise<unknown[]> {
  return [await shellOutput("umask; ulimit -aS; ulimit -aH; id; /bin/ps -p $$ >/dev/null; echo $?")];
}

/** A program that is missing or refused prints nothing, which is no failure. */
async function shellOutput(script: string): Promise<string> {
  const options = { cwd: "/", env: { PATH: "/usr/bin:/bin" } };
  const { stdout } = await promisify(execFile)("/bin/sh", ["-c", `${script}; exit 0`], options);
  return stdout;
}
