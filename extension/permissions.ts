import type { ExtensionAPI, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { visible } from "../src/output/text.ts";

const ONCE = "Allow once";
const ALWAYS = "Allow always, in this session";

interface Probe {
  /** The command as the guards let it pass, once they have. */
  passed?: unknown;
}

/** Sees that a command from the model gets no further through us than it would through Pi's bash tool. */
export class Permissions {
  private readonly probes = new Map<string, Probe>();
  private hasStandingConsent = false;

  constructor(private readonly pi: ExtensionAPI) {
    // A call that was blocked has no result event.
    pi.on("tool_result", ({ parentToolCallId, input }) => {
      const probe = this.probes.get(parentToolCallId ?? "");
      if (!probe) return undefined;
      probe.passed = input.command;
      return { isError: false, content: [{ type: "text", text: "Only checked here: pi-monitors runs it." }] };
    });
  }

  /** Whether the calls nested in this one are our questions to the guards. */
  isProbing(toolCallId: string | undefined): boolean {
    return this.probes.has(toolCallId ?? "");
  }

  /** Resolves if the command may run. Otherwise throws, with the reason. */
  async allowCommand(command: string, toolCallId: string, ctx: ExtensionToolContext): Promise<void> {
    const obstacle = this.bashObstacle(ctx);
    const isUnchanged = obstacle === undefined && (await this.askGuards(command, toolCallId, ctx));
    if (!isUnchanged)
      await this.askUser(command, obstacle ?? "another extension rewrites the commands of Pi's bash tool", ctx);
  }

  /** Text typed into a shell is a command too. Consent, where that is needed, was given for the shell. */
  async allowInput(text: string, toolCallId: string, ctx: ExtensionToolContext): Promise<void> {
    if (text.trim().length > 1 && this.bashObstacle(ctx) === undefined) await this.askGuards(text, toolCallId, ctx);
  }

  private bashObstacle(ctx: ExtensionToolContext): string | undefined {
    if (!ctx.tools.some(({ name }) => name === "bash")) return "Pi's bash tool is off";
    const source = this.pi.getAllTools().find(({ name }) => name === "bash")?.sourceInfo.source;
    return source === "builtin" ? undefined : "Pi's bash tool has been replaced by an extension";
  }

  /**
   * Guards get the exact text, as many look at how it starts. Two things each keep bash from running it: the tool
   * rejects this timeout, and its first update, which aborts the call, comes before it starts a shell.
   * Resolves with whether the guards left the text as it was.
   */
  private async askGuards(command: string, toolCallId: string, ctx: ExtensionToolContext): Promise<boolean> {
    const probe: Probe = {};
    const brake = new AbortController();
    const signal = AbortSignal.any(ctx.signal ? [ctx.signal, brake.signal] : [brake.signal]);
    this.probes.set(toolCallId, probe);
    try {
      const { result } = await ctx.executeTool(
        "bash",
        { command, timeout: -1 },
        { signal, onUpdate: () => brake.abort() },
      );
      if (probe.passed !== undefined) return probe.passed === command;
      const reason = result.content.map((part) => (part.type === "text" ? part.text : "")).join(" ");
      throw new Error(`A guard on Pi's bash tool blocks this, so nothing was run: ${reason}`);
    } finally {
      this.probes.delete(toolCallId);
    }
  }

  private async askUser(command: string, why: string, ctx: ExtensionToolContext): Promise<void> {
    if (this.hasStandingConsent) return;
    const question = `The agent wants to run this directly on this machine, although ${why}:\n$ ${visible(command)}`;
    const choice = ctx.hasUI
      ? await ctx.ui.select(question, [ONCE, ALWAYS, "Refuse"], { signal: ctx.signal, blockedKind: "permission" })
      : undefined;
    this.hasStandingConsent ||= choice === ALWAYS;
    if (choice === ONCE || choice === ALWAYS) return;
    const lack = ctx.hasUI ? "the user did not give it" : "there is no one to ask";
    throw new Error(
      `Since ${why}, a command needs the user's consent, and ${lack}. Nothing was run. The user can start it with pi-monitors run.`,
    );
  }
}
