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
  /** Parameters that are accepted, but that the model is not offered. */
  unlisted?: Record<string, Field>;
  required: readonly string[];
  /** Lines for the rules in Pi's system prompt. */
  guidelines?: readonly string[];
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
const monitorId = text("Id or description");

export const WATCH = {
  name: "monitor",
  description:
    "Start a watcher, such as tail -n 0 -F or an event script. Its stdout lines wake you. It restarts if it crashes.",
  properties: {
    command: text(),
    match: text("Regex: only these lines wake you, with their traces"),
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
    "Run a command in the background (no &). For a build or tests, give onDone. For a server, give ready, and match for its errors. A failure always wakes you, with its errors.",
  properties: {
    command: text(),
    description: text("Short name"),
    cwd: text(),
    timeout: text("Stop it after this much silence, e.g. 10m"),
    onDone: text("Prompt to wake you with when it ends"),
    onSignal: text('Prompt for each {"monitorOutcome":{"status":"…"}} it prints'),
    match: text("Regex: lines that wake you, with their traces"),
    ready: text('Return once ready: "port", a port number, a local URL, or a regex for a line'),
    terminal: flag("Needed for MonitorInput"),
    urgent: flag("Wake you even mid-run"),
    keep,
  },
  unlisted: { herdrPaneId: text() },
  required: [],
  guidelines: [
    "Use bash for a quick command. Use MonitorCreate for a server, a long job, or one that blocks until something is done (gh run watch); monitor to follow a log; LoopCreate for a schedule, or to poll with check if nothing can block",
    "Never sleep or poll to wait for a monitor or a loop: end your turn, and you are woken",
  ],
} as const;

/** Offered where Herdr is installed or running. */
export const MONITOR_CREATE_WITH_HERDR = {
  ...MONITOR_CREATE,
  properties: {
    ...MONITOR_CREATE.properties,
    herdrPaneId: text("Watch this Herdr worker instead of a command; onSignal gets each new status"),
  },
} as const;

export const MONITOR_LIST = {
  name: "MonitorList",
  description: "List monitors, with status and last lines.",
  properties: {},
  required: [],
} as const;

export const MONITOR_OUTPUT = {
  name: "MonitorOutput",
  description: "Read the end of a monitor's output, or search all of it.",
  properties: {
    monitorId,
    tail: number("Lines, default 200"),
    match: text("Regex"),
    unread: flag("Only what you have not seen"),
    wait: text("First wait at most this long for the end, or a line that fits match, e.g. 30s"),
  },
  required: ["monitorId"],
} as const;

export const MONITOR_INPUT = {
  name: "MonitorInput",
  description: "Type into a terminal monitor, and get its reply or its screen.",
  properties: {
    monitorId: text(),
    text: text("One or more lines. Enter is added, unless keys follow"),
    keys: text("tmux names, e.g. Down Enter C-c Escape y"),
    end: flag("Then send end-of-file"),
  },
  required: ["monitorId"],
} as const;

export const MONITOR_UPDATE = {
  name: "MonitorUpdate",
  description: "Restart or change a monitor, or set its progress.",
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
  description: "Stop a monitor, and drop its pending wakes.",
  properties: { monitorId: text() },
  required: ["monitorId"],
} as const;

export const LOOP_CREATE = {
  name: "LoopCreate",
  description:
    "Wake yourself with a prompt on a schedule, on an event, or until a goal is met (trigger idle). Each wake costs a turn. Fires only while Pi is open.",
  properties: {
    trigger: text(
      "30s | 0 9 * * 1-5 | in 20m | at 15:30 | an event, e.g. monitor:error | file:src/**/*.ts | cron:5m event:build:done | idle",
    ),
    prompt: text(),
    recurring: flag("Default true, but false for an event"),
    maxFires: number("Counts wakes"),
    readOnly: flag("No bash (so no git) or edit in its wakes"),
    check: text("Command run at each tick; wakes you once, then if its output or exit code changes. Print no times"),
  },
  unlisted: { triggerType: oneOf("cron", "event", "hybrid", "idle"), debounceMs: number() },
  required: ["trigger", "prompt"],
} as const;

export const LOOP_UPDATE = {
  name: "LoopUpdate",
  description: "Call once after each wake of a goal: continue while work remains, paused if blocked, or completed.",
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
