import { oneLine } from "../../src/text/text.ts";
import { widthOf } from "../text.ts";
import { headingOf } from "./heading.ts";
import type { Group } from "./list.ts";
import type { TitleState } from "./state.ts";
import { summaryOf, sumOf } from "./summary.ts";

const NARROWEST_WITH_TABS = 56;
/** The corners, and the spaces around both captions. */
const EDGE_WIDTH = 9;

interface Situation {
  groups: Group[];
  showsAll: boolean;
  tab: "overview" | "wakes";
  filter: string;
  columns: number;
}

/** Names the project, and sums up its health in what room is left. */
export function titleOf({ groups, showsAll, tab, filter, columns }: Situation): TitleState {
  const [first] = groups;
  const heading = first && !showsAll ? headingOf(first, groups) : undefined;
  const wholeName = heading ? [heading.project, heading.session].filter(Boolean).join(" · ") : "All projects";
  const name = oneLine(wholeName, Math.max(Math.floor(columns / 3), 12));
  const pending = groups.reduce((sum, { feed }) => sum + (feed.snapshot?.wakes.pending.length ?? 0), 0);
  const both = [
    { label: filter ? `Overview /${oneLine(filter, 20)}` : "Overview", isOpen: tab === "overview" },
    { label: pending > 0 ? `Wakes ${pending}` : "Wakes", isOpen: tab === "wakes" },
  ];
  const tabs = columns >= NARROWEST_WITH_TABS ? both : [];
  const room = columns - EDGE_WIDTH - widthOf(name) - tabs.reduce((sum, { label }) => sum + widthOf(label) + 3, 0);
  const summary = summaryOf(sumOf(groups.map(({ counts }) => counts)));
  // The person is called even at the name's expense.
  const fewest = summary[0]?.tone === "alert" ? 1 : 0;
  while (summary.length > fewest && widthOf(summary.map(({ text }) => text).join(" · ")) > room) summary.pop();
  return { kind: "tabs", name, tabs, summary };
}
