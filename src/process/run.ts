import type { Exit } from "../state/views.ts";
import type { Keyboard } from "./keyboard.ts";

/** How long after a stop has finished the shell's exit may still be reported. */
export const EXIT_REPORT_MS = 1000;

export type Stream = "stdout" | "stderr";

/** Takes bytes that are valid only during the call. */
export type Output = (stream: Stream, chunk: Buffer) => void;

/** Something that runs until it ends or is stopped. */
export interface Run {
  pid?: number;
  keyboard?: Keyboard;
  /** It was started by Pi's bash tool, and only Pi can tell how it ends. */
  isChildOfPi?: boolean;
  /** Resolves once its processes are gone and its output has been read. Never rejects. */
  ended: Promise<Exit>;
  stop(): void;
  /** Its output is not being read just now, because other floods come first. */
  isWaitingForTurn?(): boolean;
}
