import { type CheckResult, isSameOutput } from "./check.ts";
import { findEdits, renderEdits } from "./line-diff.ts";
import type { Change } from "./saved-loop.ts";
import type { Transcript } from "./transcript.ts";

/** An output of up to this many lines is given whole. */
const SHORT_LINES = 20;
/** With a smaller share of its lines unchanged, an output is easier to read than its diff. */
const LEAST_UNCHANGED_SHARE = 0.2;

/** The outputs of one loop's check that may yet be compared, by their hashes. They are held in memory only. */
export class CheckHistory {
  private readonly outputs = new Map<string | undefined, Transcript[]>();

  add({ hash, streams }: CheckResult): void {
    this.outputs.set(hash, streams);
  }

  keepOnly(hashes: (string | undefined)[]): void {
    for (const hash of this.outputs.keys()) if (!hashes.includes(hash)) this.outputs.delete(hash);
  }

  /** How a result differs from the one that the agent has, unless its output is all that there is to say. */
  change(toldHash: string | undefined, hash: string | undefined): Change | undefined {
    const streams = this.outputs.get(hash);
    if (!streams || toldHash === undefined || hash === undefined || hash === toldHash) return undefined;
    const after = linesOf(streams);
    if (after.length <= SHORT_LINES) return undefined;
    if (isSameOutput(toldHash, hash)) return { kind: "exit-only" };
    const toldStreams = this.outputs.get(toldHash);
    if (!toldStreams) return { kind: "no-earlier" };
    const areWhole = [...toldStreams, ...streams].every(({ isWhole }) => isWhole);
    return compare(linesOf(toldStreams), after, areWhole);
  }
}

/** The lines up to the first that was not kept. */
function linesOf(streams: Transcript[]): string[] {
  let lines: string[] = [];
  for (const stream of streams) {
    lines = lines.concat(stream.lines());
    if (!stream.isWhole) break;
  }
  return lines;
}

function compare(before: string[], after: string[], areWhole: boolean): Change | undefined {
  const edits = findEdits(before, after);
  if (!edits) return { kind: "too-much" };
  const unchanged = after.length - edits.reduce((sum, edit) => sum + edit.added.length, 0);
  if (unchanged < LEAST_UNCHANGED_SHARE * Math.max(before.length, after.length)) return { kind: "too-much" };
  let comparedLines = areWhole ? undefined : after.length;
  const last = edits.at(-1);
  // Where an output was cut off, a difference at the end may be due to the cut alone.
  if (!areWhole && last && last.newAt + last.added.length === after.length) {
    comparedLines = last.newAt;
    edits.pop();
  }
  if (edits.length === 0) return comparedLines === undefined ? undefined : { kind: "further-on", comparedLines };
  return {
    kind: "diff",
    diff: renderEdits(edits, after.slice(0, comparedLines)),
    added: edits.reduce((sum, edit) => sum + edit.added.length, 0),
    removed: edits.reduce((sum, edit) => sum + edit.removed.length, 0),
    comparedLines,
  };
}
