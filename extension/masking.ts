import { setMaxListeners } from "node:events";
import { messageOf } from "../src/system/errors.ts";
import { cleanText } from "../src/text/text.ts";
import type { Clock } from "../src/time/clock.ts";
import { SECOND } from "../src/time/duration.ts";
import { excerptOf } from "../src/wakes/excerpt.ts";
import type { Output, Paragraph, Section } from "../src/wakes/section.ts";
import type { ToolResultHooks } from "./pi-internals/tool-result-hooks.ts";

const HOOK_LIMIT_MS = 5 * SECOND;
/** A mask can be longer than what it hides, but a hook must not undo the limits on a message's size. */
const GROWTH_FACTOR = 2;
const GROWTH_BYTES = 500;
/** We cut no line that is shorter than this, so an ellipsis in one is the command's own. */
const SHORTEST_CUT_LINE = 100;
const WORD_BEFORE_CUT = /(?<![\w+/=.~-])[\w+/=.~-]+…(?=(?: \[\d+ times\])?$)/;
const WORD_AFTER_CUT = /^…[\w+/=.~-]+/;

/** Puts output through other extensions' hooks on Pi's bash tool, so that what they mask there is masked everywhere. */
export class Masking {
  /** `hooks` gives undefined if they cannot be run. No output reaches the model then. */
  constructor(
    private readonly hooks: () => Pick<ToolResultHooks, "isEmpty" | "run"> | undefined,
    private readonly clock: Clock,
  ) {}

  /** One paragraph for each that is given. In place of output that a hook has failed on, it says why that is missing. */
  async paragraphs(paragraphs: Paragraph[]): Promise<Paragraph[]> {
    if (this.hooks()?.isEmpty) return paragraphs;
    const limit = new AbortController();
    setMaxListeners(0, limit.signal);
    const tooSlow = new Error(`an extension's hook did not answer within ${HOOK_LIMIT_MS / SECOND} s`);
    const cancel = this.clock.after(HOOK_LIMIT_MS, () => limit.abort(tooSlow));
    try {
      return await Promise.all(
        paragraphs.map((each) => (typeof each === "string" ? each : this.mask(each, limit.signal))),
      );
    } finally {
      cancel();
    }
  }

  async section<Given extends Section>(section: Given): Promise<Given> {
    return { ...section, paragraphs: await this.paragraphs(section.paragraphs) };
  }

  private async mask(output: Output, signal: AbortSignal): Promise<Paragraph> {
    try {
      const hooks = this.hooks();
      if (!hooks) throw new Error("this version of Pi does not let pi-monitors run the hooks that may mask it");
      const result = { command: output.command, text: withoutCutWords(output.text), isError: output.hasFailed };
      const text = cleanText(await hooks.run(result, signal));
      const maxBytes = Buffer.byteLength(output.text) * GROWTH_FACTOR + GROWTH_BYTES;
      return { ...output, text: Buffer.byteLength(text) > maxBytes ? excerptOf(text, maxBytes) : text };
    } catch (error) {
      return `[The output is withheld, as it may hold secrets and ${messageOf(error)}.]`;
    }
  }
}

/** A hook would not recognise what is left of a secret that a line has been cut in, so that word goes altogether. */
function withoutCutWords(text: string): string {
  const lines = text.split("\n").map((line) => {
    const whole = line.replace(WORD_AFTER_CUT, "…");
    return line.length < SHORTEST_CUT_LINE ? whole : whole.replace(WORD_BEFORE_CUT, "…");
  });
  return lines.join("\n");
}
