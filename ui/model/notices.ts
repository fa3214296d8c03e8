// What the dashboard says in its own words, above the list or in place of it.
import type { Follower } from "../../src/client/follower.ts";
import type { SessionFeed } from "../../src/client/session-feed.ts";
import { projectName } from "../../src/state/describe.ts";
import { oneLine } from "../../src/text/text.ts";
import { timeOfDay } from "../format.ts";
import type { Group } from "./list.ts";

const HOW_TO_START = `No monitors or loops yet. There are three ways to start one:

  Press n, and type a command.
  Ask the agent: "run the build in the background, and fix what fails"
  Type in Pi: /loop 5m check the deploy`;

/** What stands in for a list with no rows. */
export function noticeOf(sessions: Pick<Follower, "feeds" | "isConnecting" | "failure">, filter: string): string {
  const { feeds, isConnecting } = sessions;
  const [first] = feeds;
  // Once there has been something to show, a failure is an alert above it.
  const failure = first ? !first.snapshot && first.failure : sessions.failure;
  if (filter && feeds.length > 0) return "Nothing matches the filter. Press Esc to clear it.";
  if (failure) return `${oneLine(failure, 1000)}\nTrying again…`;
  if (isConnecting || feeds.some(({ snapshot }) => !snapshot)) return "Connecting…";
  return feeds.length > 0 ? HOW_TO_START : "Waiting for a Pi session. Start Pi with pi-monitors installed.";
}

/** Problems that have no row of their own. */
export function alertsOf(groups: Group[], namesProjects: boolean): string[] {
  return groups.flatMap(({ feed }) => {
    const { snapshot, target } = feed;
    const needs = snapshot?.wakes.needs?.map(({ item, reason }) => `▲ ${item} ${reason}.`) ?? [];
    const problems = [staleAlertOf(feed), snapshot?.loopsProblem, ...needs].filter((text) => text !== undefined);
    return problems.map((text) => (namesProjects ? `${projectName(target.project)}: ${text}` : text));
  });
}

/** Says since when and why a session's snapshot is out of date, if it is. */
export function staleAlertOf({ snapshot, failure }: SessionFeed): string | undefined {
  return snapshot && failure ? `Not updated since ${timeOfDay(snapshot.takenAt)}. ${failure}` : undefined;
}
