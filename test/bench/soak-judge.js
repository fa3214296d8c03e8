// What became of each numbered end, line and event. Pi's own record is the judge, since a compaction shows old wakes
// to the model again.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";

/** A line must have been read and journaled, and before a reboot also written to the home folder. */
const READ_WITHIN_MS = 1000;
const SHELVED_WITHIN_MS = 6000;

export function messagesIn(sessionFile) {
  const lines = readFileSync(sessionFile, "utf8").split("\n").slice(0, -1);
  return lines.filter((line) => line.startsWith('{"type":"custom_message"')).map((line) => JSON.parse(line).content);
}

/** A fate in capitals is a fault. `kills` holds `{ at, endsPi, isReboot }` for each fault that killed something. */
export function fateOf(item, { world, text, kills }) {
  const times = text.split(item.token).length - 1;
  if (times > 1) return "REPEATED";
  const isTold = (words) => new RegExp(`^(?:## )?Monitor #${item.id} \\(.*\\): .*(?:${words})`, "m").test(text);
  const isEnd = item.kind !== "line" && item.kind !== "event";
  if (times === 1) return isEnd && !isTold("completed, exit code 0") ? "CUT SHORT" : "delivered once";
  if (item.wasRefused) return "refused during a kill";

  const later = kills.filter(({ at }) => at > item.askedAt);
  const doneAt = statSync(join(world.cwd, item.mark), { throwIfNoEntry: false })?.mtimeMs;
  if (item.kind === "event" || item.isPinned) return "LOST";
  if (!item.keep && later.some(({ endsPi }) => endsPi) && isTold("was still running|had ended already")) {
    return "reported as gone with its Pi";
  }
  const wasCutOff = later.some(({ at, isReboot }) => {
    const marginMs = isReboot && item.kind === "line" ? SHELVED_WITHIN_MS : READ_WITHIN_MS;
    return doneAt === undefined || Math.abs(at - doneAt) < marginMs;
  });
  if (wasCutOff && isTold("stopped")) return "reported as killed while it ran";
  // The agent cannot wait for a command of the user's that it has never heard of.
  if (!item.keep && later.some(({ endsPi }) => endsPi) && !isTold("running"))
    return "gone with its Pi, never announced";
  return "LOST";
}
