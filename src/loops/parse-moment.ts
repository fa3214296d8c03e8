import { describeTime } from "../state/describe.ts";
import { quote } from "../system/errors.ts";
import { parseDuration } from "../time/parse-duration.ts";
import { firstTick } from "./trigger.ts";

const TIME_OF_DAY = /^(\d{1,2})(?:[:.](\d\d))?(?::(\d\d))? ?(?:([ap])\.?m\.?)?$/i;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?) ?(z|[+-]\d\d(?::?\d\d)?)?$/i;
const NAMED_TIMES: Record<string, string> = { noon: "12:00", midnight: "0:00" };
const LATEST_TIME = Date.UTC(9999, 0);

/** The time that `in 20m`, `at 15:30` or an ISO time names. Undefined if `text` is none of those forms. */
export function parseMoment(text: string, now: number): number | undefined {
  const [, word = "", rest = text] = /^(in|at) ?(.*)$/i.exec(text) ?? [];
  const at =
    word.toLowerCase() === "in"
      ? now + parseDuration("trigger", rest.replace(/^an? /i, "1 "))
      : (isoTime(rest) ?? (word ? nextTimeOfDay(NAMED_TIMES[rest.toLowerCase()] ?? rest, now) : undefined));
  if (at === undefined || (at > now && at < LATEST_TIME)) return at;
  if (at > now) throw new Error(`trigger ${quote(text)} is too far ahead. Give a nearer time.`);
  throw new Error(`trigger ${quote(text)} is in the past: it is ${describeTime(now)} now. Give a later time.`);
}

function isoTime(text: string): number | undefined {
  const [, date, time, zone = ""] = ISO_TIME.exec(text) ?? [];
  if (date === undefined) {
    if (/^\d{4}-\d\d-\d\d$/.test(text))
      throw new Error(`trigger ${quote(text)} has no time of day. Write "${text}T09:00".`);
    return undefined;
  }
  const offset = zone
    .toUpperCase()
    .replace(/^([+-]\d\d):?(\d\d)?$/, (_, hours, minutes = "00") => `${hours}:${minutes}`);
  const at = Date.parse(`${date}T${time}${offset}`);
  // Date reads February 30th as a day in March.
  if (!Number.isNaN(at) && new Date(date).toISOString().startsWith(date)) return at;
  throw new Error(`trigger ${quote(text)} is not a real date and time. Check its month, day and hour.`);
}

function nextTimeOfDay(text: string, now: number): number | undefined {
  const [, hourText, minuteText, secondText = "0", half] = TIME_OF_DAY.exec(text) ?? [];
  const hour = Number(hourText);
  const minute = Number(minuteText ?? 0);
  const second = Number(secondText);
  const isReal = minute < 60 && second < 60 && (half ? hour >= 1 && hour <= 12 : hour < 24);
  if (!isReal) throw new Error(`trigger ${quote(`at ${text}`)} is not a time of day. Write "at 15:30" or "at 3:30pm".`);
  if (!half && minuteText === undefined && hour <= 12) {
    throw new Error(`trigger "at ${text}" could be two times. Write "at ${hour}am" or "at ${hour}pm".`);
  }
  const hour24 = half ? (hour % 12) + (half.toLowerCase() === "p" ? 12 : 0) : hour;
  const minuteStart = firstTick({ kind: "cron", cron: `${minute} ${hour24} * * *` }, now - second * 1000);
  return minuteStart === undefined ? undefined : minuteStart + second * 1000;
}
