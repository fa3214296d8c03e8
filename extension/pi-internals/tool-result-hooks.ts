// Pi runs the `tool_result` hooks only for a tool's call, and offers no API to run them for other text.
import type { AgentSession } from "@earendil-works/pi-coding-agent";

type Runner = AgentSession["extensionRunner"];

export interface BashResult {
  command: string;
  text: string;
  isError: boolean;
}

/** The hooks of all extensions, which may mask secrets in what the bash tool returns. */
export class ToolResultHooks {
  private constructor(private readonly runner: Runner) {}

  /** Undefined if this version of Pi lacks something that is needed to run them. */
  static of(session: AgentSession | undefined): ToolResultHooks | undefined {
    const runner: Partial<Runner> | undefined = session?.extensionRunner;
    const methods = [runner?.hasHandlers, runner?.emitToolResult, runner?.onError];
    return methods.every((method) => typeof method === "function") ? new ToolResultHooks(runner as Runner) : undefined;
  }

  get isEmpty(): boolean {
    return !this.runner.hasHandlers("tool_result");
  }

  /** The text as the hooks leave it. Rejects if one of them throws, and once `signal` aborts. */
  run({ command, text, isError }: BashResult, signal: AbortSignal): Promise<string> {
    if (signal.aborted) return Promise.reject(signal.reason);
    const { promise, resolve, reject } = Promise.withResolvers<string>();
    // Pi reports a hook's exception to these listeners, and then goes on with the text as it was. The report does not
    // say which result it is about, so it counts for all that are under way.
    const stopListening = this.runner.onError(({ event, extensionPath }) => {
      if (event === "tool_result") reject(new Error(`a hook of the extension ${extensionPath} has failed`));
    });
    signal.addEventListener("abort", () => reject(signal.reason), { once: true });
    const content = [{ type: "text" as const, text }];
    const toolCallId = `pi-monitors-${crypto.randomUUID()}`;
    this.runner
      .emitToolResult({
        type: "tool_result",
        toolName: "bash",
        toolCallId,
        input: { command },
        content,
        details: undefined,
        isError,
      })
      .then((changed) => (changed?.content ?? content).flatMap((part) => (part.type === "text" ? part.text : [])))
      .then((texts) => resolve(texts.join("\n")), reject);
    return promise.finally(stopListening);
  }
}
