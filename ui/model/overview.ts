import { LogReader } from "../../src/output/log-reader.ts";
import type { LoopView, MonitorView, Snapshot } from "../../src/state/views.ts";
import { messageOf } from "../../src/system/errors.ts";
import { slice } from "../text.ts";
import { asItLooks } from "./as-it-looks.ts";
import { type OverviewLayout, overviewLayout } from "./layout.ts";
import { allSegments, LogRows } from "./log-rows.ts";

export type Item =
  { key: string; monitor: MonitorView; loop?: undefined } | { key: string; loop: LoopView; monitor?: undefined };

/** The list of monitors and loops: what is in it, what is selected, and which part of it shows. */
export class Overview {
  items: Item[] = [];
  filter = "";
  showsDetails = false;
  index = 0;
  firstShown = 0;
  layout: OverviewLayout = { hasHeading: false, listRows: 1, panelRows: 0 };
  /** The end of the selected monitor's output. */
  preview: string[] = [];

  get selected(): Item | undefined {
    return this.items[this.index];
  }

  /** The selection stays on its item while that is listed, and else in its place. */
  update({ monitors, loops }: Snapshot): void {
    const key = this.selected?.key;
    const words = this.filter.toLowerCase().split(/\s+/).filter(Boolean);
    const all: Item[] = [
      ...monitors.map((monitor) => ({ key: `monitor ${monitor.id}`, monitor })),
      ...loops.map((loop) => ({ key: `loop ${loop.id}`, loop })),
    ];
    this.items = words.length === 0 ? all : all.filter((item) => words.every((word) => wordsOf(item).includes(word)));
    const kept = this.items.findIndex((item) => item.key === key);
    this.select(kept < 0 ? this.index : kept);
  }

  select(index: number): void {
    this.index = Math.max(Math.min(index, this.items.length - 1), 0);
  }

  layOut(width: number, height: number, hugs: boolean): void {
    const { monitor, loop } = this.selected ?? {};
    this.layout = overviewLayout(height, this.items.length, hugs, this.showsDetails && loop !== undefined);
    const { listRows, panelRows } = this.layout;
    const nearest = Math.min(Math.max(this.firstShown, this.index - listRows + 1), this.index);
    this.firstShown = Math.max(Math.min(nearest, this.items.length - listRows), 0);
    this.preview = monitor && panelRows > 0 ? previewOf(monitor, width, panelRows) : [];
  }
}

function wordsOf({ key, monitor, loop }: Item): string {
  const words = monitor
    ? [monitor.name, monitor.command, monitor.phase.status]
    : [loop.prompt, loop.schedule, loop.trigger, loop.status];
  return [key.replace(" ", " #"), ...words].join(" ").toLowerCase();
}

function previewOf({ log, screen }: MonitorView, width: number, rows: number): string[] {
  try {
    const looks = asItLooks(log, screen, rows);
    if (looks) return looks.map((line) => slice(line, 0, width));
    const look = { width, fromColumn: 0, colors: false };
    return LogReader.with(log, (reader) => new LogRows(reader, allSegments(reader), look).last(rows)).map(
      ({ text }) => text,
    );
  } catch (error) {
    return [messageOf(error)];
  }
}
