// What clients see. Times are epoch milliseconds, and only a `name` is cleaned: whoever shows the rest cleans it.

export interface Snapshot {
  takenAt: number;
  /** With no Pi open, a project's kept monitors are shown without a session's id. */
  session: { id?: string; name?: string; cwd: string; enginePid?: number };
  monitors: MonitorView[];
  loops: LoopView[];
  wakes: WakesView;
  /** Why loops are not being saved, or cannot be used here. */
  loopsProblem?: string;
}

export interface MonitorView {
  id: string;
  /** Its description or else its command, cleaned onto one line. */
  name: string;
  kind: "command" | "watcher" | "herdr";
  command: string;
  cwd: string;
  match?: string;
  terminal: boolean;
  /** Who has started it, unless the agent has. */
  startedBy?: "user" | "script";
  /** Its present run began as a bash call, and so still writes to Pi's pipes. */
  isMovedCall?: boolean;
  /** The user has typed it after `!!`, so the model is told nothing of it. */
  isPrivate?: boolean;
  /** Why its lines come through pipes, although they are listened to. */
  lacksPty?: string;
  /** It outlives its Pi. */
  keep: boolean;
  /** The open session that it wakes. `holder` tells two Pi processes with one session apart. */
  owner?: { holder: string; sessionId: string };
  /** What will wake the agent, in words. */
  wakesOn: string[];
  phase: Phase;
  startedAt: number;
  lastOutputAt?: number;
  restarts: number;
  /** The TCP ports that its processes listened on when they were last looked up. */
  ports?: number[];
  /** Present if it was given `ready`. */
  ready?: ReadyView;
  /** How long its log was when it was last typed into. */
  inputOffset?: number;
  /** Present while its program fills its terminal, as an editor does. */
  screen?: ScreenView;
  isWaitingForInput?: boolean;
  /** A person has its terminal. */
  isTakenOver?: boolean;
  /** Its news waits until the user unmutes it. */
  isMuted?: boolean;
  /** Its last match, the error that it failed with, or the question that it waits at. */
  headline?: Headline;
  /** Why the person is needed, until they have seen to it. */
  needsYou?: string;
  /** The same job has been started again since it ended. */
  isSuperseded?: boolean;
  progress?: Progress;
  outcome?: Outcome;
  log: LogView;
  /** Bytes of output in each of the last seconds, oldest first. */
  activity: number[];
  usage?: Usage;
  cost: Cost;
}

interface ReadyView {
  isReached: boolean;
  /** The port that `ready` names, by its number or in a URL. */
  port?: number;
  url?: string;
  /** Those of the monitor's ports that do not count. */
  debuggerPorts?: number[];
  hasStoppedListening?: boolean;
}

/** One clean line. */
export interface Headline {
  text: string;
  at: number;
  isError: boolean;
  /** The command clears its screen for each run, and has not done so since. */
  isOnScreen?: boolean;
}

/** Clean lines, in which wrapped rows are joined, and the cursor's place in them, counted from 1. */
export interface ScreenView {
  lines: string[];
  row: number;
  column: number;
  /** The rows as a person sees them, and the cursor's row. Present only if the terminal has wrapped a line. */
  wrapped?: { lines: string[]; row: number };
}

/** A screen as a person's terminal is to show it. */
export interface Picture {
  /** With colours. */
  rows: string[];
  cursor?: { row: number; column: number };
  /** The modes that change what the person's keys and pastes have to send. */
  hasApplicationKeys: boolean;
  bracketsPastes: boolean;
}

export type Phase =
  | { status: "running"; step: "live"; pid?: number }
  | { status: "running"; step: "stopping"; by: Stopper; pid?: number }
  | { status: "running"; step: "backoff"; restartAt: number }
  | Ending;

export type Ending =
  | { status: "completed" | "error" | "down"; endedAt: number; exit: Exit; mayHaveLackedInput?: boolean }
  /** `earlierEnding` says in words how it had ended, before an engine and its journal were lost. */
  | { status: "stopped"; endedAt: number; exit: Exit; by: Stopper; earlierEnding?: string };

export type Stopper = "agent" | "user" | "other-session" | "timeout" | "expiry" | "unattended" | "crash";

export interface Exit {
  code?: number;
  signal?: string;
  /** Why it ended, where no process can tell: it never started, or its pane closed. */
  failure?: string;
  /** How many background processes it left, which were then stopped. */
  leftovers?: number;
  /** Whether any of its processes outlasted SIGTERM. */
  neededSigkill?: boolean;
  /** How many of its processes outlasted even SIGKILL. */
  survivors?: number;
  /** Why it could not be confirmed that all of its processes have ended. */
  unconfirmed?: string;
}

export interface Progress {
  current?: number;
  total?: number;
  message?: string;
}

export interface Outcome {
  status: string;
  message?: string;
}

export interface LogView {
  path: string;
  /** The offset of the file's first byte, which is also how much old output the cap has dropped. */
  start: number;
  end: number;
  inode: number;
  /** The offsets at which the command was restarted, oldest first. */
  restarts?: number[];
  error?: string;
}

export interface Usage {
  cpuPercent?: number;
  memoryBytes: number;
}

export interface Cost {
  wakes: number;
  tokens: number;
}

/** A monitor whose end the agent has not heard of. */
export interface OpenMonitor {
  id: string;
  name: string;
  command?: string;
  cwd?: string;
  keep?: boolean;
  isPrivate?: boolean;
  /** It keeps a print run alive. */
  awaited?: boolean;
  /** How it ended, in words, if it has. */
  ending?: string;
  /** It went with its Pi into another conversation. */
  wasTakenAlong?: boolean;
}

/** Enough to tell the user and the agent which loop is gone, should its file be lost. */
export interface LoopSummary {
  id: string;
  trigger: string;
  /** Its prompt, cut to one line. */
  name: string;
}

export interface LoopView {
  id: string;
  name: string;
  prompt: string;
  status: "active" | "paused";
  pauseReason?: string;
  /** Why the person is needed, until they have seen to it. */
  needsYou?: string;
  /** As it could be typed, and in words. */
  trigger: string;
  schedule: string;
  isGoal: boolean;
  readOnly: boolean;
  check?: string;
  /** The last run of its check in this engine. `result` says in words how it ended. */
  lastCheck?: { at: number; result: string; output: string };
  state?: string;
  fireCount: number;
  maxFires?: number;
  createdAt: number;
  nextFireAt?: number;
  expiresAt?: number;
  isDue: boolean;
  cost: Cost;
}

export interface WakesView {
  hold?: Hold;
  /** What keeps wakes from the agent, and needs the person. */
  needs?: Need[];
  pending: PendingWake[];
  /** Newest first. */
  delivered: DeliveredWake[];
}

/** Something that the person has to see to. `item` names it, and `reason` goes on with the sentence. */
export interface Need {
  item: string;
  reason: string;
  /** What to do about it in Pi. With none, the chat has said enough already. */
  advice?: string;
}

export type Hold = { cause: "muted" } | { cause: "aborted" | "provider"; until: number };

export interface PendingWake {
  source: string;
  since: number;
  waitsFor: "hold" | "unmute" | "agent" | "pacing" | "reserve" | "receipt";
  until?: number;
}

export interface DeliveredWake {
  id: string;
  at: number;
  titles: string[];
  bytes: number;
  tokens: number;
}
