// What is shown under the list, of the row that is selected.
import { LogReader } from "../../src/output/log-reader.ts";
import {
  describeBytes,
  describeLackOfPty,
  describePhase,
  describePorts,
  logCaveats,
  projectName,
} from "../../src/state/describe.ts";
import type { MonitorView } from "../../src/state/views.ts";
import { messageOf } from "../../src/system/errors.ts";
import { oneLine } from "../../src/text/text.ts";
import { cpuShare, describeCost } from "../format.ts";
import { slice, wrapWords } from "../text.ts";
import type { Toned } from "../theme.ts";
import { asItLooks } from "./as-it-looks.ts";
import type { ListRow } from "./list.ts";
import { allSegments, LogRows } from "./log-rows.ts";
import { type Field, fieldsOf } from "./loop-fields.ts";

/** From this width on, the table has columns for what the caption would otherwise say. */
const WIDTH_WITH_ALL_COLUMNS = 140;

interface Place {
  width: number;
  height: number;
  position: string;
  namesProject: boolean;
}

export type Panel = { title: string; facts: string; position: string; height: number } & (
  | { kind: "preview"; remarks: Toned[]; lines: string[] }
  | { kind: "fields"; fields: Field[] }
);

export function panelOf(row: ListRow, { width, height, position, namesProject }: Place, showsDetails: boolean): Panel {
  const project = projectName(row.feed.target.project);
  const prefix = namesProject ? `${project} ` : "";
  const common = { position, height, facts: "" };
  if (row.kind === "loop") {
    const fields = fieldsOf(row.loop, row.now, showsDetails, width, height);
    return { ...common, kind: "fields", title: `${prefix}loop #${row.loop.id}`, fields };
  }
  if (row.kind !== "monitor") {
    const text = oneLine(row.feed.failure ?? "Nothing runs in this session. Press n to start a command.", 1000);
    const remarks = toned(text, row.feed.failure ? "error" : "muted", width).slice(0, height);
    return { ...common, kind: "preview", title: project, remarks, lines: [] };
  }
  const { monitor, now } = row;
  const lines = lastRowsOf(monitor, width, height);
  const remarks = remarksOn(monitor, lines, width).slice(0, lines.length > 0 ? height >> 1 : height);
  return {
    ...common,
    kind: "preview",
    title: `${prefix}#${monitor.id} ${oneLine(monitor.name, Math.max(Math.floor(width / 3), 12))}`,
    facts: factsOf(monitor, now, width),
    remarks,
    lines: lines.slice(Math.max(lines.length + remarks.length - height, 0)),
  };
}

function factsOf(monitor: MonitorView, now: number, width: number): string {
  const { usage, cost } = monitor;
  const facts = [describePhase(monitor, now), describePorts(monitor.ports)];
  if (width < WIDTH_WITH_ALL_COLUMNS) {
    facts.push(
      usage
        ? [cpuShare(usage) && `CPU ${cpuShare(usage)}`, describeBytes(usage.memoryBytes)].filter(Boolean).join(", ")
        : "",
      describeCost(cost),
    );
  }
  return facts.filter(Boolean).join(" · ");
}

/** What has to be said above the output. */
function remarksOn(monitor: MonitorView, lines: string[], width: number): Toned[] {
  const { needsYou, isMuted, headline, log, phase, wakesOn } = monitor;
  const isErrorOutOfSight =
    headline?.isError && !lines.slice(2).some((line) => line.includes(headline.text.slice(0, 30)));
  const promise = monitor.owner ? ` The agent is woken when ${wakesOn.join(", or when ")}.` : "";
  const silence = phase.status === "running" ? `No output yet.${promise}` : "No output.";
  return [
    ...(needsYou ? toned(`It ${oneLine(needsYou, 1000)}. Press Enter to mark it as seen.`, "warning", width) : []),
    ...(isErrorOutOfSight && lines.length > 2 ? toned(headline.text, "error", width) : []),
    ...(isMuted ? toned("It is muted, so it wakes no one. Press m to unmute it.", "muted", width) : []),
    ...logCaveats(log).flatMap((caveat) => toned(caveat, "warning", width)),
    ...toned(describeLackOfPty(monitor) ?? "", "muted", width),
    ...(lines.length === 0 ? toned(silence, "muted", width) : []),
  ];
}

function toned(text: string, tone: Toned["tone"], width: number): Toned[] {
  return text === "" ? [] : wrapWords(text, width).map((line) => ({ text: line, tone }));
}

function lastRowsOf({ log, screen }: MonitorView, width: number, count: number): string[] {
  try {
    const looks = asItLooks(log, screen, count);
    if (looks) return looks.map((line) => slice(line, 0, width));
    const look = { width, fromColumn: 0, colors: false };
    const rows = LogReader.with(log, (reader) => new LogRows(reader, allSegments(reader), look).last(count));
    return rows.map(({ text }) => text);
  } catch (error) {
    return [slice(oneLine(messageOf(error), 1000), 0, width)];
  }
}
