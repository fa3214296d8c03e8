import { type Context, createContext, Script } from "node:vm";
import { RE2JS } from "re2js";
import { hasCode, messageOf, quote } from "../system/errors.ts";
import { lineEnd } from "../text/lines.ts";
import { literally } from "./dialects/tokens.ts";
import { translate, UnclearPattern } from "./dialects/translate.ts";

type Test = (line: string) => boolean;

/** How long the native engine may take over one block, if a linear engine can take over and if none can. */
const PATIENCE_MS = 25;
const LAST_PATIENCE_MS = 200;
const UNICODE_SYNTAX = /\\[pPu]\{|[\u{10000}-\u{10ffff}]/u;
/** What can look past the end of a line, and so would fit a block otherwise than its lines. */
const CROSSES_LINES = /\(\?<?!|\[\^|\\[DWsnxuc0pP]|\(\?[a-z-]+:/;
/** With no repetition and one group at most, a pattern has nothing to backtrack over. */
const CAN_BACKTRACK = /[*+{]|\(.*\(|\?.*\?.*\?/s;

/** A user's regular expression. It runs on the fast native engine until that takes too long, then on a linear one. */
export class Pattern {
  private native: { line: RegExp; block: RegExp | undefined } | undefined;
  private linear: RE2JS | undefined;
  private readonly needsWatchdog: boolean;

  constructor(
    readonly source: string,
    private readonly ignoreCase = false,
    /** What is run: `source` in JavaScript's dialect. */
    readonly expression = translate(source),
  ) {
    const body = expression.replace(/^\(\?i\)/, "");
    const flags = (ignoreCase || body !== expression ? "i" : "") + (UNICODE_SYNTAX.test(body) ? "u" : "");
    this.needsWatchdog = CAN_BACKTRACK.test(body);
    try {
      const block = CROSSES_LINES.test(body) ? undefined : new RegExp(body, `${flags}m`);
      this.native = { line: new RegExp(body, flags), block };
    } catch (error) {
      if (this.useLinear()) return;
      const cause = messageOf(error).split(": ").at(-1);
      throw new Error(
        `match ${quote(source)} is not a regular expression: ${cause}. Put a backslash before a character that is meant literally.`,
      );
    }
  }

  /** The offsets of the lines in cleaned `text` that fit. Throws if the pattern is too slow for both engines. */
  lineStarts(text: string): number[] {
    return this.guarded(() => {
      if (this.native?.block?.test(text) === false) return [];
      const { native, linear } = this;
      return startsOfLines(text, native ? (line) => native.line.test(line) : (line) => linear?.test(line) === true);
    });
  }

  /** Where in `line` it fits: pairs of start and end. It is asked for many lines in a row, so it prefers the linear engine. */
  spans(line: string): [number, number][] {
    const { native } = this;
    let spans: [number, number][] = [];
    if (native && !(this.needsWatchdog && this.useLinear())) {
      const everywhere = new RegExp(native.line, `${native.line.flags}g`);
      spans = this.guarded(() =>
        Array.from(line.matchAll(everywhere), ({ index, 0: text }) => [index, index + text.length]),
      );
    } else if (this.linear?.test(line)) {
      for (const matcher = this.linear.matcher(line); matcher.find(); ) spans.push([matcher.start(), matcher.end()]);
    }
    return spans.filter(([start, end]) => end > start);
  }

  private guarded<T>(work: () => T): T {
    if (!this.native || !this.needsWatchdog) return work();
    const result = within(PATIENCE_MS, work) ?? (this.useLinear() ? work() : within(LAST_PATIENCE_MS, work));
    if (result !== undefined) return result;
    throw new Error(
      `match ${quote(this.source)} takes too long on this output. Remove its nested repetition, or its lookarounds and backreferences.`,
    );
  }

  /** Returns false for a pattern that the linear engine cannot express. */
  private useLinear(): boolean {
    try {
      this.linear = RE2JS.compile(RE2JS.translateRegExp(this.expression), this.ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
    } catch {
      return false;
    }
    this.native = undefined;
    return true;
  }
}

/** What a person means by a search: the text itself or, if it is one, the expression; any case unless it has capitals. */
export function searchPattern(query: string): Pattern {
  const ignoreCase = !/\p{Lu}/u.test(query.replace(/\\./g, ""));
  const literal = literally(query);
  if (literal === query) return new Pattern(query, ignoreCase, literal);
  try {
    return new Pattern(query, ignoreCase, [...expressionsOf(query), literal].join("|"));
  } catch {
    return new Pattern(query, ignoreCase, literal);
  }
}

/** A search is never refused: one with two readings finds both. Throws if `query` is no expression. */
function expressionsOf(query: string): string[] {
  try {
    return [new Pattern(query).expression];
  } catch (error) {
    if (error instanceof UnclearPattern) return error.spellings.map((spelling) => new Pattern(spelling).expression);
    throw error;
  }
}

function startsOfLines(text: string, fits: Test): number[] {
  const starts: number[] = [];
  for (let start = 0; start < text.length; ) {
    const end = lineEnd(text, start);
    if (fits(text.slice(start, end))) starts.push(start);
    start = end + 1;
  }
  return starts;
}

let sandbox: { context: Context; script: Script } | undefined;

/** Only a script can be interrupted in the middle of a match. Returns undefined if time ran out. */
function within<T>(timeout: number, work: () => T): T | undefined {
  sandbox ??= { context: createContext(), script: new Script("work()") };
  sandbox.context.work = work;
  try {
    return sandbox.script.runInContext(sandbox.context, { timeout });
  } catch (error) {
    if (hasCode(error, "ERR_SCRIPT_EXECUTION_TIMEOUT") || error instanceof RangeError) return undefined;
    throw error;
  } finally {
    sandbox.context.work = undefined;
  }
}
