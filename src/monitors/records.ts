// The JSON lines by which a command reports on itself. Only the newest count, so text is read from its end.

import type { Outcome, Progress } from "../state/views.ts";
import { lineEnd } from "../text/lines.ts";

const STATUS = /^[A-Za-z][\w-]{0,63}$/;
const LONGEST_MESSAGE = 1000;
/** JSON text up to the next brace, skipping over strings. */
const FLAT = String.raw`(?:[^{}"\n]|"(?:[^"\\\n]|\\.)*")*?`;

/**
 * What a line must look like to be worth parsing, which is many times slower: `key` holds an object in which `member`
 * may stand, and is not plainly nested in another.
 */
function shapeOf(key: string, member: string): { anywhere: RegExp; line: RegExp } {
  const core = String.raw`"${key}"\s*:\s*\{${FLAT}(?:${member}|\{)`;
  return { anywhere: new RegExp(core), line: new RegExp(String.raw`^\s*\{(?:${FLAT}|[^}\n]*\}.*)${core}`) };
}

const PROGRESS_SHAPES = [
  ["current", shapeOf("progress", String.raw`"current"\s*:\s*\d`)],
  ["total", shapeOf("progress", String.raw`"total"\s*:\s*\d`)],
  ["message", shapeOf("progress", String.raw`"message"\s*:\s*"`)],
] as const;
const OUTCOME_SHAPE = shapeOf("monitorOutcome", String.raw`"status"\s*:\s*"[A-Za-z][\w-]*"`);
/** A whole outcome in which no escape or brace could hide a difference. */
const PLAIN_OUTCOME = /"monitorOutcome"\s*:\s*\{(?:\s*"[^"\\]*"\s*[:,]?)*\s*\}/;

/** A quick test on raw bytes, which spares most output from being decoded. */
export function mayHoldRecord(bytes: Buffer): boolean {
  return bytes.includes(0x7b) && (bytes.includes('progress"') || bytes.includes('monitorOutcome"'));
}

/** The progress records in cleaned `text`, merged. */
export function progressIn(text: string): Progress | undefined {
  let merged: Progress | undefined;
  for (const [field, shape] of PROGRESS_SHAPES) {
    if (!shape.anywhere.test(text)) continue;
    for (const [record] of recordsWith(text, `"${field}"`, (line) => shape.line.test(line))) {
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
  if (!OUTCOME_SHAPE.anywhere.test(text)) return found;
  let spelling: string | undefined;
  const mayDiffer = (line: string): boolean => !(spelling && line.includes(spelling)) && OUTCOME_SHAPE.line.test(line);
  for (const [record, line] of recordsWith(text, '"monitorOutcome"', mayDiffer)) {
    const outcome = asOutcome(record.monitorOutcome);
    if (!outcome || isSameOutcome(outcome, found[0])) continue;
    if (found.unshift(outcome) === 2) break;
    spelling = PLAIN_OUTCOME.exec(line)?.[0];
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

/** The wanted lines that hold `key` and are one JSON object, newest first. */
function* recordsWith(
  text: string,
  key: string,
  isWanted: (line: string) => boolean,
): Generator<[Record<string, unknown>, string]> {
  for (let at = text.lastIndexOf(key); at > 0; ) {
    const start = text.lastIndexOf("\n", at) + 1;
    const line = text.slice(start, lineEnd(text, at));
    at = start > 0 ? text.lastIndexOf(key, start - 1) : -1;
    if (!isWanted(line)) continue;
    try {
      yield [JSON.parse(line.trim()), line];
    } catch (error) {
      // A line that only looks like JSON is ordinary output.
      if (!(error instanceof SyntaxError)) throw error;
    }
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
