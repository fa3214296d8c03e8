// All that differs between the systems that pi-monitors runs on.
import type { PortListener, ProcessRow } from "./row.ts";

export type Blocker = "terminal" | "something else" | "unknown";

export interface SigtermState {
  action: "default" | "ignore" | "handle";
  /** How often a process with a handler has gone to sleep. Absent while it runs, or if that is not known. */
  sleeps?: number;
  /** The handler is a shell's trap. */
  isShell?: boolean;
}

export interface System {
  processes(): Promise<ProcessRow[]>;
  /** The TCP sockets on which these processes listen. */
  listeners(pids: number[] | "anyone"): Promise<PortListener[]>;
  /**
   * What these processes are waiting for, taken together. The first pid is the command's shell, whose terminal is the
   * one that counts. Absent if the system does not tell.
   */
  whatBlocks: ((pids: number[]) => Promise<Blocker>) | undefined;
  /** What a process does with SIGTERM, if the system tells. */
  sigtermState(pid: number): SigtermState | undefined;
  isAlive(pid: number): boolean;
  /** The `start` of a child that has just been spawned, or up to `startTolerance` more. */
  startOfNewChild(pid: number): number | undefined;
  startTolerance: number;
  /** A process number means something only in the namespace that gave it out. */
  pidNamespace(): number;
  /** Differs between machines, and changes when one starts. A sandbox may hide it. */
  bootId(): string | undefined;
  /** A terminal that gathers a line silently drops what lies beyond this. */
  longestLineBytes: number;
  /** A listener that is too busy to accept refuses a connection, as one does that is gone. */
  refusesWhenBusy: boolean;
  /** With `onlyName`, nothing but that file in the root matters. */
  watchTree(root: string, hearer: TreeHearer, onlyName?: string): FolderWatches;
  /** What the user can do at the limit on watches. */
  adviceOnWatches: string;
  /** Tells when this name may have come to mean something else in its folder. Returns how to stop. */
  watchName(folder: string, name: string, hearer: NameHearer): () => void;
}

export interface NameHearer {
  touched(): void;
  failed(error: unknown): void;
}

export interface TreeHearer {
  touched(folder: string, name: string): void;
  failed(error: unknown): void;
}

/** The folders of one tree whose entries are to be heard of. The root is added first. */
export interface FolderWatches {
  /** Throws if the folder cannot be watched. */
  add(folder: string): void;
  remove(folder: string): void;
}
