import type { ExtensionAPI, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { unlessAborted } from "../../src/time/abort.ts";
import type { BashSlot } from "./slot.ts";

/** Ahead of a command, this keeps any shell from running it, and is no success. */
const HARMLESS_START = "exit 1\n";
const FILLERS: Record<string, unknown> = { number: 1, integer: 1, boolean: false, array: [], object: {} };
/** Once the guards have answered, other extensions' hooks on the result get this long. Nothing depends on them. */
const RESULT_HOOKS_MS = 500;
const ONLY_A_QUESTION = "Not run: pi-monitors only asked whether it may run this.";

/** Whose bash tool the model has. */
export type BashTool = "builtin" | "replaced" | "off";

interface Question {
  /** The tool may ignore both of our brakes, so the command itself must be made harmless. */
  mustDisarm: boolean;
  /** The arguments of the call, which guards change in place. */
  input?: { command: string };
  /** The command as the guards let it pass, once they have. */
  passed?: unknown;
}

interface Schema {
  properties?: Record<string, { type?: string; enum?: unknown[] }>;
  required?: string[];
}

/** Puts a command to the extensions that guard the bash tool, as a bash call that runs nothing. */
export class BashProbe {
  /** By the id of the tool call that asks. */
  private readonly questions = new Map<string, Question>();

  constructor(
    private readonly pi: ExtensionAPI,
    private readonly slot: BashSlot,
  ) {
    // Done here and not beforehand, so that the guards which come before us see the exact text.
    pi.on("tool_call", ({ parentToolCallId, input }) => {
      const question = this.questions.get(parentToolCallId ?? "");
      if (!question) return;
      question.input = input as { command: string };
      if (question.mustDisarm) question.input.command = HARMLESS_START + question.input.command;
    });
  }

  /** Whether the calls nested in this one are our questions. */
  isAsking(toolCallId: string | undefined): boolean {
    return this.questions.has(toolCallId ?? "");
  }

  bashTool(ctx: ExtensionToolContext): BashTool {
    if (!ctx.tools.some(({ name }) => name === "bash")) return "off";
    return this.slot.isPisOwn ? "builtin" : "replaced";
  }

  /**
   * Throws if a guard blocks the command, and otherwise resolves with whether the guards left its text as it was.
   * Two brakes each keep Pi's own tool from running it: the tool rejects a negative timeout, and its first update,
   * which aborts the call, comes before it starts a shell.
   */
  async ask(command: string, toolCallId: string, ctx: ExtensionToolContext): Promise<boolean> {
    const question: Question = { mustDisarm: this.bashTool(ctx) !== "builtin" };
    const args = question.mustDisarm ? { ...requiredArguments(ctx), command } : { command, timeout: -1 };
    const brake = new AbortController();
    const signal = AbortSignal.any(ctx.signal ? [ctx.signal, brake.signal] : [brake.signal]);
    this.questions.set(toolCallId, question);
    // A call that was blocked has no result event. This hook is there only for as long as the question, so that any
    // hook on results that Pi has at other times is another extension's.
    const stopListening = this.pi.on("tool_result", ({ parentToolCallId, input }) => {
      if (parentToolCallId !== toolCallId) return undefined;
      question.passed = input.command;
      return { isError: true, content: [{ type: "text", text: ONLY_A_QUESTION }] };
    });
    const onUpdate = (): void => {
      question.passed ??= question.input?.command;
      brake.abort();
    };
    const call = ctx.executeTool("bash", args, { signal, onUpdate }).finally(() => {
      stopListening();
      if (this.questions.get(toolCallId) === question) this.questions.delete(toolCallId);
    });
    const outcome = await unlessAborted(call, brake.signal, () => undefined, RESULT_HOOKS_MS);
    if (question.passed !== undefined) return question.passed === command;
    const reason = outcome?.result.content.map((part) => (part.type === "text" ? part.text : "")).join(" ");
    throw new Error(`A guard on Pi's bash tool blocks this, so nothing was run: ${reason}`);
  }
}

/** Another extension's bash may demand more than a command, and Pi asks no guard about a call that lacks it. */
function requiredArguments({ tools }: ExtensionToolContext): Record<string, unknown> {
  const schema = tools.find(({ name }) => name === "bash")?.parameters as Schema;
  const filled = (schema.required ?? []).map((name) => {
    const { type = "string", enum: choices } = schema.properties?.[name] ?? {};
    // Whichever text the tool takes for its command, it runs nothing.
    return [name, choices?.[0] ?? FILLERS[type] ?? HARMLESS_START];
  });
  return Object.fromEntries(filled);
}
