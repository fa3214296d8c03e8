import type { AgentSession, ExtensionAPI, ExtensionContext, PromptOptions } from "@earendil-works/pi-coding-agent";

interface Wakes {
  /** A wake has been handed to Pi, or its run is under way. */
  isWaking(): boolean;
  /** That run may only read, so it is no place for the user's prompt. */
  isReadOnly(): boolean;
  promptEnded(): void;
}

/**
 * Keeps wakes from costing the user a prompt. Pi counts as idle while its input hooks work on a prompt, and rejects
 * that prompt if a run starts meanwhile. No event tells when the first hook begins or that a later one has swallowed
 * the text, so Pi's own `prompt` method is wrapped, which covers exactly that time.
 */
export class PromptWatch {
  private underWay = 0;

  constructor(
    private readonly pi: ExtensionAPI,
    private readonly wakes: Wakes,
  ) {}

  get isPromptUnderWay(): boolean {
    return this.underWay > 0;
  }

  /** Watches the prompts of the session that `ctx` belongs to, until `closing` aborts. */
  start({ prototype }: typeof AgentSession, { sessionManager }: ExtensionContext, closing: AbortSignal): void {
    const original = prototype.prompt;
    const watch = this;
    function prompt(this: AgentSession, text: string, options?: PromptOptions): Promise<void> {
      const isOurs = !closing.aborted && this.sessionManager === sessionManager;
      if (!isOurs || watch.isCommand(text, options)) return original.call(this, text, options);
      return watch.follow(this, options, (changed) => original.call(this, text, changed));
    }
    prototype.prompt = prompt;
    closing.addEventListener("abort", () => {
      // If someone else has wrapped ours since, it stays in their chain, where it now only passes calls on.
      if (prototype.prompt === prompt) prototype.prompt = original;
    });
  }

  /** An extension's command starts no run, and may keep a dialog open for hours. */
  private isCommand(text: string, options: PromptOptions | undefined): boolean {
    const name = /^\/([^ ]*)/.exec(text)?.[1];
    if (name === undefined || options?.expandPromptTemplates === false) return false;
    return this.pi.getCommands().some((command) => command.source === "extension" && command.name === name);
  }

  private async follow(
    session: AgentSession,
    options: PromptOptions | undefined,
    send: (options?: PromptOptions) => Promise<void>,
  ): Promise<void> {
    // Its sender could not know that a wake would come first, so it enters that run as a message typed during it would.
    const mustSteer = this.wakes.isWaking() && options?.streamingBehavior === undefined;
    this.underWay++;
    try {
      if (mustSteer && this.wakes.isReadOnly()) await session.waitForIdle();
      await send(mustSteer ? { ...options, streamingBehavior: "steer" } : options);
    } finally {
      this.underWay--;
      this.wakes.promptEnded();
    }
  }
}
