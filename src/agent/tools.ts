// The tools as the model reads them. It pays for every byte here on every request.

interface Field {
  type: "string" | "number" | "boolean";
  enum?: readonly string[];
  description?: string;
}

export interface ToolText {
  name: string;
  description: string;
  properties: Record<string, Field>;
  required: readonly string[];
}

type ValueOf<Of extends Field> = Of extends { enum: readonly (infer Choice)[] }
  ? Choice
  : { string: string; number: number; boolean: boolean }[Of["type"]];
type Values<Tool extends ToolText> = { [Name in keyof Tool["properties"]]: ValueOf<Tool["properties"][Name]> };

/** A tool's arguments, once Pi has checked them. */
export type ArgumentsOf<Tool extends ToolText> = Partial<Values<Tool>> & Pick<Values<Tool>, Tool["required"][number]>;

const text = (description?: string) => ({ type: "string", description }) as const;
const number = (description?: string) => ({ type: "number", description }) as const;
const flag = (description?: string) => ({ type: "boolean", description }) as const;
const oneOf = <const Choices extends string[]>(...choices: Choices) => ({ type: "string", enum: choices }) as const;

const keep = flag("Outlive Pi. Only if the user asks");

export const WATCH = {
  name: "monitor",
  description:
    "Start a watcher: a long-lived command, such as a log tail or an event script. Each stdout line wakes you, and it restarts if it crashes. Filter with match, not grep. Then end your turn; never poll.",
  properties: {
    command: text(),
    match: text("Regex: only these lines wake you, from stdout or stderr"),
    prompt: text("What to do when woken"),
    description: text(),
    cwd: text(),
    keep,
  },
  required: ["command"],
} as const;

export const MONITOR_CREATE = {
  name: "MonitorCreate",
  description:
    "Run a command in the background (no &). For a build or tests, give onDone. For a dev server, give ready, and match for its errors. A failure always wakes you. Carry on or end your turn; never sleep or poll.",
  properties: {
    command: text(),
    description: text("Short name"),
    cwd: text(),
    timeout: text("Stop it after this much silence, e.g. 10m"),
    onDone: text("Prompt to wake you with when it ends"),
    onSignal: text(
      'Prompt to wake you with when it prints {"monitorOutcome":{"status":"…"}}, or the Herdr status changes',
    ),
    match: text("Regex: output lines that wake you; better than grep"),
    ready: text('Return once it is ready: "port", a port number, or a regex for a line'),
    terminal: flag("Give it a terminal, for MonitorInput"),
    urgent: flag("Wake you even mid-run"),
    keep,
    herdrPaneId: text("Watch this Herdr worker instead of a command; needs onSignal"),
  },
  required: [],
} as const;

export const MONITOR_LIST = {
  name: "MonitorList",
  description: "List monitors, with status, progress and last lines.",
  properties: {},
  required: [],
} as const;

export const MONITOR_OUTPUT = {
  name: "MonitorOutput",
  description: "Read the end of a monitor's output, or search all of it.",
  properties: {
    monitorId: text(),
    tail: number("Lines, default 200"),
    match: text("Regex"),
    unread: flag("Only what you have not been shown"),
    wait: text("First wait at most this long for the end, or for a line that fits match, e.g. 30s"),
  },
  required: ["monitorId"],
} as const;

export const MONITOR_INPUT = {
  name: "MonitorInput",
  description: "Type into a terminal monitor, and get its reply or its screen.",
  properties: {
    monitorId: text(),
    text: text("One line. Enter is added, unless keys follow"),
    keys: text("tmux names, e.g. Down Down Enter, C-c, Escape, Space, y"),
    end: flag("Then send end-of-file"),
  },
  required: ["monitorId"],
} as const;

export const MONITOR_UPDATE = {
  name: "MonitorUpdate",
  description: "Restart or change a monitor, or set its progress. Renews its timeout.",
  properties: {
    monitorId: text(),
    restart: flag(),
    match: text("New regex"),
    current: number(),
    total: number(),
    message: text(),
    keep,
  },
  required: ["monitorId"],
} as const;

export const MONITOR_STOP = {
  name: "MonitorStop",
  description: "Stop a monitor and its processes, and drop its pending wakes.",
  properties: { monitorId: text() },
  required: ["monitorId"],
} as const;

export const LOOP_CREATE = {
  name: "LoopCreate",
  description:
    "Wake yourself with a prompt on a schedule, on an event, or until a goal is met. To poll (CI, a deploy), give an interval and check. For a goal, use trigger idle. Recurring loops last 7 days. Then end your turn.",
  properties: {
    trigger: text(
      "5m | 0 9 * * 1-5 | in 20m | at 15:30 | an event, e.g. build:done or monitor:error | file:src/**/*.ts | cron:5m event:build:done | idle",
    ),
    prompt: text(),
    triggerType: oneOf("cron", "event", "hybrid", "idle"),
    recurring: flag("Default true, but false for an event"),
    maxFires: number(),
    debounceMs: number("For cron plus event; default 30000"),
    readOnly: flag("Its wakes may only read"),
    check: text("Shell command run at each tick; wakes you only when its output or exit code changes"),
  },
  required: ["trigger", "prompt"],
} as const;

export const LOOP_UPDATE = {
  name: "LoopUpdate",
  description:
    "Call once after each wake of an idle (goal) loop: continue while work remains, paused if blocked, completed when done.",
  properties: {
    id: text(),
    status: oneOf("continue", "paused", "completed"),
    state: text("Notes for your next wake"),
    nextInterval: text("e.g. 5m; default: at once"),
    prompt: text("A new goal"),
  },
  required: ["id", "status"],
} as const;

export const LOOP_LIST = { name: "LoopList", description: "List loops.", properties: {}, required: [] } as const;

export const LOOP_DELETE = {
  name: "LoopDelete",
  description: "Delete (the default), pause or resume a loop.",
  properties: { id: text(), action: oneOf("delete", "pause", "resume") },
  required: ["id"],
} as const;
