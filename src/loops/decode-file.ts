import type { Static, TSchema } from "typebox-core";
import { Errors } from "typebox-core/value";
import { fromLegacy, legacyFile } from "./legacy.ts";
import { type SavedLoops, savedLoops } from "./saved-loop.ts";
import { firstTick, scheduleOf } from "./trigger.ts";

/** The loops in a parsed file of our format or of pi-loop-monitor's. Throws if it is neither. */
export function decodeLoops(content: unknown, isLegacy: boolean): SavedLoops & { orphanIds?: string[] } {
  const saved = isLegacy ? fromLegacy(checked(legacyFile, content)) : checked(savedLoops, content);
  if (new Set(saved.loops.map(({ id }) => id)).size < saved.loops.length) throw new Error("two loops have the same id");
  // A cron expression is checked only by being used.
  for (const schedule of saved.loops.map(({ trigger }) => scheduleOf(trigger))) if (schedule) firstTick(schedule, 0);
  return saved;
}

function checked<Schema extends TSchema>(schema: Schema, content: unknown): Static<Schema> {
  const [error] = Errors(schema, content);
  if (error) throw new Error(`${error.instancePath || "the file"} ${error.message}`);
  return content as Static<Schema>;
}
