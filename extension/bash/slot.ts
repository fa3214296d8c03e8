import type { ExtensionAPI, ToolDefinition, ToolInfo } from "@earendil-works/pi-coding-agent";

const NAME_WHEN_ASIDE = "pi-monitors-bash";

/**
 * Puts our bash tool in place of Pi's own, and never in front of another extension's. Of two extensions with a tool
 * of one name Pi takes the first, and no call withdraws a tool. But Pi holds our definition by reference, so under
 * another name it stands aside, and shows whose `bash` there would be without it.
 */
export class BashSlot {
  private tool: ToolDefinition | undefined;
  private isInPlace = false;

  /** `hasPisOwnBaseTools` is false if a program that embeds Pi has put in its own, which count as built in too. */
  constructor(
    private readonly pi: ExtensionAPI,
    private readonly hasPisOwnBaseTools: () => boolean,
  ) {}

  /** Whether the bash tool runs Pi's own code on this machine, as Pi's tool and ours do. */
  get isPisOwn(): boolean {
    return this.confirm() || this.builtInBash() !== undefined;
  }

  /** Takes the place of Pi's own tool, if that is the one which the model has. */
  offer(create: () => ToolDefinition): void {
    if (!this.pi.getActiveTools().includes("bash") || !this.hasPisOwnBaseTools()) return;
    this.tool ??= create();
    this.settle(this.tool);
  }

  /** Whether ours is in place. It steps aside first, if another extension has brought its own since. */
  confirm(): boolean {
    if (this.tool && this.isInPlace) this.settle(this.tool);
    return this.isInPlace;
  }

  private builtInBash(): ToolInfo | undefined {
    const current = this.pi.getAllTools().find(({ name }) => name === "bash");
    return current?.sourceInfo.source === "builtin" && this.hasPisOwnBaseTools() ? current : undefined;
  }

  private settle(tool: ToolDefinition): void {
    const active = this.pi.getActiveTools();
    if (this.isInPlace) this.pi.registerTool(Object.assign(tool, { name: NAME_WHEN_ASIDE, exposure: "hidden" }));
    const current = this.builtInBash();
    // The model must be sent the same tool as without us.
    this.isInPlace =
      current?.description === tool.description &&
      JSON.stringify(current.parameters) === JSON.stringify(tool.parameters);
    if (this.isInPlace) this.pi.registerTool(Object.assign(tool, { name: "bash", exposure: undefined }));
    // Registering can switch tools on, and a change in their order would cost the provider's cache.
    if (this.pi.getActiveTools().join() !== active.join()) this.pi.setActiveTools(active);
  }
}
