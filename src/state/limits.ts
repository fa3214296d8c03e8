import { quote } from "../system/errors.ts";
import { DAY, MINUTE } from "../time/duration.ts";

const MAX_RUNNING_MONITORS = 100;
export const MAX_LOOPS = 200;
export const MAX_TEXT_BYTES = 64 * 1024;
/** Under Pi's limit of 50 KB for a tool's output, with room for what surrounds the lines. */
export const RESULT_BYTES = 45 * 1024;

/** The size of a terminal that no person has taken over. */
export const COLUMNS = 200;
export const ROWS = 50;

/** How long a recurring loop or an `onSignal` subscription lasts. */
export const LIFETIME_MS = 7 * DAY;

/** How long a kept monitor runs with no Pi, and how long it stays readable once it has finished. */
export const KEPT_MS = 7 * DAY;

/** How long a tool call, and `pi-monitors restart`, wait for a command to be ready. */
export const READY_WAIT_MS = MINUTE;

const ID = /^#?\s*(\d{1,15})$/;

/** Refuses the first of these named values that is too long. */
export function checkSizes(values: object): void {
  for (const [name, value] of Object.entries(values)) {
    const bytes = typeof value === "string" ? Buffer.byteLength(value) : 0;
    if (bytes > MAX_TEXT_BYTES) {
      throw new Error(
        `${name} is ${bytes} bytes long, and the limit is 64 KB (${MAX_TEXT_BYTES} bytes). Put the text in a file, and name the file.`,
      );
    }
  }
}

/** Refuses one more monitor beside this many that are running. */
export function checkRunningCount(running: number): void {
  if (running < MAX_RUNNING_MONITORS) return;
  throw new Error(`${MAX_RUNNING_MONITORS} monitors are running, which is the limit. Stop one first.`);
}

export function isId(value: string): boolean {
  return ID.test(value.trim());
}

/** `1`, `"1"` and `"#1"` are the same id. */
export function parseId(kind: "monitor" | "loop", value: string): string {
  const digits = ID.exec(String(value).trim())?.[1];
  if (digits === undefined) throw new Error(`${quote(value)} is not a ${kind} id. Give its number, such as "1".`);
  return String(Number(digits));
}

const MOST_NAMED_IDS = 12;

/** Names the last of the ids that there are, for a refusal. */
export function knownIds(kind: "monitor" | "loop", ids: string[]): string {
  if (ids.length === 0) return `There are no ${kind}s.`;
  const named = ids.slice(-MOST_NAMED_IDS).sort((a, b) => Number(a) - Number(b));
  const more = ids.length - named.length;
  return `The ${kind}s are #${named.join(", #")}${more > 0 ? `, and ${more} more` : ""}.`;
}
