import { setMaxListeners } from "node:events";
import { messageOf } from "../src/system/errors.ts";
import { cleanText } from "../src/text/text.ts";
import { unlessAborted } from "../src/time/abort.ts";
import type { Clock } from "../src/time/clock.ts";
import { SECOND } from "../src/time/duration.ts";
import { excerptOf } from "../src/wakes/excerpt.ts";
import type { Output, Paragraph, Section } from "../src/wakes/section.ts";
import { asWholeKeys, strayKeyLines } from "./key-lines.ts";
import type { ToolResultHooks } from "./pi-internals/tool-result-hooks.ts";

const HOOK_LIMIT_MS = 5 * SECOND;
/** Time for a quick hook to answer after an abort. */
const ABORT_GRACE_MS = 500;
/** A mask can be longer than what it hides, but a hook must not undo the limits on a message's size. */
const GROWTH_FACTOR = 2;
const GROWTH_BYTES = 500;
/** We cut no line that is shorter than this, so an ellipsis in one is the command's own. */
const SHORTEST_CUT_LINE = 100;
const WORD_BEFORE_CUT = /(?<![^\s"'])[^\s"']+…(?=(?: \[\d+ times\])?$)/;
const WORD_AFTER_CUT = /^…[^\s"']+/;
const DIFF_MARK = /^[ +-]/;
const HIDDEN_KEY_LINE = "[part of a key]";
const NO_DIFF_MARKS = "[A hook has changed the number of lines, so the + and - of the diff are left out.]";

type RunHooks = (text: string) => Promise<string>;

/** Puts output through other extensions' hooks on Pi's bash tool, so that what they mask there is masked everywhere. */
export class Masking {
  /** `hooks` gives undefined if they cannot be run. No output reaches the model then. */
  constructor(
    private readonly hooks: () => Pick<ToolResultHooks, "isEmpty" | "run"> | undefined,
    private readonly clock: Clock,
  ) {}

  /** One paragraph for each that is given. In place of output that a hook has failed on, it says why that is missing. */
  async paragraphs(paragraphs: Paragraph[], abort?: AbortSignal): Promise<Paragraph[]> {
    if (this.hooks()?.isEmpty) return paragraphs;
    const limit = new AbortController();
    setMaxListeners(0, limit.signal);
    const tooSlow = new Error(`an extension's hook did not answer within ${HOOK_LIMIT_MS / SECOND} s`);
    const cancel = this.clock.after(HOOK_LIMIT_MS, () => limit.abort(tooSlow));
    const masked = Promise.all(
      paragraphs.map((each) => (typeof each === "string" ? each : this.mask(each, limit.signal))),
    );
    const stopHooks = (): void =>
      limit.abort(new Error("the call was aborted before an extension's hook had answered"));
    try {
      await unlessAborted<unknown>(masked, abort, stopHooks, ABORT_GRACE_MS);
      return await masked;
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
      const runHooks: RunHooks = async (text) =>
        cleanText(await hooks.run({ command: output.command, text, isError: output.hasFailed }, signal));
      const text = await (output.isDiff ? maskDiff : maskText)(output.text, runHooks);
      const maxBytes = Buffer.byteLength(output.text) * GROWTH_FACTOR + GROWTH_BYTES;
      return { ...output, text: Buffer.byteLength(text) > maxBytes ? excerptOf(text, maxBytes) : text };
    } catch (error) {
      return `[The output is withheld, as it may hold secrets and ${messageOf(error)}.]`;
    }
  }
}

/** A hook gets the lines as the command has printed them, since its patterns may be anchored to their starts. */
async function maskDiff(diff: string, runHooks: RunHooks): Promise<string> {
  const lines = diff.split("\n");
  const marks = lines.map((line) => DIFF_MARK.exec(line)?.[0] ?? "");
  const masked = await maskText(lines.map((line) => line.replace(DIFF_MARK, "")).join("\n"), runHooks);
  const maskedLines = masked.split("\n");
  if (maskedLines.length !== lines.length) return `${NO_DIFF_MARKS}\n${masked}`;
  return maskedLines.map((line, index) => marks[index] + line).join("\n");
}

async function maskText(text: string, runHooks: RunHooks): Promise<string> {
  return runHooks(withoutCutWords(await withoutKeyParts(text, runHooks)));
}

/** Lines of a key that has lost an end are hidden if the hooks would hide them in a whole key. */
async function withoutKeyParts(text: string, runHooks: RunHooks): Promise<string> {
  const lines = text.split("\n");
  const stray = new Set(strayKeyLines(lines));
  if (stray.size === 0) return text;
  const keys = asWholeKeys([...stray], text);
  const countStray = (block: string): number => block.split("\n").filter((line) => stray.has(line)).length;
  if (countStray(await runHooks(keys)) >= countStray(keys)) return text;
  return lines.map((line) => (stray.has(line) ? HIDDEN_KEY_LINE : line)).join("\n");
}

/** A hook would not recognise what is left of a secret that a line has been cut in, so that word goes altogether. */
function withoutCutWords(text: string): string {
  const lines = text.split("\n").map((line) => {
    const whole = line.replace(WORD_AFTER_CUT, "…");
    return line.length < SHORTEST_CUT_LINE ? whole : whole.replace(WORD_BEFORE_CUT, "…");
  });
  return lines.join("\n");
}
