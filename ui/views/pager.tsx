import type { ReactElement } from "react";
import { describeBytes } from "../../src/state/describe.ts";
import type { MonitorView } from "../../src/state/views.ts";
import { oneLine } from "../../src/text/text.ts";
import type { Pager as Model } from "../model/pager.ts";
import { clipStart, widthOf, wrapWords } from "../text.ts";
import { Rows, useCanvas } from "./frame.tsx";

const FEWEST_PATH_CELLS = 8;

export function Pager({ pager, monitor }: { pager: Model; monitor: MonitorView }): ReactElement {
  const { theme, width } = useCanvas();
  const { rows, error, matches } = pager;
  const nothing = matches ? (matches.isLoading ? "Searching…" : "No line fits.") : "No output yet.";
  const lines = error
    ? wrapWords(oneLine(error, 1000), width).map(theme.error)
    : (pager.looks ?? rows.map(({ text }) => text));
  return (
    <>
      <Rows lines={lines.length > 0 ? lines : [theme.muted(nothing)]} count={pager.height} />
      <Footer pager={pager} path={monitor.log.path} />
    </>
  );
}

function Footer({ pager, path }: { pager: Model; path: string }): ReactElement {
  const { theme, width } = useCanvas();
  const { rows, extent, matches, isFollowing } = pager;
  const from = rows[0]?.offset ?? extent.start;
  const to = rows.at(-1)?.end ?? extent.end;
  const isBusy = pager.searching !== undefined || matches?.isLoading;
  const parts = [
    theme.bold(isFollowing ? theme.success("● LIVE") : theme.warning("‖ HISTORY")),
    isBusy && theme.warning("searching…"),
    matches && theme.accent(`&${oneLine(matches.query, 24)}`),
    theme.muted(`bytes ${from}–${to}${width >= 70 ? ` of ${describeBytes(extent.end)}` : ""}`),
  ];
  const start = parts.filter(Boolean).join("  ");
  const room = width - widthOf(start) - 2;
  const shownPath = room >= FEWEST_PATH_CELLS ? clipStart(oneLine(path, 1000), room) : "";
  return (
    <Rows lines={[shownPath ? start + " ".repeat(room + 2 - widthOf(shownPath)) + theme.muted(shownPath) : start]} />
  );
}
