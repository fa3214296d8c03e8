import { messageOf } from "../system/errors.ts";
import { MINUTE } from "../time/duration.ts";
import { parseDuration } from "../time/parse-duration.ts";

const DEFAULT_MS = 2 * MINUTE;
const NAME = "PI_MONITORS_BACKGROUND_AFTER";

/**
 * How long a bash call runs before it moves to the background by itself, or `off` if Pi's bash tool is to be left
 * alone. Outside Pi's terminal interface there is no default: a client may close Pi as soon as a run has settled,
 * which would end a command that has moved.
 */
export function backgroundAfter(
  isInTerminal: boolean,
  warn: (message: string) => void,
  setting = process.env[NAME],
): number | "off" | undefined {
  if (!setting?.trim()) return isInTerminal ? DEFAULT_MS : undefined;
  if (setting.trim().toLowerCase() === "off") return "off";
  try {
    const ms = parseDuration(NAME, setting);
    if (ms > 0) return ms;
    warn(`${NAME} is 0, which could mean at once or never, so 2 minutes apply. Write a duration such as 30s, or off.`);
  } catch (error) {
    warn(`${messageOf(error)} Meanwhile 2 minutes apply.`);
  }
  return DEFAULT_MS;
}
