import type { ExtensionToolContext, ToolAnnotations, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Static, TObject } from "typebox";
import { unlessAborted } from "../../src/time/abort.ts";
import type { Kit } from "../kit.ts";
import { toolRenderers } from "../renderers.ts";

/** Time for an engine that is well to answer an aborted call itself, so that nothing which it has marked as read is lost. */
const ABORT_GRACE_MS = 500;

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
}

export interface Answer {
  /** Lines; those that do not apply are false or undefined. */
  text: (string | false | undefined)[];
  details?: { monitorId: string } | { loopId: string };
}

interface Tool<Parameters extends TObject> {
  name: string;
  /** The model pays for this on every request. */
  description: string;
  parameters: Parameters;
  annotations: ToolAnnotations;
  /** The call, in a few words for the transcript. */
  summary(args: Partial<Static<Parameters>>): unknown[];
  run(args: Static<Parameters>, call: Call): Promise<Answer>;
}

export function defineTool<Parameters extends TObject>(kit: Kit, tool: Tool<Parameters>): ToolDefinition {
  const { name, description, parameters, annotations } = tool;
  return {
    ...{ name, label: name, description, parameters, annotations },
    ...toolRenderers(name, tool.summary, kit),
    prepareArguments: (args) => tidy(args, parameters),
    async execute(id, args, signal, _onUpdate, ctx) {
      const answer = tool.run(args as Static<Parameters>, { id, signal, ctx });
      const { text, details } = await unlessAborted(answer, signal, giveUp, ABORT_GRACE_MS);
      return { content: [{ type: "text", text: text.filter(Boolean).join("\n") }], details };
    },
  };
}

function giveUp(): never {
  throw new Error("The call was aborted before it had finished. MonitorList and LoopList show what came of it.");
}

/** Arguments as models really send them. A parameter that is not ours is refused, since ignoring it could lose a wake. */
function tidy(args: unknown, { properties, required }: TObject): Record<string, unknown> {
  const names = Object.keys(properties);
  const tidied: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(names.length > 0 && typeof args === "object" ? (args ?? {}) : {})) {
    if (value === null || value === undefined || (value === "" && !required?.includes(name))) continue;
    if (!names.includes(name)) throw new Error(`There is no parameter "${name}". This tool takes ${names.join(", ")}.`);
    const schema = properties[name] as { type?: string; enum?: unknown };
    const text = typeof value === "string" ? value : JSON.stringify(value);
    tidied[name] = schema.enum ? text.trim().toLowerCase() : schema.type === "string" ? text : value;
  }
  return tidied;
}

/** Builders for the smallest schemas that every provider takes. */
export function fields({ Type }: Kit) {
  const about = (description?: string): Record<string, string> => (description ? { description } : {});
  return {
    object: Type.Object,
    required: (description?: string) => Type.String(about(description)),
    text: (description?: string) => Type.Optional(Type.String(about(description))),
    number: (description?: string) => Type.Optional(Type.Number(about(description))),
    flag: (description?: string) => Type.Optional(Type.Boolean(about(description))),
    optional: Type.Optional,
    oneOf: <const Values extends string[]>(...values: Values) =>
      Type.Unsafe<Values[number]>({ type: "string", enum: values }),
  };
}

/** An id as the transcript shows it. */
export function label(id: unknown): string {
  return id === undefined ? "" : `#${String(id).replace(/^\s*#/, "")}`;
}
