// Patterns that mean one thing in JavaScript, and another in a tool that their author may have had in mind.
import { literally, tokensOf } from "./tokens.ts";

export interface Reading {
  /** A pattern that has this reading only. */
  spelling: string;
  meaning: string;
}

type Readings = [Reading, Reading] | undefined;

const SLASHED = /^(?:m|qr)?\/(.+)\/([gimsux]{0,4}|[Ip])$/s;
/** These could be flags, but far more often end a path. */
const PATH_ENDINGS = ["img", "gui", "ui", "us", "ms", "sum", "sim", "mix", "six", "msg", "gis"];
const QUOTED = /^r?"([^"]+)"$|^r?'([^']+)'$|^`([^`]+)`$|^%r\{(.+)\}$/;
const SPACE_BEFORE = /(?: |\\s|\\t|\[ \])(?:[*+?]|\{[\d,]+\})?$/;
const SPACE_AFTER = /^(?: |\\s|\\t|\[ \])/;
const GREP_OPERATOR = /^\\[|(){}+?]$/;
const ANY_OF_SEVERAL = /^(?:\.|\\[dswDSW)]|\[.+)$/;
const GLOB = /^\*|\*\*|\/\*(?:[/.]|$)|[\w-]\*\.(?:\w+|\{[\w,]+\})$|[a-z]{3}(?:\*| \* )[a-z]{3}/i;

export function twoReadings(pattern: string): Readings {
  return slashed(pattern) ?? quoted(pattern) ?? grep(pattern) ?? glob(pattern) ?? doubledBackslash(pattern);
}

function slashed(pattern: string): Readings {
  const [, body, flags = ""] = SLASHED.exec(pattern) ?? [];
  if (body === undefined || /(.).*\1/.test(flags)) return undefined;
  const tokens = tokensOf(body);
  const isAnchored = tokens[0] === "^" || tokens.at(-1) === "$";
  const isPath = tokens.includes("/") || (PATH_ENDINGS.includes(flags) && /^[\w.-]+$/.test(body));
  // In "/api/|/health/" each alternative is a path, but in "/error|src/main/" the outer slashes belong to neither.
  const hasNoPathInIt = /^[\w ]+[| ][^/]/.test(body);
  if (tokens.at(-1) === "\\" || (isPath && !isAnchored && !hasNoPathInIt)) return undefined;
  return [
    { spelling: /i/i.test(flags) ? `(?i)${body}` : body, meaning: "for the expression between the slashes" },
    { spelling: pattern.replace("/", "[/]"), meaning: "to find the slashes too" },
  ];
}

function quoted(pattern: string): Readings {
  const body = QUOTED.exec(pattern)?.slice(1).find(Boolean);
  if (body === undefined) return undefined;
  return [
    { spelling: body, meaning: "for the expression between the quotes" },
    { spelling: pattern.replace(/["'`{]/, "[$&]"), meaning: "to find the quotes too" },
  ];
}

/** In grep and sed, a backslash makes an operator of the characters that it makes literal elsewhere. */
function grep(pattern: string): Readings {
  const tokens = tokensOf(pattern);
  const isOneGroup = /^\\\([a-z][a-z ]*\\\)$/i.test(pattern);
  if (!isOneGroup && !tokens.some((_, index) => mayBeGrepOperator(tokens, index))) return undefined;
  const respell = (replacement: string): string =>
    tokens.map((token) => (GREP_OPERATOR.test(token) ? token.replace(/\\(.)/, replacement) : token)).join("");
  return [
    { spelling: respell("$1"), meaning: "for what it means in grep" },
    { spelling: respell("[$1]"), meaning: "to find the characters themselves" },
  ];
}

function mayBeGrepOperator(tokens: string[], index: number): boolean {
  const token = tokens[index] ?? "";
  if (!GREP_OPERATOR.test(token)) return false;
  const previous = tokens[index - 1] ?? "";
  const before = tokens.slice(0, index).join("");
  const after = tokens.slice(index + 1).join("");
  const isInsideWord = /[a-z]$/.test(previous) && /^[a-z]/.test(after) && !/[/=]/.test(before + after);
  switch (token) {
    case "\\|":
      if (/^(?:\w+(?:\||\\\|))+\w+$/.test(tokens.join(""))) return true;
      return !barsAreLiteral(tokens) && !(SPACE_BEFORE.test(before) && SPACE_AFTER.test(after));
    case "\\+":
      return ANY_OF_SEVERAL.test(previous) || isInsideWord;
    case "\\?": {
      const endsQuestion = /^(?:$|\$| [^a-z]| $|\\s)/.test(after);
      const followsPlural = previous === "s" && after.startsWith(" ");
      return !endsQuestion && (ANY_OF_SEVERAL.test(previous) || isInsideWord || followsPlural);
    }
    case "\\{":
      return /^[\d,]+\\\}/.test(after) && (ANY_OF_SEVERAL.test(previous) || /^\w$/.test(previous));
    case "\\)":
      return /^\*|\\[1-9]/.test(after) && !tokens.includes("(");
    default:
      return false;
  }
}

/** The author writes "or" without a backslash, or else grep would find an empty alternative, which fits every line. */
function barsAreLiteral(tokens: string[]): boolean {
  return tokens.includes("|") || /^\^?\\\||\\\|\\\||\\\|\$?$/.test(tokens.join(""));
}

function glob(pattern: string): Readings {
  if (/[\\^$|+()]|\.\*(?!$)/.test(pattern) || !GLOB.test(pattern)) return undefined;
  const expression = pattern
    .replaceAll(".", "\\.")
    .replaceAll("?", ".")
    .replace(/\*\*\/\*?|\*+/g, ".*")
    .replace(/\{([\w,]+)\}/g, (_, choices: string) => `(${choices.replaceAll(",", "|")})`);
  return [
    { spelling: expression, meaning: 'if "*" stands for any text' },
    { spelling: literally(pattern), meaning: "to find the text itself" },
  ];
}

function doubledBackslash(pattern: string): Readings {
  if (!/(?<![\\:])\\\\[dsw](?:[+*]|\{\d)|^\\\\b.+\\\\b$/.test(pattern)) return undefined;
  return [
    { spelling: pattern.replaceAll("\\\\", "\\"), meaning: "if its backslashes were doubled by mistake" },
    { spelling: pattern.replaceAll("\\\\", "[\\\\]"), meaning: "to find a backslash" },
  ];
}
