import parse from "parse-duration";
import { quote } from "../system/errors.ts";

const NUMBER = String.raw`(?:\d{1,12}(?:\.\d{1,9})?|\.\d{1,9})`;
const UNIT = "(?:ms|millisec(?:ond)?s?|s|sec(?:ond)?s?|m|min(?:ute)?s?|h|hrs?|hours?|d|days?|w|wks?|weeks?)";
// The library skips what it does not know, and would read a cron expression as a few milliseconds.
const DURATION = new RegExp(`^${NUMBER} ?${UNIT}(?:,? ?(?:and )?${NUMBER} ?${UNIT}){0,5}$`, "i");
const BARE_NUMBER = new RegExp(`^${NUMBER}$`);

/** Milliseconds for a duration as people type it. `name` is what a refusal calls the value. */
export function parseDuration(name: string, value: string): number {
  const text = value.trim().replace(/\s+/g, " ");
  const ms = readDuration(text);
  if (ms !== undefined) return ms;
  if (BARE_NUMBER.test(text)) {
    if (Number(text) === 0) return 0;
    throw new Error(`${name} ${text} has no unit. Write "${text}s" for seconds, or "${text}ms" for milliseconds.`);
  }
  throw new Error(`${name} ${quote(value)} is not a duration. Write one such as "90s", "5m" or "1h30m".`);
}

/** Milliseconds, if `text` is a duration with its units and single spaces. */
export function readDuration(text: string): number | undefined {
  return DURATION.test(text) && unitsDescend(text) ? Math.round(parse(text) ?? 0) : undefined;
}

/** "1h 30m" is one duration, but "30s 10m" is two, and their sum is neither. */
function unitsDescend(text: string): boolean {
  const units = text.match(/(?<=\d ?)[a-z]+/gi) ?? [];
  const sizes = units.map((unit) => parse(`1${unit}`) ?? 0);
  return sizes.every((size, index) => size > (sizes[index + 1] ?? 0));
}
