// What a monitor has to tell, as data.
import type { Cause } from "../output/cause.ts";
import type { Ending, MonitorView, Outcome } from "../state/views.ts";
import { Excerpt, type SavedExcerpt } from "../wakes/excerpt.ts";
import type { MonitorSpec } from "./spec.ts";

export type MonitorNews = MonitorWake | MonitorNote;

interface About {
  monitor: MonitorView;
  spec: MonitorSpec;
  /** With `since`, only those from that offset of its log on. */
  lastLines(count: number, since?: number): string[];
  /** Present if its last run has failed, and printed errors. */
  cause: Cause | undefined;
}

export interface MonitorWake extends About {
  kind: "monitor-wake";
  batch: Batch;
  now: number;
  /** When the agent was last shown this line of this command, if it ever was. */
  lastSeenAt(line: string): number | undefined;
  lastEditAt: number | undefined;
  /** How long its log was when the agent was last shown any of it. */
  shownUpTo: number;
}

export interface MonitorNote extends About {
  kind: "monitor-note";
  remarks: Remark[];
  /** The lines that came while no session was woken by them. */
  backlog: Excerpt;
  /** How many matches were withdrawn, as the command had cleared its screen. */
  cleared: number;
}

/** Something about a monitor's state that is worth a wake. */
export type Notice =
  | { kind: "silent" | "stderr-only" | "signals-expired" | "ready" | "question" }
  | { kind: "pattern-failed"; reason: string }
  | { kind: "ready-failed"; reason: string }
  /** It does not serve, has printed these errors, and has then fallen silent. */
  | { kind: "start-error"; cause: Cause; isLastRepeat?: boolean }
  /** `cause` has the errors since it last listened, when its log was `logEnd` long. */
  | { kind: "port-closed"; ports: number[]; cause?: Cause; logEnd: number };

/** Something that has happened to a monitor behind the agent's back, and is worth a note. */
export type Remark =
  | "started"
  | "restarted"
  | "restarted-by-script"
  | "kept"
  | "no-longer-kept"
  | "muted"
  | "unmuted"
  | "adopted"
  | "taken-along"
  | "ended"
  | "cleared"
  | "listens-again"
  | "handed-back";

export interface SavedBatch extends Pick<Batch, "signal" | "notices" | "ending" | "heard"> {
  lines: SavedExcerpt;
}

/** All that one wake would tell of a monitor. */
export class Batch {
  lines = new Excerpt();
  /** How many matches the lines are, and when the first and the last came. */
  heard: { matches: number; firstAt: number; lastAt: number } | undefined;
  signal: Outcome | undefined;
  notices: Notice[] = [];
  ending: Ending | undefined;

  static restore({ lines, signal, notices, ending, heard }: SavedBatch): Batch {
    return Object.assign(new Batch(), { lines: Excerpt.restore(lines), signal, notices, ending, heard });
  }

  get isEmpty(): boolean {
    return this.lines.lineCount === 0 && this.notices.length === 0 && !this.signal && !this.ending;
  }

  absorb(later: Batch): void {
    if (later.heard && later.lines.lineCount > 0) this.count(later.heard);
    this.lines.absorb(later.lines);
    this.signal = later.signal ?? this.signal;
    this.notices.push(...later.notices);
    this.ending = later.ending ?? this.ending;
  }

  /** Call it before the lines are added. */
  count(later: NonNullable<Batch["heard"]>): void {
    const earlier = this.lines.lineCount > 0 ? this.heard : undefined;
    this.heard = {
      ...later,
      matches: (earlier?.matches ?? 0) + later.matches,
      firstAt: earlier?.firstAt ?? later.firstAt,
    };
  }

  save(): SavedBatch {
    const { signal, notices, ending, heard } = this;
    return { lines: this.lines.save(), signal, notices, ending, heard };
  }
}

/** It was cut short by something that says nothing about its work, so its `onDone` does not apply. */
export function isCalledOff(ending: Ending): boolean {
  return ending.status === "stopped" && ending.by !== "timeout" && ending.by !== "expiry";
}

/** The prompts that go with these kinds of news. */
export function promptsFor(
  spec: MonitorSpec,
  { lines, signal, ending }: Pick<Batch, "lines" | "signal" | "ending">,
): string[] {
  const prompts = [
    lines.lineCount > 0 && spec.prompt,
    signal && spec.onSignal,
    ending && !isCalledOff(ending) && spec.onDone,
  ];
  return prompts.flatMap((prompt) => prompt || []);
}
