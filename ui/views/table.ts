// The overview's columns: which fit, how wide they are, and what each says of a monitor and of a loop.

import { countdown, describeBytes, describeExit, describeOutcome, describeProgress } from "../../src/state/describe.ts";
import type { LoopView, MonitorView, Stopper } from "../../src/state/views.ts";
import { oneLine } from "../../src/text/text.ts";
import { roughDuration } from "../../src/time/duration.ts";
import type { Item } from "../model/overview.ts";
import { fit, widthOf } from "../text.ts";
import type { Theme } from "../theme.ts";
import { type Badge, compact, cpuShare, loopBadge, monitorBadge, nextFire, progressBar, sparkline } from "./format.ts";

interface Cell {
  theme: Theme;
  now: number;
  width: number;
}

interface Column {
  title: string;
  width: number;
  align?: "right";
  /** The narrowest table that has it. */
  from: number;
  monitor(monitor: MonitorView, cell: Cell): string;
  loop(loop: LoopView, cell: Cell): string;
}

export type Table = Column[];

const none = (): string => "";
const either = (text: (item: MonitorView | LoopView, cell: Cell) => string): Pick<Column, "monitor" | "loop"> => ({
  monitor: text,
  loop: text,
});
const badge = (part: keyof Omit<Badge, "tone">): Pick<Column, "monitor" | "loop"> =>
  either((item, { theme }) => {
    const state = "phase" in item ? monitorBadge(item) : loopBadge(item);
    return theme[state.tone](state[part]);
  });

const STOPPED_BY: Record<Stopper, string> = {
  agent: "by agent",
  user: "by user",
  "other-session": "by another session",
  timeout: "by timeout",
  expiry: "by expiry",
  unattended: "no Pi for 7 days",
  crash: "its engine died",
};

const COLUMNS: Column[] = [
  { title: "", width: 1, from: 0, ...badge("glyph") },
  { title: "STATE", width: 9, from: 44, ...badge("word") },
  { title: "ID", width: 0, align: "right", from: 0, ...either(({ id }, { theme }) => theme.muted(`#${id}`)) },
  { title: "NAME", width: 0, from: 0, ...either(nameOf) },
  { title: "TIME", width: 9, align: "right", from: 34, monitor: age, loop: (loop, { now }) => nextFire(loop, now) },
  { title: "DETAIL", width: 0, from: 58, monitor: portsAndDetail, loop: loopDetail },
  {
    title: "OUTPUT",
    width: 8,
    align: "right",
    from: 74,
    monitor: ({ activity }, { theme, width }) => theme.success(sparkline(activity, width)),
    loop: none,
  },
  {
    title: "CPU",
    width: 4,
    align: "right",
    from: 100,
    monitor: ({ usage }) => cpuShare(usage),
    loop: none,
  },
  {
    title: "MEM",
    width: 7,
    align: "right",
    from: 100,
    monitor: ({ usage }) => (usage ? describeBytes(usage.memoryBytes) : ""),
    loop: none,
  },
  { title: "WAKES", width: 6, align: "right", from: 84, ...either(({ cost }) => compact(cost.wakes)) },
  { title: "TOKENS", width: 7, align: "right", from: 92, ...either(({ cost }) => compact(cost.tokens)) },
];

/** The name and the detail share what the other columns leave. */
export function tableFor(items: Item[], width: number): Table {
  const shown = COLUMNS.filter(({ from }) => width >= from);
  const widest = (text: (item: MonitorView | LoopView) => string): number =>
    Math.max(...items.map(({ monitor, loop }) => widthOf(text(monitor ?? loop))));
  const fixed: Record<string, number> = { ID: widest(({ id }) => `#${id}`), OUTPUT: width >= 140 ? 16 : 8 };
  const used = shown.reduce((sum, column) => sum + (fixed[column.title] ?? column.width) + gapAfter(column, width), 0);
  const free = Math.max(width - 1 - used + gapAfter(shown.at(-1), width), 1);
  const hasDetail = shown.some(({ title }) => title === "DETAIL");
  fixed.NAME = hasDetail ? Math.min(Math.max(widest(nameOf), 12), Math.ceil(free * 0.45)) : free;
  fixed.DETAIL = free - fixed.NAME;
  return shown.map((column) => ({ ...column, width: fixed[column.title] ?? column.width }));
}

export function headingOf(table: Table, width: number, theme: Theme): string {
  return theme.muted(` ${joinCells(table, width, ({ title }) => title)}`);
}

export function rowOf({ monitor, loop }: Item, table: Table, isSelected: boolean, context: Cell): string {
  const cells = joinCells(table, context.width, (column) => {
    const cell = { ...context, width: column.width };
    return monitor ? column.monitor(monitor, cell) : column.loop(loop, cell);
  });
  return (isSelected ? "▸" : " ") + cells;
}

function joinCells(table: Table, width: number, text: (column: Column) => string): string {
  const gap = (column: Column): string => " ".repeat(column === table.at(-1) ? 0 : gapAfter(column, width));
  return table.map((column) => fit(text(column), column.width, column.align) + gap(column)).join("");
}

function gapAfter(column: Column | undefined, width: number): number {
  return column?.title === "TIME" || (width >= 130 && column?.title !== "" && column?.title !== "ID") ? 2 : 1;
}

function age({ phase, startedAt }: MonitorView, { now, theme }: Cell): string {
  if (phase.status !== "running") return theme.muted(roughDuration(phase.endedAt - startedAt));
  return phase.step === "backoff" ? `in ${countdown(phase.restartAt, now)}` : roughDuration(now - startedAt);
}

function nameOf(item: MonitorView | LoopView): string {
  return "keep" in item && item.keep ? `${item.name} (kept)` : item.name;
}

function portsAndDetail(monitor: MonitorView, cell: Cell): string {
  const ports = (monitor.ports ?? []).map((port) => `:${port}`).join(" ");
  if (!ports) return monitorDetail(monitor, cell);
  return `${cell.theme.accent(ports)} ${monitorDetail(monitor, { ...cell, width: cell.width - ports.length - 1 })}`;
}

function monitorDetail(
  { phase, progress, outcome, restarts, log, name, command }: MonitorView,
  { theme, width }: Cell,
): string {
  if (log.error && !progress) return theme.error("some output was not saved");
  if (phase.status === "running" && progress?.total) {
    const bar = progressBar(progress, Math.max(Math.min(width - 5, width >= 40 ? 16 : 10), 1), theme);
    return width - widthOf(bar) > 4 ? `${bar} ${oneLine(progress.message ?? "")}` : bar;
  }
  if (outcome) return theme.warning(describeOutcome(outcome));
  if (phase.status === "running" && progress) return describeProgress(progress);
  if (phase.status === "stopped") return theme.muted(STOPPED_BY[phase.by]);
  if (phase.status === "error" && phase.exit.code === undefined) return theme.error(describeExit(phase.exit));
  if (restarts > 0) return theme.warning(`restarted ${restarts}×`);
  return oneLine(command) === name ? "" : theme.muted(oneLine(command));
}

function loopDetail({ schedule, fireCount, maxFires, check, readOnly }: LoopView, { theme }: Cell): string {
  const notes = [maxFires && `${fireCount}/${maxFires}`, check && "check", readOnly && "read-only"];
  return theme.muted([schedule, ...notes.filter(Boolean)].join(" · "));
}
