import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { debug } from "../debug.ts";
import { hasCode, messageOf } from "../errors.ts";
import { restoreFolder } from "../sessions/folder.ts";
import type { Exit } from "../store/state.ts";
import { type Channel, type Consumer, openMasters, openPipe, openTerminal } from "./channels.ts";
import { markGroup } from "./groups.ts";
import { Keyboard } from "./keyboard.ts";
import { send, terminate } from "./terminate.ts";

/** How Pi's bash tool would run a command. */
export interface Shell {
  path: string;
  args: string[];
  prefix?: string;
  env: Record<string, string | undefined>;
}

export type Stream = "stdout" | "stderr";

export interface Launch {
  command: string;
  cwd: string;
  shell: Shell;
  /** `lines` puts stdout on a pseudo-terminal, so that programs do not buffer it. `terminal` puts everything on one. */
  wiring: "pipes" | "lines" | "terminal";
  output(stream: Stream, chunk: Buffer): void;
}

/** Something that runs until it ends or is stopped. */
export interface Run {
  pid?: number;
  keyboard?: Keyboard;
  /** Resolves once its processes are gone and its output has been read. Never rejects. */
  ended: Promise<Exit>;
  stop(): void;
}

const PAGERS = ["PAGER", "GIT_PAGER", "GH_PAGER", "MANPAGER", "SYSTEMD_PAGER", "AWS_PAGER", "PSQL_PAGER", "BAT_PAGER"];
const NO_PAGERS = Object.fromEntries(PAGERS.map((name) => [name, "cat"]));
/** Given a height, a tool such as Vite clears its screen with that many blank lines. */
const UNKNOWN_HEIGHT = 0;
const SETTLE_MS = 30;
const LONGEST_DRAIN_MS = 1000;
const STRAGGLER_DELAY_MS = 200;

/** Starts commands, and knows which are not yet wholly gone. */
export class Launcher {
  private readonly unfinished = new Set<Promise<unknown>>();

  constructor(private readonly folder: string) {}

  /** Never rejects: a command that cannot start is a run that has ended with a `failure`. */
  async start(launch: Launch): Promise<Run> {
    let chunks = 0;
    let isOver = false;
    const consumer =
      (stream: Stream): Consumer =>
      (chunk) => {
        chunks++;
        // What a detached daemon writes later is read and dropped, so that it gets no SIGPIPE.
        if (!isOver) launch.output(stream, chunk);
      };
    const channels: Channel[] = [];
    try {
      const { child, keyboard } = await this.spawn(launch, channels, consumer);
      if (child.pid === undefined) throw (await once(child, "error"))[0];
      const { pid } = child;
      const unmark = markGroup(this.folder, pid);
      const closed = Promise.all(channels.map(({ reader }) => new Promise((done) => reader.once("close", done))));
      let stopping: Promise<number> | undefined;
      const ended = once(child, "exit").then(async ([code, signal]): Promise<Exit> => {
        // A filter such as `exec > >(tee log)` outlives the shell for a moment, and still has output to pass on.
        const isClean = !stopping && (await drained(closed, () => chunks)) && !send(-pid, 0);
        // A straggler in a group of its own, with its output elsewhere, shows only in `ps`: too slow for a wake to wait.
        const sweep = stopping ?? (isClean ? sleep(STRAGGLER_DELAY_MS) : nextTurn()).then(() => terminate(pid));
        this.track(sweep.then(unmark));
        const leftovers = isClean ? 0 : await sweep;
        if (!isClean) await drained(closed, () => chunks);
        isOver = true;
        return { code: code ?? undefined, signal: signal ?? undefined, leftovers: stopping ? 0 : leftovers };
      });
      this.track(ended);
      const stop = (): void => {
        if (child.exitCode === null && child.signalCode === null) stopping ??= terminate(pid);
      };
      return { pid, keyboard, ended, stop };
    } catch (error) {
      for (const { reader } of channels) reader.destroy();
      const failure = `it could not start in ${launch.cwd}: ${messageOf(error)}`;
      return { ended: Promise.resolve({ failure }), stop() {} };
    }
  }

  /** Resolves once nothing that has been stopped or has ended is left. */
  async idle(): Promise<void> {
    while (this.unfinished.size > 0) await Promise.all(this.unfinished);
  }

  private track(work: Promise<unknown>): void {
    const tracked = work
      .catch((error) => debug("cleaning up after a command", error))
      .finally(() => this.unfinished.delete(tracked));
    this.unfinished.add(tracked);
  }

  private async spawn(
    { command, cwd, shell, wiring }: Launch,
    channels: Channel[],
    consumer: (stream: Stream) => Consumer,
  ): Promise<{ child: ChildProcess; keyboard?: Keyboard }> {
    try {
      restoreFolder(this.folder);
      if (wiring !== "terminal") channels.push(await openPipe(this.folder, consumer("stderr")));
      if (wiring === "pipes") channels.unshift(await openPipe(this.folder, consumer("stdout")));
      // From here on nothing waits, so no other child can inherit the terminal's slave.
      const terminal =
        wiring === "pipes"
          ? undefined
          : openTerminal(200, wiring === "terminal" ? 50 : UNKNOWN_HEIGHT, consumer("stdout"));
      if (terminal) channels.unshift(terminal);
      for (const { reader } of channels) reader.on("error", (error) => hasCode(error, "EIO") || debug("read", error));
      const prelude = {
        pipes: "",
        lines: "stty -opost <&1 2>/dev/null; ",
        // A session leader that opens a terminal makes it its own, which /dev/tty and Ctrl+C need.
        terminal: `exec <>${terminal?.path} >&0 2>&0; `,
      }[wiring];
      const env = {
        PYTHONUNBUFFERED: "1",
        ...(wiring === "terminal" && { TERM: "xterm-256color" }),
        ...shell.env,
        ...(wiring === "lines" && NO_PAGERS),
        // Not an argument, where a `pgrep -f` in the command would find it.
        PI_MONITORS_COMMAND: shell.prefix ? `${shell.prefix}\n${command}` : command,
      };
      const script = `${prelude}eval "unset PI_MONITORS_COMMAND; $PI_MONITORS_COMMAND"`;
      const [stdout, stderr = stdout] = channels.map(({ childEnd }) => childEnd);
      const child = withMasked(terminal ? [...openMasters, terminal.childEnd as number] : [...openMasters], (rest) =>
        spawn(shell.path, [...shell.args, script], {
          cwd,
          env,
          detached: true,
          stdio: ["ignore", stdout, stderr, ...rest],
        }),
      );
      return { child, keyboard: terminal && wiring === "terminal" ? new Keyboard(terminal) : undefined };
    } finally {
      for (const channel of channels) channel.handedOver();
    }
  }
}

/** Gives `use` the stdio slots from 3 up, in which the null device covers each of `descriptors`. */
function withMasked<T>(descriptors: number[], use: (slots: Exclude<StdioOptions, string>) => T): T {
  const nothing = openSync(devNull, "r");
  const length = Math.max(2, ...descriptors) - 2;
  try {
    return use(Array.from({ length }, (_, index) => (descriptors.includes(index + 3) ? nothing : "ignore")));
  } finally {
    closeSync(nothing);
  }
}

/** Waits for the channels to close, which is true, or to run dry while something else holds them open. */
async function drained(closed: Promise<unknown>, chunks: () => number): Promise<boolean> {
  for (let waited = 0, seen = -1; seen !== chunks() && waited < LONGEST_DRAIN_MS; waited += SETTLE_MS) {
    seen = chunks();
    if (await Promise.race([closed, sleep(SETTLE_MS).then(() => nextTurn())])) return true;
  }
  return false;
}
