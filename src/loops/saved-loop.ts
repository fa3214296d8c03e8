// A loop's whole state, which is also what its file holds. A change here is a change of the file's format.
import { type Static, Type } from "typebox-core";

const { Optional, Literal, Union } = Type;
export const text = Type.String();
const flag = Type.Boolean();
export const time = Type.Number({ minimum: 0, maximum: 8e15 });
export const count = Type.Integer({ minimum: 0 });

export const commonFields = {
  id: Type.String({ pattern: "^[1-9][0-9]{0,14}$" }),
  prompt: text,
  status: Type.Enum(["active", "paused"]),
  recurring: flag,
  createdAt: time,
  expiresAt: Optional(time),
  readOnly: Optional(flag),
  maxFires: Optional(count),
};

const schedule = Union([
  Type.Object({ kind: Literal("interval"), everyMs: Type.Number({ minimum: 1000 }) }),
  Type.Object({ kind: Literal("cron"), cron: text }),
  Type.Object({ kind: Literal("once"), at: time }),
]);

const trigger = Union([
  schedule,
  Type.Object({ kind: Literal("event"), event: text }),
  Type.Object({ kind: Literal("hybrid"), schedule, event: text, debounceMs: time }),
  Type.Object({ kind: Literal("dynamic") }),
]);

/** How a check's long output differs from the one that the agent last got. */
const change = Union([
  Type.Object({ kind: Literal("diff"), diff: text, added: count, removed: count, comparedLines: Optional(count) }),
  Type.Object({ kind: Literal("further-on"), comparedLines: count }),
  Type.Object({ kind: Type.Enum(["exit-only", "no-earlier", "too-much"]) }),
]);

/** What has happened since the last wake that was delivered. */
const pending = Type.Object({
  ticks: count,
  events: count,
  payloads: Type.Array(text),
  checked: Optional(Type.Object({ result: text, output: text, hash: Optional(text), change: Optional(change) })),
  expired: Optional(flag),
  /** A goal that the agent had paused as blocked is to go on. */
  wasUnblocked: Optional(flag),
});

const loop = Type.Object({
  ...commonFields,
  trigger,
  fireCount: count,
  /** The agent made it, in a run that the user or a wake had started. */
  madeIn: Optional(Type.Enum(["user-run", "wake-run"])),
  /** Who wrote the prompt. A loop that was stored without this names no one. */
  promptBy: Optional(Type.Enum(["user", "agent"])),
  promptFile: Optional(text),
  check: Optional(text),
  /** A hash of the check's output and exit code, as the agent last got them. */
  lastCheck: Optional(text),
  state: Optional(text),
  pauseReason: Optional(text),
  /** Why the pause needs the person. */
  needsYou: Optional(text),
  nextFireAt: Optional(time),
  lastTriggeredAt: Optional(time),
  pending: Optional(pending),
});

export const savedLoops = Type.Object({ nextId: count, loops: Type.Array(loop) });

export type Schedule = Static<typeof schedule>;
export type Trigger = Static<typeof trigger>;
export type Change = Static<typeof change>;
export type Pending = Static<typeof pending>;
export type SavedLoop = Static<typeof loop>;
export type SavedLoops = Static<typeof savedLoops>;
