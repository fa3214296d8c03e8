import type {
  AgentToolResult,
  ExtensionToolContext,
  ToolAnnotations,
  ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { type Brief, briefOf } from "../../src/agent/brief.ts";
import { textOf } from "../../src/agent/message.ts";
import type { Result } from "../../src/agent/result.ts";
import { messageIn, monitorData } from "../../src/agent/structured.ts";
import type { ArgumentsOf, ToolText } from "../../src/agent/tools.ts";
import { isId } from "../../src/state/limits.ts";
import type { MonitorView } from "../../src/state/views.ts";
import { unlessAborted } from "../../src/time/abort.ts";
import type { Paragraph } from "../../src/wakes/section.ts";
import type { Kit } from "../kit.ts";
import type { Masking } from "../masking.ts";
import { toolRenderers } from "../renderers.ts";
import { tidyArguments } from "./arguments.ts";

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
  /** Shows the user how the call is going. */
  show(text: string): void;
}

export interface Answer {
  result: Result;
  /** The result for a script. `masked` gives those of the result's paragraphs as the hooks have left them. */
  data(masked: (paragraphs: Paragraph[]) => Paragraph[]): object;
  details?: { monitorId: string } | { loopId: string };
}

interface Behaviour<Arguments> {
  annotations: ToolAnnotations;
  outputSchema: object;
  executionMode?: ToolDefinition["executionMode"];
  /** The call, in a few words for the transcript. */
  summary(args: Partial<Arguments>): unknown[];
  run(args: Arguments, call: Call): Promise<Answer>;
}

export function monitorAnswer(monitor: MonitorView, result: Result): Answer {
  return { result, data: (masked) => monitorData(monitor, masked(result.paragraphs)) };
}

export function defineTool<Tool extends ToolText>(
  { kit, masking }: { kit: Kit; masking: Masking },
  tool: Tool,
  behaviour: Behaviour<ArgumentsOf<Tool>>,
): ToolDefinition {
  const { name, description, properties, required, guidelines } = tool;
  return {
    name,
    label: name,
    description,
    promptGuidelines: guidelines && [...guidelines],
    parameters: asJson({ type: "object", required: required.length > 0 ? required : undefined, properties }),
    outputSchema: asJson(behaviour.outputSchema),
    annotations: behaviour.annotations,
    executionMode: behaviour.executionMode,
    ...toolRenderers(name, behaviour.summary, kit),
    prepareArguments: (args) => tidyArguments(args, tool),
    async execute(id, args, signal, onUpdate, ctx) {
      const show = (text: string): void => onUpdate?.({ content: [{ type: "text", text }], details: undefined });
      const running = behaviour.run(args as ArgumentsOf<Tool>, { id, signal, ctx, show });
      return toolResultOf(await unlessAborted(running, signal, giveUp, ABORT_GRACE_MS), masking, signal);
    },
  };
}

/** Every tool's result passes through here, so none can hold output that the hooks have not seen. */
async function toolResultOf(
  { result, data, details }: Answer,
  masking: Masking,
  signal: AbortSignal | undefined,
): Promise<AgentToolResult<{ brief: Brief }>> {
  const paragraphs = await masking.paragraphs(result.paragraphs, signal);
  const byOriginal = new Map(result.paragraphs.map((original, index) => [original, paragraphs[index]]));
  const masked = (originals: Paragraph[]): Paragraph[] => originals.flatMap((each) => byOriginal.get(each) ?? []);
  return {
    content: [{ type: "text", text: textOf(paragraphs) }],
    structuredContent: asJson({ ...data(masked), message: messageIn(paragraphs) }),
    details: { ...details, brief: briefOf(result.summary, result.hidesOutput ? [] : paragraphs) },
  };
}

/** A copy without the fields that are undefined. */
function asJson(value: object): ReturnType<typeof JSON.parse> {
  return JSON.parse(JSON.stringify(value));
}

function giveUp(): never {
  throw new Error("The call was aborted before it had finished. MonitorList and LoopList show what came of it.");
}

/** An id or a name as the transcript shows it. */
export function label(given: unknown): string {
  const text = String(given ?? "");
  return isId(text) ? `#${text.replace(/^\s*#/, "")}` : text;
}

/** Pi documents the id of a call that another tool makes as `<parent id>/<n>`. */
export function isNested(toolCallId: string): boolean {
  return /\/\d+$/.test(toolCallId);
}
