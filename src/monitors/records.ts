// The JSON lines by which a command reports on itself. Only the newest count, so text is read from its end.
import { lineEnd } from "../output/lines.ts";
import type { Outcome, Progress } from "../store/state.ts";

const STATUS = /^[A-Za-z][\w-]{0,63}$/;
const LONGEST_MESSAGE = 1000;
const PROGRESS_FIELDS = ["current", "total", "message"] as const;
const OPENS_PROGRESS = /"progress"\s*:\s*\{/;
const OPENS_OUTCOME = /"monitorOutcome"\s*:\s*\{/;

/** A quick test on raw bytes, which spares most output from being decoded. */
export function mayHoldRecord(bytes: Buffer): boolean {
  return bytes.includes(0x7b) && (bytes.includes('progress"') || bytes.includes('monitorOutcome"'));
}

/** The progress records in cleaned `text`, merged. */
export function progressIn(text: string): Progress | undefined {
  if (!OPENS_PROGRESS.test(text)) return undefined;
  let merged: Progress | undefined;
  for (const field of PROGRESS_FIELDS) {
    for (const record of recordsWith(text, `"${field}"`, new RegExp(`"progress"\\s*:\\s*\\{.*"${field}"`))) {
      const progress = asProgress(record.progress);
      if (progress?.[field] === undefined) continue;
      merged = { ...merged, [field]: progress[field] };
      break;
    }
  }
  return merged;
}

/** The last outcome in cleaned `text`, after the last one that differs from it: enough to tell that the state moved. */
export function outcomesIn(text: string): Outcome[] {
  const found: Outcome[] = [];
  if (!OPENS_OUTCOME.test(text)) return found;
  for (const record of recordsWith(text, '"monitorOutcome"', OPENS_OUTCOME)) {
    const outcome = asOutcome(record.monitorOutcome);
    if (outcome && !isSameOutcome(outcome, found[0]) && found.unshift(outcome) === 2) break;
  }
  return found;
}

export function isSameOutcome(a: Outcome, b: Outcome | undefined): boolean {
  return a.status === b?.status && (a.message ?? "") === (b.message ?? "");
}

/** The fields of a valid progress record, without those that it leaves out. */
export function asProgress(value: unknown): Progress | undefined {
  if (!isObject(value)) return undefined;
  const { current, total, message } = value;
  const isCount = (count: unknown): boolean => count == null || (Number.isFinite(count) && (count as number) >= 0);
  if (!isCount(current) || !isCount(total) || (message != null && typeof message !== "string")) return undefined;
  const fields = Object.entries({ current, total, message: message?.slice(0, LONGEST_MESSAGE).toWellFormed() });
  return Object.fromEntries(fields.filter(([, field]) => field != null));
}

function asOutcome(value: unknown): Outcome | undefined {
  if (!isObject(value)) return undefined;
  const { status, message } = value;
  if (typeof status !== "string" || !STATUS.test(status)) return undefined;
  if (message == null) return { status };
  return typeof message === "string" && [...message].length <= LONGEST_MESSAGE ? { status, message } : undefined;
}

/** The lines that hold `key`, fit `shape` and are one JSON object, newest first. A repeat is not parsed again. */
function* recordsWith(text: string, key: string, shape: RegExp): Generator<Record<string, unknown>> {
  let previous = "";
  for (let at = text.lastIndexOf(key); at > 0; ) {
    const start = text.lastIndexOf("\n", at) + 1;
    const line = text.slice(start, lineEnd(text, at)).trim();
    at = start > 0 ? text.lastIndexOf(key, start - 1) : -1;
    if (line === previous || !line.startsWith("{") || !line.endsWith("}") || !shape.test(line)) continue;
    previous = line;
    try {
      yield JSON.parse(line);
    } catch (error) {
      // A line that only looks like JSON is ordinary output.
      if (!(error instanceof SyntaxError)) throw error;
    }
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
