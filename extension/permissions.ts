import type { ExtensionAPI, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { quoteForShell } from "../src/process/quoting.ts";
import { cut, visible } from "../src/text/text.ts";
import { BashProbe, type BashTool } from "./bash/probe.ts";
import type { BashSlot } from "./bash/slot.ts";

const ONCE = "Allow once";
const ALWAYS = "Allow always, in this session";
const DIALOG_LINES = 4;
const DIALOG_LENGTH = 400;

/** Why the guards' word is not enough, and what they may miss. */
const DOUBTS: Record<BashTool, { reason: string; gap: string }> = {
  off: {
    reason: "Pi's bash tool is off",
    gap: "No guard has been asked.",
  },
  replaced: {
    reason: "Pi's bash tool has been replaced",
    gap: "Your guards are still asked each time, but one that looks only at how a command starts may miss it, and the replacement's own checks and sandbox do not apply.",
  },
  builtin: {
    reason: "another extension rewrites the commands of Pi's bash tool",
    gap: "Your guards are still asked each time, but the command runs as it stands here, without that extension's changes.",
  },
};

interface Call {
  id: string;
  ctx: ExtensionToolContext;
}

/** Sees that a command from the model gets no further through us than it would through Pi's bash tool. */
export class Permissions {
  readonly probe: BashProbe;
  private hasStandingConsent = false;

  constructor(pi: ExtensionAPI, slot: BashSlot) {
    this.probe = new BashProbe(pi, slot);
  }

  /** Resolves if the command may run in that folder. Otherwise throws, with the reason. */
  allowCommand(command: string, call: Call, folder = call.ctx.cwd): Promise<void> {
    const forms = folder === call.ctx.cwd ? [command] : [command, `cd ${quoteForShell(folder)} && ${command}`];
    return this.allow(forms, forms.at(-1) ?? command, "run this directly on this machine", call);
  }

  /** What is typed into a shell is a command too. */
  async allowInput(lines: string[], call: Call): Promise<void> {
    if (lines.length === 0) return;
    // The guards get a block both whole and line by line, but the user needs to read it only once.
    const inBlocks = new Set(lines.filter((form) => form.includes("\n")).flatMap((block) => block.split("\n")));
    const shown = lines.filter((form) => !inBlocks.has(form)).join("\n");
    await this.allow(lines, shown, "type this into a terminal on this machine", call);
  }

  /** The guards are asked about each of `forms`, and the user about `shown`. */
  private async allow(forms: string[], shown: string, action: string, { id, ctx }: Call): Promise<void> {
    const tool = this.probe.bashTool(ctx);
    let needsConsent = tool !== "builtin";
    for (const form of tool === "off" ? [] : forms) {
      const isUnchanged = await this.probe.ask(form, id, ctx);
      needsConsent ||= !isUnchanged;
    }
    if (!needsConsent || this.hasStandingConsent) return;
    const { reason, gap } = DOUBTS[tool];
    const question = `The agent wants to ${action}, although ${reason}:\n$ ${fitted(visible(shown), ctx)}\n${gap}`;
    const choice = ctx.hasUI
      ? await ctx.ui.select(question, [ONCE, ALWAYS, "Refuse"], { signal: ctx.signal, blockedKind: "permission" })
      : undefined;
    this.hasStandingConsent ||= choice === ALWAYS;
    if (choice === ONCE || choice === ALWAYS) return;
    const lack = ctx.hasUI ? "the user did not give it" : "there is no one to ask";
    throw new Error(
      `Since ${reason}, a command needs the user's consent, and ${lack}. Nothing was run. The user can start it with pi-monitors run.`,
    );
  }
}

/** Pi's dialog does not scroll, and a long command would push the choices off the screen. The chat does. */
function fitted(command: string, ctx: ExtensionToolContext): string {
  const start = cut(command.split("\n", DIALOG_LINES).join("\n"), DIALOG_LENGTH);
  if (ctx.mode !== "tui" || start === command) return command;
  ctx.ui.notify(`The agent asks to run:\n$ ${command}`, "warning");
  return `${start}\n[This is only its start. Read all ${command.length} characters in the chat above.]`;
}
