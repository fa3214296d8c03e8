import { debug } from "../system/debug.ts";
import { Lock } from "./lock.ts";
import type { Presence } from "./presence.ts";

/** Each try takes a tenth of a second or so. Past them the lock's holder is stuck, and a duplicate is the lesser harm. */
const LOCK_TRIES = 100;

/**
 * Resolves with what `find` finds, or else with what `create` makes. Callers that come at the same moment take turns
 * through a lock in `folder`, so that the first creates and the others find.
 */
export async function findOrCreate<T>(
  folder: string,
  presence: Presence,
  find: () => Promise<T | undefined>,
  create: () => Promise<T>,
): Promise<T> {
  let lock: Lock | undefined;
  let canLock = true;
  try {
    for (let tries = 0; !lock && canLock && tries < LOCK_TRIES; tries++) {
      try {
        lock = await Lock.acquire(folder, presence);
      } catch (error) {
        debug(`${folder} takes no lock, so callers do not take turns`, error);
        canLock = false;
      }
      const found = await find();
      if (found !== undefined) return found;
    }
    return await create();
  } finally {
    lock?.release();
  }
}
