import { Box, Text } from "ink";
import { Component, type ReactElement, type ReactNode } from "react";
import type { Link } from "../../src/client/follower.ts";
import { describeOutcome, describePhase, describeProgress, plural } from "../../src/state/describe.ts";
import type { Snapshot } from "../../src/state/views.ts";
import { messageOf } from "../../src/system/errors.ts";
import { oneLine } from "../../src/text/text.ts";
import type { Dashboard } from "../model/dashboard.ts";
import { innerHeight } from "../model/layout.ts";
import { clipStart, wrapWords } from "../text.ts";
import type { Theme } from "../theme.ts";
import { monitorBadge, timeOfDay } from "./format.ts";
import { CanvasContext, Edge, Rows, useCanvas } from "./frame.tsx";
import { helpLines, hintsFor } from "./help.ts";
import { Overview } from "./overview.tsx";
import { Pager } from "./pager.tsx";
import { wakesLines } from "./wakes.ts";

const HOW_TO_START = `No monitors or loops yet.

Ask the agent: "run the build in the background, and fix what fails"
In Pi: /loop 5m check the deploy
In a shell: pi-monitors run -- npm test`;

type Props = { dashboard: Dashboard };

/** The whole dashboard, the same in Pi and on its own. */
export function App({ dashboard, theme }: Props & { theme: Theme }): ReactElement {
  return (
    <CanvasContext value={{ size: dashboard.size, theme }}>
      <Box flexDirection="column" width={dashboard.size.columns}>
        <Boundary version={dashboard.version}>
          <Header dashboard={dashboard} />
          <Rows lines={dashboard.alerts.map((alert) => theme.warning(oneLine(alert, 400)))} />
          <Body dashboard={dashboard} />
          <Footer dashboard={dashboard} />
        </Boundary>
      </Box>
    </CanvasContext>
  );
}

function Header({ dashboard }: Props): ReactElement {
  const { theme, width } = useCanvas();
  const { screen, snapshot, monitor, overview } = dashboard;
  const brand = theme.bold(theme.accent("pi-monitors"));
  if (!snapshot || screen === "help") return <Edge at="top" left={snapshot ? `${brand} keys` : brand} />;
  if (screen === "pager" && monitor) {
    const { glyph, tone } = monitorBadge(monitor);
    const { id, name, progress, outcome } = monitor;
    const claim = outcome ? describeOutcome(outcome) : progress && describeProgress(progress);
    const state = [claim && oneLine(claim, 30), describePhase(monitor, snapshot.takenAt)].filter(Boolean).join(" · ");
    return (
      <Edge
        at="top"
        left={`${theme[tone](glyph)} ${theme.bold(`#${id} ${oneLine(name, Math.max(width >> 1, 16))}`)}`}
        right={theme.muted(state)}
      />
    );
  }
  const pending = snapshot.wakes.pending.length;
  const tabs = {
    overview: overview.filter ? `Overview /${oneLine(overview.filter, 20)}` : "Overview",
    wakes: pending > 0 ? `Wakes ${pending}` : "Wakes",
  };
  const both = Object.entries(tabs).map(([tab, label]) =>
    tab === screen ? theme.bold(`[${label}]`) : theme.muted(` ${label} `),
  );
  const left = width >= 36 ? [...(width >= 70 ? [brand] : []), ...both].join(" ") : theme.bold(tabs[dashboard.tab]);
  return <Edge at="top" left={left} right={summaryOf(snapshot, width, theme)} />;
}

function summaryOf({ monitors, loops, wakes }: Snapshot, width: number, theme: Theme): string {
  const count = (...statuses: string[]): number =>
    monitors.filter(({ phase }) => statuses.includes(phase.status)).length;
  if (wakes.hold && width < 100) return theme.warning("wakes held");
  const parts = [
    wakes.hold && theme.warning("wakes held"),
    count("running") > 0 && theme.success(`${count("running")} running`),
    count("error", "down") > 0 && theme.error(`${count("error", "down")} failed`),
    loops.length > 0 && theme.accent(plural(loops.length, "loop")),
  ];
  return parts.filter(Boolean).join(theme.muted(" · "));
}

function Body({ dashboard }: Props): ReactElement {
  const { theme, width } = useCanvas();
  const { screen, snapshot, overview, pager, monitor, link } = dashboard;
  if (link.state === "choosing") return <Sessions dashboard={dashboard} link={link} />;
  if (!snapshot) return <Page dashboard={dashboard} lines={wrapWords(statusOf(link), width)} />;
  if (screen === "help")
    return <Page dashboard={dashboard} lines={helpLines(pager ? "pager" : "overview", width, theme)} />;
  if (pager && monitor) return <Pager pager={pager} monitor={monitor} />;
  if (screen === "wakes")
    return <Page dashboard={dashboard} lines={wakesLines(snapshot.wakes, snapshot.takenAt, width, theme)} />;
  if (overview.items.length > 0) return <Overview overview={overview} now={snapshot.takenAt} />;
  return (
    <Page dashboard={dashboard} lines={wrapWords(overview.filter ? "Nothing fits the filter." : HOW_TO_START, width)} />
  );
}

function statusOf(link: Link): string {
  if (link.state === "failed") return `${oneLine(link.reason, 1000)}\nTrying again…`;
  return link.state === "waiting"
    ? "Waiting for a Pi session. Start Pi with the pi-monitors extension."
    : "Connecting…";
}

/** Lines that scroll as a whole. */
function Page({ dashboard, lines }: Props & { lines: string[] }): ReactElement {
  const { theme } = useCanvas();
  const height = innerHeight(dashboard.size) - dashboard.alerts.length;
  dashboard.scroll.limit = Math.max(lines.length - height, 0);
  const shown = lines.slice(Math.min(dashboard.scroll.at, dashboard.scroll.limit)).slice(0, height);
  if (dashboard.scroll.at < dashboard.scroll.limit && height > 3) shown[height - 1] = theme.muted("↓ more");
  return <Rows lines={shown} count={dashboard.place.hugs ? shown.length : height} />;
}

function Sessions({ dashboard, link }: Props & { link: Extract<Link, { state: "choosing" }> }): ReactElement {
  const { theme } = useCanvas();
  const height = innerHeight(dashboard.size);
  dashboard.scroll.limit = link.targets.length - 1;
  const { at } = dashboard.scroll;
  const first = Math.max(at - height + 2, 0);
  const lines = link.targets.map(({ project, listing }, index) => {
    const session = listing
      ? `${oneLine(listing.id)}  ${theme.muted(`since ${timeOfDay(listing.openedAt)}`)}`
      : "no Pi open";
    return `${index === at ? "▸" : " "} ${session}  ${oneLine(project)}`;
  });
  return (
    <Rows
      lines={["Several sessions fit. Choose one:", ...lines.slice(first)]}
      count={height}
      selected={at - first + 1}
    />
  );
}

function Footer({ dashboard }: Props): ReactElement {
  const { theme, size } = useCanvas();
  const { prompt, message } = dashboard;
  const room = size.columns - 6;
  if (prompt)
    return <Edge at="bottom" left={`${clipStart(prompt.label + prompt.text, room - 1)}${theme.accent("█")}`} />;
  if (message) return <Edge at="bottom" left={theme.bold(theme[message.tone](oneLine(message.text, 400)))} />;
  return <Edge at="bottom" left={hintsFor(dashboard, room, theme)} />;
}

type BoundaryState = { error?: string; version?: number };

/** A fault in drawing becomes a message, and each change tries again. The keys never depended on the drawing. */
class Boundary extends Component<{ version: number; children: ReactNode }, BoundaryState> {
  override state: BoundaryState = {};

  static getDerivedStateFromError(error: unknown): BoundaryState {
    return { error: messageOf(error) };
  }

  static getDerivedStateFromProps({ version }: { version: number }, state: BoundaryState): BoundaryState {
    return version === state.version || state.version === undefined
      ? { ...state, version }
      : { version, error: undefined };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error === undefined ? (
      this.props.children
    ) : (
      <Text>The dashboard could not be drawn: {oneLine(error)}. Press q to leave.</Text>
    );
  }
}
