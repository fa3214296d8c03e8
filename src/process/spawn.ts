import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { COLUMNS, ROWS } from "../state/limits.ts";
import { debug } from "../system/debug.ts";
import { hasCode } from "../system/errors.ts";
import { restoreFolder } from "../system/private-folder.ts";
import { areOwnPipesRoomy, type Channel, openMasters, openPipe, openTerminal } from "./channels.ts";
import { withMasked } from "./descriptors.ts";
import { invocationOf, type Shell, type Wiring } from "./invocation.ts";
import { Keyboard } from "./keyboard.ts";
import type { Output, Stream } from "./run.ts";
import { shareTurn } from "./turns.ts";

export interface Launch {
  command: string;
  cwd: string;
  shell: Shell;
  wiring: Wiring;
  output: Output;
  /** All that it gets on its standard input. */
  input?: string;
}

interface Spawned {
  child: ChildProcess;
  pid: number;
  /** Each closes when no process can write to it any more. */
  readers: Readable[];
  keyboard?: Keyboard;
}

/** Given a height, a tool such as Vite clears its screen with that many blank lines. */
const UNKNOWN_HEIGHT = 0;
const PIPED: Record<Wiring, Stream[]> = { pipes: ["stdout", "stderr"], lines: ["stderr"], terminal: [] };

/** Starts a command in a session of its own, with its output wired to us. `folder` is for sockets. */
export async function spawnCommand(launch: Launch, folder: string): Promise<Spawned> {
  const channels = new Map<Stream, Channel>();
  try {
    restoreFolder(folder);
    for (const stream of (await areOwnPipesRoomy(folder)) ? PIPED[launch.wiring] : []) {
      channels.set(stream, await openPipe(folder, (chunk) => launch.output(stream, chunk)));
    }
    const { child, keyboard } = spawnWith(channels, launch);
    const { pid } = child;
    if (pid === undefined) throw (await once(child, "error"))[0];
    const readers = [...channels.values().map(({ reader }) => reader), ...readPipesOf(child, launch.output)];
    for (const reader of readers) reader.on("error", (error) => hasCode(error, "EIO") || debug("read", error));
    return { child, pid, readers, keyboard };
  } catch (error) {
    for (const { reader } of channels.values()) reader.destroy();
    throw error;
  } finally {
    for (const channel of channels.values()) channel.handedOver();
  }
}

/** Nothing in here waits, so no other child can inherit the terminal's slave. A stream with no channel gets a pipe. */
function spawnWith(channels: Map<Stream, Channel>, launch: Launch): Pick<Spawned, "child" | "keyboard"> {
  const { command, cwd, shell, wiring, input, output } = launch;
  const rows = wiring === "terminal" ? ROWS : UNKNOWN_HEIGHT;
  const terminal = wiring === "pipes" ? undefined : openTerminal(COLUMNS, rows, (chunk) => output("stdout", chunk));
  if (terminal) channels.set("stdout", terminal);
  const stdin = input === undefined ? "ignore" : "pipe";
  const stdout = channels.get("stdout")?.childEnd ?? "pipe";
  const stderr = wiring === "terminal" ? stdout : (channels.get("stderr")?.childEnd ?? "pipe");
  const { program, args, env } = invocationOf(shell, command, wiring, terminal?.path);
  const child = withMasked(terminal ? [...openMasters, terminal.childEnd] : [...openMasters], (rest) =>
    spawn(program, args, { cwd, env, detached: true, stdio: [stdin, stdout, stderr, ...rest] }),
  );
  child.stdin?.on("error", (error) => debug("a command did not read its input", error)).end(input);
  return { child, keyboard: terminal && wiring === "terminal" ? new Keyboard(terminal) : undefined };
}

/** Those that `spawn` has made itself. */
function readPipesOf(child: ChildProcess, output: Output): Readable[] {
  return PIPED.pipes.flatMap((stream) => {
    const reader = child[stream];
    if (!reader) return [];
    return reader.on("data", (chunk: Buffer) => {
      output(stream, chunk);
      shareTurn(reader, chunk.length);
    });
  });
}
