// Arguments as models really send them. Some providers make a model fill in every parameter, with "", 0, false or null.
import type { ToolText } from "../../src/agent/tools.ts";
import { cut } from "../../src/text/text.ts";

/** Whatever these are given can be kept or typed as JSON. */
const TAKES_ANY_VALUE = ["state", "text"];
/** A space means something in these. */
const MAY_BE_BLANK = ["match", "text", "keys"];

/** A parameter that is not ours is refused, since ignoring it could lose a wake. */
export function tidyArguments(args: unknown, { properties, unlisted, required }: ToolText): Record<string, unknown> {
  const fields = { ...properties, ...unlisted };
  const names = Object.keys(properties);
  const tidied: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(names.length > 0 && typeof args === "object" ? (args ?? {}) : {})) {
    if (value === null || value === undefined || (isBlank(name, value) && !required.includes(name))) continue;
    const field = Object.hasOwn(fields, name) ? fields[name] : undefined;
    if (!field) throw new Error(`There is no parameter "${name}". This tool takes ${names.join(", ")}.`);
    if (field.type !== "string") tidied[name] = value;
    else if (value !== false)
      tidied[name] = field.enum ? asText(name, value).trim().toLowerCase() : asText(name, value);
  }
  for (const [name, field] of Object.entries(unlisted ?? {})) {
    if (name in tidied) tidied[name] = checkUnlisted(name, field, tidied[name]);
  }
  return tidied;
}

function isBlank(name: string, value: unknown): boolean {
  return typeof value === "string" && (MAY_BE_BLANK.includes(name) ? value : value.trim()) === "";
}

/** As JSON, a list of patterns would be a pattern for single letters, and `true` one for that word. */
function asText(name: string, value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value === "number" || TAKES_ANY_VALUE.includes(name)) return JSON.stringify(value);
  if (name === "keys" && Array.isArray(value)) return value.join(" ");
  throw new Error(`${name} must be one string, and not ${cut(JSON.stringify(value), 120)}.`);
}

/** Pi converts and checks only the parameters that the model is offered. */
function checkUnlisted(name: string, field: ToolText["properties"][string], value: unknown): unknown {
  if (field.type === "number") return Number(value);
  if (!field.enum || field.enum.includes(value as string)) return value;
  throw new Error(`${name} must be one of ${field.enum.join(", ")}, and not ${cut(JSON.stringify(value), 120)}.`);
}
