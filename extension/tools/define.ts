import type { ExtensionToolContext, ToolAnnotations, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Lines } from "../../src/agent/monitor-results.ts";
import type { ArgumentsOf, ToolText } from "../../src/agent/tools.ts";
import { cut } from "../../src/text/text.ts";
import { unlessAborted } from "../../src/time/abort.ts";
import type { Kit } from "../kit.ts";
import { toolRenderers } from "../renderers.ts";

/** Time for an engine that is well to answer an aborted call itself, so that nothing which it has marked as read is lost. */
const ABORT_GRACE_MS = 500;
/** Whatever these are given can be kept or typed as JSON. For any other text, `false` means that there is none. */
const TAKES_ANY_VALUE = ["state", "text"];

export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
export const RUNS_COMMANDS: ToolAnnotations = { readOnlyHint: false, destructiveHint: true, openWorldHint: true };
export const UPDATES: ToolAnnotations = {
  readOnlyHint: false,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};
export const REMOVES: ToolAnnotations = {
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: true,
  openWorldHint: false,
};

export interface Call {
  id: string;
  signal: AbortSignal | undefined;
  ctx: ExtensionToolContext;
  /** Shows the user how the call is going. */
  show(text: string): void;
}

export interface Answer {
  text: Lines;
  details?: { monitorId: string } | { loopId: string };
}

interface Behaviour<Arguments> {
  annotations: ToolAnnotations;
  executionMode?: ToolDefinition["executionMode"];
  /** The call, in a few words for the transcript. */
  summary(args: Partial<Arguments>): unknown[];
  run(args: Arguments, call: Call): Promise<Answer>;
}

export function defineTool<Tool extends ToolText>(
  kit: Kit,
  tool: Tool,
  behaviour: Behaviour<ArgumentsOf<Tool>>,
): ToolDefinition {
  const { name, description, properties, required } = tool;
  // Through JSON, which drops the descriptions that are absent.
  const parameters = JSON.parse(
    JSON.stringify({ type: "object", required: required.length > 0 ? required : undefined, properties }),
  );
  return {
    name,
    label: name,
    description,
    parameters,
    annotations: behaviour.annotations,
    executionMode: behaviour.executionMode,
    ...toolRenderers(name, behaviour.summary, kit),
    prepareArguments: (args) => tidy(args, tool),
    async execute(id, args, signal, onUpdate, ctx) {
      const show = (text: string): void => onUpdate?.({ content: [{ type: "text", text }], details: undefined });
      const answer = behaviour.run(args as ArgumentsOf<Tool>, { id, signal, ctx, show });
      const { text, details } = await unlessAborted(answer, signal, giveUp, ABORT_GRACE_MS);
      return { content: [{ type: "text", text: text.filter(Boolean).join("\n") }], details };
    },
  };
}

function giveUp(): never {
  throw new Error("The call was aborted before it had finished. MonitorList and LoopList show what came of it.");
}

/** Arguments as models really send them. A parameter that is not ours is refused, since ignoring it could lose a wake. */
function tidy(args: unknown, { properties, required }: ToolText): Record<string, unknown> {
  const names = Object.keys(properties);
  const tidied: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(names.length > 0 && typeof args === "object" ? (args ?? {}) : {})) {
    if (value === null || value === undefined || (value === "" && !required.includes(name))) continue;
    if (!names.includes(name)) throw new Error(`There is no parameter "${name}". This tool takes ${names.join(", ")}.`);
    const field = properties[name];
    if (field?.type !== "string") tidied[name] = value;
    else if (field.enum) tidied[name] = asText(name, value).trim().toLowerCase();
    else if (value !== false || TAKES_ANY_VALUE.includes(name)) tidied[name] = asText(name, value);
  }
  return tidied;
}

/** As JSON, a list of patterns would be a pattern for single letters, and `true` one for that word. */
function asText(name: string, value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value === "number" || TAKES_ANY_VALUE.includes(name)) return JSON.stringify(value);
  if (name === "keys" && Array.isArray(value)) return value.join(" ");
  throw new Error(`${name} must be one string, and not ${cut(JSON.stringify(value), 120)}.`);
}

/** An id as the transcript shows it. */
export function label(id: unknown): string {
  return id === undefined ? "" : `#${String(id).replace(/^\s*#/, "")}`;
}

/** Pi documents the id of a call that another tool makes as `<parent id>/<n>`. */
export function isNested(toolCallId: string): boolean {
  return /\/\d+$/.test(toolCallId);
}
