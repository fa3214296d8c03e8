// What the overview lists, and in which order.
import { basename } from "node:path";
import type { SessionFeed } from "../../src/client/session-feed.ts";
import { hasErrors, hasFailed } from "../../src/state/health.ts";
import { isSameJob } from "../../src/state/job.ts";
import type { LoopView, MonitorView } from "../../src/state/views.ts";
import { type Heading, headingOf } from "./heading.ts";
import { type Counts, countsOf } from "./summary.ts";

interface InSession {
  key: string;
  feed: SessionFeed;
  /** The time of the snapshot that it comes from. */
  now: number;
}

export type ListRow = InSession &
  (
    | { kind: "monitor"; monitor: MonitorView }
    | { kind: "loop"; loop: LoopView }
    /** A session with no rows of its own is selected in their place. */
    | { kind: "session"; heading: Heading; isEmpty: boolean }
    | { kind: "divider" }
  );

/** One session's share of the list. */
export interface Group {
  feed: SessionFeed;
  monitors: MonitorView[];
  loops: LoopView[];
  counts: Counts;
}

export function keyOfMonitor(feed: SessionFeed, id: string): string {
  return `${feed.key} monitor ${id}`;
}

export function isSelectable(row: ListRow): boolean {
  return row.kind === "session" ? row.isEmpty : row.kind !== "divider";
}

export function needsPerson(row: ListRow): boolean {
  return Boolean((row.kind === "monitor" && row.monitor.needsYou) || (row.kind === "loop" && row.loop.needsYou));
}

/** The row of the newest run of the same job, if the monitor of `row` has been superseded since it was listed. */
export function replacementOf(row: ListRow, rows: ListRow[]): ListRow | undefined {
  if (row.kind !== "monitor") return undefined;
  const { feed, monitor } = row;
  if (!feed.snapshot?.monitors.some(({ id, isSuperseded }) => id === monitor.id && isSuperseded)) return undefined;
  return rows
    .filter((other) => other.kind === "monitor")
    .filter((other) => other.feed.target.project === feed.target.project && isSameJob(other.monitor, monitor))
    .sort((a, b) => Number(a.monitor.id) - Number(b.monitor.id))
    .at(-1);
}

/** The sessions that need the person come first, and those with nothing to show last. */
export function groupsOf(feeds: SessionFeed[]): Group[] {
  const groups = feeds.map((feed): Group => {
    const { monitors = [], loops = [], wakes, takenAt = 0 } = feed.snapshot ?? {};
    const own = monitors.filter((monitor) => !monitor.isSuperseded && isListedUnder(feed, monitor, feeds));
    return {
      feed,
      monitors: own.toSorted((a, b) => rankOfMonitor(a, takenAt) - rankOfMonitor(b, takenAt)),
      loops: loops.toSorted((a, b) => rankOfLoop(a) - rankOfLoop(b)),
      counts: countsOf(own, loops, wakes, takenAt),
    };
  });
  return groups.sort((a, b) => rankOfGroup(a) - rankOfGroup(b) || byFolder(a.feed, b.feed));
}

export function rowsOf(groups: Group[], hasHeadings: boolean, filter: string): ListRow[] {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  return groups.flatMap((group): ListRow[] => {
    const { feed } = group;
    const heading = headingOf(group, groups);
    const now = feed.snapshot?.takenAt ?? 0;
    const fits = (...texts: (string | undefined)[]): boolean => {
      if (words.length === 0) return true;
      const all = [...(hasHeadings ? [heading.project, heading.session] : []), ...texts].join(" ").toLowerCase();
      return words.every((word) => all.includes(word));
    };
    const monitors = group.monitors
      .filter(({ id, name, command, phase }) => fits(`monitor #${id}`, name, command, phase.status))
      .map((monitor): ListRow => ({ kind: "monitor", key: keyOfMonitor(feed, monitor.id), feed, now, monitor }));
    const loops = group.loops
      .filter(({ id, prompt, schedule, trigger, status }) => fits(`loop #${id}`, prompt, schedule, trigger, status))
      .map((loop): ListRow => ({ kind: "loop", key: `${feed.key} loop ${loop.id}`, feed, now, loop }));
    const isEmpty = monitors.length + loops.length === 0;
    const rows: ListRow[] = [];
    if (hasHeadings && (!isEmpty || fits())) rows.push({ kind: "session", key: feed.key, feed, now, heading, isEmpty });
    rows.push(...monitors);
    if (monitors.length > 0 && loops.length > 0) rows.push({ kind: "divider", key: `${feed.key} loops`, feed, now });
    return [...rows, ...loops];
  });
}

/** Every session of a project sees its kept monitors, but each is listed once: under the one that it wakes. */
function isListedUnder(feed: SessionFeed, { keep, owner }: MonitorView, feeds: SessionFeed[]): boolean {
  if (!keep) return true;
  const inProject = feeds.filter(({ target, snapshot }) => snapshot && target.project === feed.target.project);
  return feed === (inProject.find(({ target }) => owner && target.listing?.folder === owner.holder) ?? inProject[0]);
}

function rankOfMonitor(monitor: MonitorView, now: number): number {
  if (monitor.needsYou) return 0;
  if (monitor.isWaitingForInput) return 1;
  if (hasErrors(monitor, now)) return 2;
  if (monitor.phase.status === "running") return 3;
  return hasFailed(monitor) ? 4 : 5;
}

function rankOfLoop({ needsYou, status }: LoopView): number {
  if (needsYou) return 0;
  return status === "active" ? 1 : 2;
}

function rankOfGroup({ counts, monitors, loops }: Group): number {
  if (counts.needs > 0) return 0;
  if (counts.failed + counts.withErrors + counts.waiting > 0) return 1;
  return monitors.length + loops.length > 0 ? 2 : 3;
}

function byFolder({ target: a }: SessionFeed, { target: b }: SessionFeed): number {
  if (a.project !== b.project)
    return basename(a.project).localeCompare(basename(b.project)) || a.project.localeCompare(b.project);
  return (a.listing?.openedAt ?? 0) - (b.listing?.openedAt ?? 0);
}
