import { Writable } from "node:stream";
import type { RenderOptions } from "ink";

const TERMINAL_COMMANDS = /^(\x1b\[[?<>]?[\d;]*[hlu])*$/;

export interface FrameSink {
  columns(): number;
  frame(lines: string[]): void;
  /** A switch of one of the terminal's modes. */
  command?(text: string): void;
}

/** Options under which Ink hands over each frame whole, and leaves the screen to us. */
export function framesTo(sink: FrameSink): RenderOptions {
  const stdout = Object.assign(new Writable(), {
    isTTY: sink.command !== undefined,
    rows: 1000,
    write(text: string, done?: unknown): boolean {
      if (TERMINAL_COMMANDS.test(text)) sink.command?.(text);
      else sink.frame(text.split("\n"));
      if (typeof done === "function") done();
      return true;
    },
  });
  Object.defineProperty(stdout, "columns", { get: sink.columns });
  return {
    stdout,
    debug: true,
    interactive: true,
    patchConsole: false,
    exitOnCtrlC: false,
    isScreenReaderEnabled: false,
  };
}
