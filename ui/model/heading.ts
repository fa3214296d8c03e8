import { homedir } from "node:os";
import type { SessionFeed } from "../../src/client/session-feed.ts";
import { projectName } from "../../src/state/describe.ts";
import { oneLine } from "../../src/text/text.ts";
import { timeOfDay } from "../format.ts";
import type { Toned } from "../theme.ts";
import { type Counts, summaryOf } from "./summary.ts";

/** How a session is introduced. */
export interface Heading {
  project: string;
  /** What tells it from the project's other sessions, if anything has to. */
  session: string;
  path: string;
  summary: Toned[];
}

export function headingOf(
  { feed, counts }: { feed: SessionFeed; counts: Counts },
  all: { feed: SessionFeed }[],
): Heading {
  const { project, shownAs } = feed.target;
  const hasSibling = all.some((other) => other.feed !== feed && other.feed.target.project === project);
  const home = homedir();
  return {
    project: projectName(project),
    session: sessionOf(feed, hasSibling),
    path: shownAs ?? oneLine(project.startsWith(`${home}/`) ? `~${project.slice(home.length)}` : project),
    summary: feed.failure ? [{ text: "cannot be read", tone: "error" }] : summaryOf(counts),
  };
}

function sessionOf({ target: { listing } }: SessionFeed, hasSibling: boolean): string {
  if (!listing) return "no Pi open";
  if (listing.name) return oneLine(listing.name, 60);
  return hasSibling ? `opened at ${timeOfDay(listing.openedAt)}` : "";
}
