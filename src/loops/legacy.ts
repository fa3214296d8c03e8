// The file of pi-loop-monitor, which has no version.
import { type Static, Type } from "typebox-core";
import { quote } from "../system/errors.ts";
import { DEFAULT_DEBOUNCE_MS } from "./parse-trigger.ts";
import { commonFields, count, type SavedLoop, type SavedLoops, type Trigger, text, time } from "./saved-loop.ts";
import { firstTick, scheduleOf } from "./trigger.ts";

const { Optional, Literal } = Type;
const event = { source: text, filter: Optional(text) };

const legacyLoop = Type.Object({
  ...commonFields,
  updatedAt: Optional(time),
  fireCount: Optional(count),
  trigger: Type.Union([
    Type.Object({ type: Literal("cron"), schedule: text }),
    Type.Object({ type: Literal("event"), ...event }),
    Type.Object({ type: Literal("hybrid"), cron: text, event: Type.Object(event), debounceMs: Optional(time) }),
    Type.Object({ type: Literal("dynamic") }),
  ]),
  dynamic: Optional(
    Type.Object({
      goal: Optional(text),
      state: Optional(text),
      metrics: Optional(Type.Unknown()),
      doneCriteria: Optional(Type.Unknown()),
      iteration: Optional(count),
      nextWakeAt: Optional(time),
    }),
  ),
});

export const legacyFile = Type.Object({ nextId: Optional(count), loops: Type.Array(legacyLoop) });

type LegacyLoop = Static<typeof legacyLoop>;

/** The same loops in our format, and the ids of those that waited for a monitor of a process that is gone. */
export function fromLegacy(file: Static<typeof legacyFile>): SavedLoops & { orphanIds: string[] } {
  const isOrphan = ({ trigger }: LegacyLoop): boolean =>
    trigger.type === "event" && trigger.source.startsWith("monitor:") && Boolean(trigger.filter);
  return {
    nextId: Math.max(file.nextId ?? 1, ...file.loops.map(({ id }) => Number(id) + 1)),
    loops: file.loops.filter((loop) => !isOrphan(loop)).map(convert),
    orphanIds: file.loops.filter(isOrphan).map(({ id }) => id),
  };
}

function convert(old: LegacyLoop): SavedLoop {
  const { id, recurring, createdAt, expiresAt, readOnly, dynamic } = old;
  const trigger = triggerOf(old.trigger);
  const schedule = scheduleOf(trigger);
  const filter =
    old.trigger.type === "hybrid" ? old.trigger.event.filter : "filter" in old.trigger && old.trigger.filter;
  // Without its filter the loop would fire for more than was asked, so that is for the user to decide.
  const status = filter ? "paused" : old.status;
  const nextFireAt = schedule ? firstTick(schedule, old.updatedAt ?? createdAt) : dynamic?.nextWakeAt;
  const goal = dynamic?.goal ?? old.prompt;
  const state = [dynamic?.state, labelled("Metrics", dynamic?.metrics), labelled("Done when", dynamic?.doneCriteria)];
  return {
    id,
    trigger,
    status,
    recurring,
    createdAt,
    expiresAt,
    readOnly,
    prompt: goal === old.prompt ? goal : `${goal}\n${old.prompt}`,
    maxFires: old.maxFires || undefined,
    fireCount: Math.max(old.fireCount ?? 0, dynamic?.iteration ?? 0),
    state: state.filter(Boolean).join("\n") || undefined,
    pauseReason: filter ? `its event filter ${quote(filter)} is not applied` : undefined,
    nextFireAt: status === "active" ? nextFireAt : undefined,
  };
}

function triggerOf(old: LegacyLoop["trigger"]): Trigger {
  if (old.type === "cron") return { kind: "cron", cron: old.schedule };
  if (old.type === "event") return { kind: "event", event: old.source };
  if (old.type === "dynamic") return { kind: "dynamic" };
  const debounceMs = old.debounceMs ?? DEFAULT_DEBOUNCE_MS;
  return { kind: "hybrid", schedule: { kind: "cron", cron: old.cron }, event: old.event.source, debounceMs };
}

function labelled(label: string, value: unknown): string | undefined {
  return value === undefined ? undefined : `${label}: ${typeof value === "string" ? value : JSON.stringify(value)}`;
}
