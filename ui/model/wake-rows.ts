// The answer to "why has the agent not been told?", and what it has been told.
import { countdown, describeBytes, describeHold } from "../../src/state/describe.ts";
import type { PendingWake, Snapshot } from "../../src/state/views.ts";
import { oneLine } from "../../src/text/text.ts";
import { roughDuration } from "../../src/time/duration.ts";
import { compact, timeOfDay } from "../format.ts";
import { wrapWords } from "../text.ts";
import type { Toned } from "../theme.ts";
import { type Heading, headingOf } from "./heading.ts";
import type { Group } from "./list.ts";

const NARROWEST_WITH_COLUMNS = 70;

export type WakeRow =
  | ({ kind: "text" } & Toned)
  | { kind: "session"; heading: Heading }
  | { kind: "pending"; age: string; source: string; why: string }
  | { kind: "delivered"; time: string; title: string; cost: string };

/** Among several sessions, those with nothing to tell are left out. */
export function wakeRowsOf(groups: Group[], hasHeadings: boolean, width: number): WakeRow[] {
  const rows = groups.flatMap((group): WakeRow[] => {
    const { snapshot } = group.feed;
    if (!snapshot) return [];
    if (!hasHeadings) return rowsOfSession(snapshot, width);
    const { hold, pending, delivered } = snapshot.wakes;
    if (!hold && pending.length + delivered.length === 0) return [];
    return [{ kind: "session", heading: headingOf(group, groups) }, ...rowsOfSession(snapshot, width), text("")];
  });
  return rows.length > 0 ? rows : [text("No agent has been woken yet, and no wake is waiting.", "muted")];
}

function rowsOfSession({ wakes, takenAt }: Snapshot, width: number): WakeRow[] {
  const isWide = width >= NARROWEST_WITH_COLUMNS;
  const held = wakes.hold ? wrapWords(describeHold(wakes.hold, takenAt), width) : [];
  const pending = wakes.pending.flatMap((wake): WakeRow[] => {
    const why = reasonOf(wake, takenAt);
    if (!isWide) return [text(wake.source), text(`  ${why}`, "warning")];
    return [{ kind: "pending", age: roughDuration(takenAt - wake.since), source: wake.source, why }];
  });
  const delivered = wakes.delivered.flatMap(({ at, titles, bytes, tokens }) => {
    const cost = [describeBytes(bytes), tokens > 0 && `${compact(tokens)} tokens`].filter(Boolean).join(" · ");
    return titles.map(
      (title, index): WakeRow => ({
        kind: "delivered",
        time: index === 0 ? timeOfDay(at) : "",
        title: oneLine(title, 400),
        cost: index === 0 && isWide ? cost : "",
      }),
    );
  });
  return [
    ...held.map((line) => text(line, "warning")),
    text("Pending", "bold"),
    ...(pending.length > 0 ? pending : [text("Nothing is waiting.", "muted")]),
    text(""),
    text("Delivered", "bold"),
    ...(delivered.length > 0 ? delivered : [text("Nothing yet.", "muted")]),
  ];
}

function reasonOf({ waitsFor, until }: PendingWake, now: number): string {
  const wait = countdown(until ?? now, now);
  return {
    hold: "held, like all wakes",
    unmute: "muted; goes when you unmute it",
    agent: "goes when the agent is free",
    pacing: `paced, as it prints a lot; goes in ${wait}`,
    reserve: `reserve used up; goes in ${wait}, or after your next prompt`,
    receipt: "being delivered",
  }[waitsFor];
}

function text(line: string, tone: Toned["tone"] = "plain"): WakeRow {
  return { kind: "text", text: line, tone };
}
