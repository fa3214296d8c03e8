import type { ReactElement } from "react";
import {
  countdown,
  describeBytes,
  describePhase,
  describePorts,
  describeTime,
  logCaveats,
  plural,
} from "../../src/state/describe.ts";
import type { LoopView, MonitorView } from "../../src/state/views.ts";
import { cleanText, oneLine } from "../../src/text/text.ts";
import type { Overview as Model } from "../model/overview.ts";
import { wrapWords } from "../text.ts";
import type { Theme } from "../theme.ts";
import { compact, cpuShare } from "./format.ts";
import { Edge, Rows, useCanvas } from "./frame.tsx";
import { headingOf, rowOf, tableFor } from "./table.ts";

const LABEL_WIDTH = 9;

export function Overview({ overview, now }: { overview: Model; now: number }): ReactElement {
  const { theme, width } = useCanvas();
  const { items, index, firstShown, layout, selected } = overview;
  const table = tableFor(items, width);
  const lines = items
    .slice(firstShown, firstShown + layout.listRows)
    .map((item) => rowOf(item, table, item === selected, { theme, now, width }));
  const position = items.length > layout.listRows ? theme.muted(`${index + 1} of ${items.length}`) : "";
  const rows = layout.panelRows;
  return (
    <>
      {layout.hasHeading && <Rows lines={[headingOf(table, width, theme)]} />}
      <Rows lines={lines} count={layout.listRows} selected={index - firstShown} />
      {rows > 0 && selected?.monitor && (
        <Preview monitor={selected.monitor} lines={overview.preview} rows={rows} now={now} position={position} />
      )}
      {rows > 0 && selected?.loop && (
        <LoopPanel loop={selected.loop} inFull={overview.showsDetails} rows={rows} now={now} position={position} />
      )}
    </>
  );
}

interface PanelProps {
  rows: number;
  now: number;
  position: string;
}

function Preview({
  monitor,
  lines,
  rows,
  now,
  position,
}: PanelProps & { monitor: MonitorView; lines: string[] }): ReactElement {
  const { theme, width } = useCanvas();
  const { id, name, usage, cost, log, wakesOn, phase } = monitor;
  // A narrow table has no columns for these.
  const figures =
    width >= 100 ? [] : [usage && `${cpuShare(usage)} ${describeBytes(usage.memoryBytes)}`.trim(), costOf(cost)];
  const facts = [describePhase(monitor, now), describePorts(monitor.ports), ...figures].filter(Boolean).join(" · ");
  const caveats = logCaveats(log).map(theme.warning);
  const silence =
    phase.status === "running" ? `No output yet. The agent is woken when ${wakesOn.join(", or when ")}.` : "No output.";
  const output = lines.length > 0 ? lines : wrapWords(silence, width).map(theme.muted);
  return (
    <>
      <Edge
        at="middle"
        left={`${theme.bold(`#${id} ${oneLine(name, Math.max(width / 3, 12))}`)} ${theme.muted(facts)}`}
        right={position}
      />
      <Rows lines={[...caveats, ...output.slice(Math.max(output.length + caveats.length - rows, 0))]} count={rows} />
    </>
  );
}

function LoopPanel({
  loop,
  inFull,
  rows,
  now,
  position,
}: PanelProps & { loop: LoopView; inFull: boolean }): ReactElement {
  const { theme, width } = useCanvas();
  const { id, prompt, schedule, trigger, nextFireAt, expiresAt, fireCount, maxFires, check, state, pauseReason } = loop;
  const moment = (at: number | undefined): string | undefined =>
    at === undefined ? at : `${describeTime(at)}, in ${countdown(at, now)}`;
  const brief = {
    [loop.isGoal ? "Goal" : "Prompt"]: prompt,
    Paused: pauseReason,
    Fires: schedule,
    Next: moment(nextFireAt),
    State: state,
  };
  const details = {
    Trigger: trigger,
    Check: check,
    Fired: `${fireCount}${maxFires ? ` of ${maxFires}` : ""}${loop.readOnly ? ", read-only" : ""}`,
    Cost: costOf(loop.cost),
    Created: describeTime(loop.createdAt),
    Expires: moment(expiresAt),
  };
  return (
    <>
      <Edge
        at="middle"
        left={`${theme.bold(`Loop #${id}`)}${inFull ? theme.muted(" details") : ""}`}
        right={position}
      />
      <Rows lines={fieldLines(inFull ? { ...brief, ...details } : brief, width, rows, theme)} count={rows} />
    </>
  );
}

/** Labelled values. Long ones share the rows that are left once each has one. */
function fieldLines(fields: Record<string, string | undefined>, width: number, rows: number, theme: Theme): string[] {
  const present = Object.entries(fields).filter(([, value]) => value);
  const labelWidth = width >= 30 ? LABEL_WIDTH : 0;
  let spare = rows - present.length;
  return present.flatMap(([label, value = ""]) => {
    const lines = wrapWords(cleanText(value), width - labelWidth);
    const shown = lines.slice(0, 1 + Math.max(spare, 0));
    spare -= shown.length - 1;
    const more = (index: number): string => (index === shown.length - 1 && shown.length < lines.length ? " …" : "");
    return shown.map(
      (line, index) =>
        theme.muted((index === 0 ? label : "").padEnd(labelWidth).slice(0, labelWidth)) + line + more(index),
    );
  });
}

function costOf({ wakes, tokens }: MonitorView["cost"]): string {
  return wakes > 0 ? `${plural(wakes, "wake")}, ${compact(tokens) || 0} tokens` : "";
}
