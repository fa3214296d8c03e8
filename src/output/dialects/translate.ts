import { quote } from "../../system/errors.ts";
import { oneLine } from "../../text/text.ts";
import { literally, tokensOf } from "./tokens.ts";
import { type Reading, twoReadings } from "./two-readings.ts";

/** The refusal of a pattern. Each of its `spellings` is something that the author may have meant. */
export class UnclearPattern extends Error {
  constructor(
    message: string,
    readonly spellings: string[] = [],
  ) {
    super(message);
  }
}

const FLAGS = /^\(\?([imsu]+)\)|(?<!\\)\(\?(i)\)$/;
const SAME_MEANING = new Map([
  ["\\A", "^"],
  ["\\Z", "$"],
  ["\\z", "$"],
  ["\\y", "\\b"],
  ["[[:<:]]", "\\b"],
  ["[[:>:]]", "\\b"],
  ["\\K", ""],
  ["\\e", "\\x1b"],
  ["\\R", "\\n"],
  ["(?P<", "(?<"],
]);
const POSIX_CLASSES = new Map([
  ["alnum", "a-zA-Z0-9"],
  ["alpha", "a-zA-Z"],
  ["ascii", "\\x00-\\x7f"],
  ["blank", " "],
  ["cntrl", "\\x00-\\x1f\\x7f"],
  ["digit", "0-9"],
  ["graph", "\\x21-\\x7e"],
  ["lower", "a-z"],
  ["print", "\\x20-\\x7e"],
  ["punct", "\\x21-\\x2f\\x3a-\\x40\\x5b-\\x60\\x7b-\\x7e"],
  ["space", "\\s"],
  ["upper", "A-Z"],
  ["word", "\\w"],
  ["xdigit", "0-9a-fA-F"],
  ["^digit", "\\D"],
  ["^space", "\\S"],
  ["^word", "\\W"],
]);
/** JavaScript would take each of these for its letter, or for a control that no cleaned line holds. */
const UNKNOWN_ESCAPE = /^\\(?![bBdDsSwWknrt])[a-zA-Z]$/;
const ESCAPE_CHARACTER = /^\\(?:e|x1b|033|u001b)$/i;
const LINE_BREAK = /^(?:\\[nrR]|[\n\r])$/;
const LAST_LINE_BREAK = /(?<!\\)(?:\\r\??)?(?:\\[nR]|\n)$/;
const LOG_TAG = /^\[(?:error|err|warn|warning|info|debug|trace|fatal|fail|failed|pass|ok|done|ready|success)\]$/i;

/**
 * The JavaScript expression for a pattern that may be in the dialect of grep, sed, PCRE, Python or Ruby. It starts with
 * `(?i)` if it ignores case. Throws an `UnclearPattern` for one that has two readings, or that no line could fit.
 */
export function translate(source: string): string {
  const [, leadingFlags, trailingFlags] = FLAGS.exec(source) ?? [];
  const prefix = (leadingFlags ?? trailingFlags)?.includes("i") ? "(?i)" : "";
  const body = source.replace(FLAGS, "");
  const tokens = tokensOf(body.replace(LAST_LINE_BREAK, "$$"));

  const readings = twoReadings(body) ?? readingsOfSets(tokens);
  if (readings) {
    const spellings = readings.map(({ spelling }) => prefix + spelling);
    const choices = readings.map(({ meaning }, index) => `"${spellings[index]}" ${meaning}`);
    // Not `quote`, which would double the backslashes here and not in the spellings.
    throw new UnclearPattern(
      `match "${oneLine(source, 120)}" has two readings. Write ${choices.join(", or ")}.`,
      spellings,
    );
  }
  const fault = faultOf(tokens);
  if (fault) throw new UnclearPattern(`match ${quote(source)} ${fault}`);

  const hasWordEdges = anglesAreWordEdges(tokens);
  const translated = tokens.map((token, index) =>
    hasWordEdges && /^\\[<>]$/.test(token) ? "\\b" : translateToken(token, tokens[index - 1], tokens[index + 1]),
  );
  return prefix + translated.join("");
}

function readingsOfSets(tokens: string[]): Reading[] | undefined {
  const respell = (from: string, to: string): string => tokens.map((token) => (token === from ? to : token)).join("");
  const either = tokens.find((token) => /^\\h$/i.test(token));
  if (either) {
    const not = either === "\\H" ? "^" : "";
    return [
      { spelling: respell(either, `[${not} ]`), meaning: "for a space, as in PCRE" },
      { spelling: respell(either, `[${not}0-9a-fA-F]`), meaning: "for a hex digit, as in Ruby" },
    ];
  }
  const negated = tokens.find((token) => /^\[![a-z\d]/i.test(token));
  if (!negated) return undefined;
  return [
    { spelling: respell(negated, negated.replace("!", "^")), meaning: 'if "!" means "none of these"' },
    { spelling: respell(negated, `${negated.replace("!", "").slice(0, -1)}!]`), meaning: "if it is one of them" },
  ];
}

/** Why the pattern would not find what its author is after, if that is plain from its text. */
function faultOf(tokens: string[]): string | undefined {
  let depth = 0;
  for (const [index, token] of tokens.entries()) {
    if (token.startsWith("(") && !token.endsWith(")")) depth++;
    if (token === ")") depth--;
    const isRequired = depth === 0 && !["?", "*"].includes(tokens[index + 1] ?? "");
    if (isRequired && ESCAPE_CHARACTER.test(token)) {
      return "looks for an escape sequence, but those are removed before matching. Match the text alone.";
    }
    if (isRequired && LINE_BREAK.test(token)) {
      return "looks for a line break, but each line is tried by itself. Match one line.";
    }
    if (token === "[]") return 'has an empty set, which nothing fits. Write "\\[\\]" to find the brackets.';
    if (LOG_TAG.test(token)) {
      const letters = [...new Set(token.slice(1, -1))].join("|");
      return `has two readings. Write "${literally(token)}" to find the brackets too, or "(${letters})" for any one of the letters.`;
    }
    const unknown = unknownPartOf(token);
    if (unknown) {
      return `has "${unknown}", which JavaScript's regular expressions do not know. Write "${literally(unknown)}" to find that text.`;
    }
  }
  return undefined;
}

function unknownPartOf(token: string): string | undefined {
  if (!token.startsWith("[")) return UNKNOWN_ESCAPE.test(token) && !SAME_MEANING.has(token) ? token : undefined;
  const parts = [...token.matchAll(/\[:(\^?[a-z]+):\]|\\[pPux]\{?\w|\\./g)];
  return parts.find(([part, name]) =>
    name ? !POSIX_CLASSES.has(name) : /^\\(?![efv])[a-zA-Z]$/.test(part) && UNKNOWN_ESCAPE.test(part),
  )?.[0];
}

/** Some people put a backslash before every sign, as in `Array\<T\>` or `-\>`, where no word could start or end. */
function anglesAreWordEdges(tokens: string[]): boolean {
  return tokens.every((token, index) => {
    const previous = tokens[index - 1] ?? "";
    const next = tokens[index + 1] ?? "";
    if (token === "\\<") return /^(?:[\w.]$|[([]|\\[wdS])/.test(next) && !/^\w$/.test(previous);
    if (token === "\\>") return /^(?:[\w.)*+?]$|[[{]|\\[wdS])/.test(previous) && !/^\w$/.test(next);
    return true;
  });
}

function translateToken(token: string, previous = "", next = ""): string {
  const same = SAME_MEANING.get(token);
  if (same !== undefined) return same;
  if (token.startsWith("[") && token.length > 1) return translateSet(token);
  if (token.startsWith("\\Q")) return literally(token.slice(2).replace(/\\E$/, ""));
  // Cleaning has turned each tab into spaces.
  if (token === "\\t" || token === "\t") return /^[*+]$/.test(next) ? " " : "(?: {1,8})";
  // No line goes on after its end or before its start, so "$HOME" and "2^10" can only be text.
  if (token === "$" && /^[\w ]$/.test(next)) return "\\$";
  if (token === "^" && /^[\w ]$/.test(previous)) return "\\^";
  return translateCode(token)
    .replace(/^\(\?P=(\w+)\)$/, "\\k<$1>")
    .replace(/^\{,(\d+)\}$/, "{0,$1}");
}

function translateSet(token: string): string {
  if (token === "[^]") return token;
  const set = /^\[:[a-z]+:\]$/.test(token) ? `[${token}]` : token;
  return set
    .replace(/^(\[\^?)\]/, "$1\\]")
    .replace(/\[:(\^?[a-z]+):\]|\\x\{|\\[pP][A-Z]|\\./g, (part, name: string) => {
      if (part === "\\t" && !set.startsWith("[^")) return " ";
      if (part === "\\e") return "\\x1b";
      return POSIX_CLASSES.get(name) ?? translateCode(part);
    });
}

/** PCRE's ways to name a character, `\x{263a}`, and a category, `\pL`. */
function translateCode(token: string): string {
  return token.replace(/^\\x\{/, "\\u{").replace(/^\\([pP])([A-Z])$/, "\\$1{$2}");
}
