import type { ReactElement } from "react";
import { describeOutcome, describePhase, describeProgress } from "../../src/state/describe.ts";
import type { MonitorView } from "../../src/state/views.ts";
import { oneLine } from "../../src/text/text.ts";
import { monitorBadge } from "../format.ts";
import { useColumns } from "../hooks/use-columns.ts";
import type { TitleState } from "../model/state.ts";
import { Edge } from "./frame.tsx";
import { Paint, Summary } from "./paint.tsx";

export function Title({ title }: { title: TitleState }): ReactElement {
  if (title.kind === "plain") return <Edge at="top" left={<Paint tone="bold">{title.text}</Paint>} />;
  if (title.kind === "monitor") return <MonitorTitle monitor={title.monitor} now={title.now} />;
  const { name, tabs, summary } = title;
  const left = (
    <>
      <Paint tone="bold">{name}</Paint>
      {tabs.map(({ label, isOpen }) => (
        <Paint key={label} tone={isOpen ? "accent" : "muted"}>
          {isOpen ? ` [${label}]` : `  ${label} `}
        </Paint>
      ))}
    </>
  );
  return <Edge at="top" left={left} right={summary.length > 0 && <Summary parts={summary} />} />;
}

function MonitorTitle({ monitor, now }: { monitor: MonitorView; now: number }): ReactElement {
  const { id, name, progress, outcome } = monitor;
  const { glyph, tone } = monitorBadge(monitor, now);
  const claim = outcome ? describeOutcome(outcome) : progress && describeProgress(progress);
  const state = [claim && oneLine(claim, 30), describePhase(monitor, now)].filter(Boolean).join(" · ");
  const hasRoom = state.length < useColumns() * 0.6;
  const left = (
    <>
      <Paint tone={tone}>{glyph}</Paint>
      <Paint tone="bold">{` #${id} ${name}`}</Paint>
    </>
  );
  return <Edge at="top" left={left} right={hasRoom && <Paint tone="muted">{state}</Paint>} />;
}
