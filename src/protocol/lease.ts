import type { Shell } from "../process/invocation.ts";
import type { Listing } from "../registry/listings.ts";
import type { Hold, LoopSummary, OpenMonitor } from "../state/views.ts";
import type { Occasion } from "../wakes/inbox.ts";
import type { Note } from "../wakes/notes.ts";
import type { Fire, RunRules } from "../wakes/source.ts";

export interface LastIds {
  monitor: number;
  loop: number;
}

/** What a session says of itself when it takes a lease. */
export interface LeaseRequest {
  listing: Listing;
  shell: Shell;
  /** Shows whether a wake was recorded, should Pi die before it can say so. */
  sessionFile?: string;
  /** Absent for a session whose loops are not saved. */
  loopsPath?: string;
  /** The highest ids that the conversation has seen. */
  lastIds: LastIds;
  /** Those in the last loop wakes that the session has recorded. */
  lastFires: Fire[];
  run: "none" | "user" | "wake";
  /** When the agent last changed a file with its edit or write tool. */
  lastEditAt?: number;
  /** The monitors of the same Pi's last session go with it. The engine that was told so may have died since. */
  takesAlong?: boolean;
  /** What the engine before this one had open for it. */
  expected: OpenMonitor[];
}

/** The little that a session needs to know, sent whenever it changes. */
export interface LeaseStatus {
  due: Record<Occasion, boolean>;
  hold?: Hold["cause"];
  /** Present while a wake that met a provider error is owed its reminder. */
  reminder?: RunRules;
  /** The id of a digest that has been taken, and of whose fate the engine has not heard. */
  inFlight?: string;
  /** The keys of those sources of that digest that have been stopped since. */
  withdrawn: string[];
  /** A wake has been recorded, and the engine has not heard how its run ended. */
  awaitsAnswer: boolean;
  notes: Note[];
  pendingWakes: number;
  /** The names of what needs the person. */
  needs: string[];
  /** How many of its monitors have failed, and how many are muted. */
  failed: number;
  muted: number;
  activeLoops: number;
  /** Absent unless this engine has the session's loops. */
  loops?: LoopSummary[];
  /** The agent waits for the end of a command that is running. */
  awaitsEnd: boolean;
  /** The events that loops wait for. */
  events: string[];
  open: OpenMonitor[];
  /** It owns a kept monitor, be it running or not. */
  hasKept: boolean;
  lastIds: LastIds;
}

/** With `switch` and `take-along`, the same Pi is about to lease for its next session. */
export type Leaving = "quit" | "switch" | "take-along";

/** The running monitors that ended with a session, and those that run on. */
export interface Farewell {
  stopped: OpenMonitor[];
  kept: OpenMonitor[];
}

/** Lines of a monitor that the agent has been shown, and how long the monitor's log was then. */
export interface ShownLines {
  monitorId: string;
  lines: string[];
  logEnd: number;
}
