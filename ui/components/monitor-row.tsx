import { memo, type ReactElement } from "react";
import { countdown, describeBytes } from "../../src/state/describe.ts";
import type { MonitorView } from "../../src/state/views.ts";
import { roughDuration, runTime } from "../../src/time/duration.ts";
import { compact, cpuShare, describePortsBriefly, monitorBadge, nameOf } from "../format.ts";
import type { Columns } from "../model/columns.ts";
import { Cell, TextCell } from "./cell.tsx";
import { MonitorDetail } from "./monitor-detail.tsx";
import { SelectableRow } from "./selectable-row.tsx";
import { Sparkline } from "./sparkline.tsx";

interface MonitorRowProps {
  monitor: MonitorView;
  now: number;
  columns: Columns;
  isSelected: boolean;
}

export const MonitorRow = memo(function MonitorRow({
  monitor,
  now,
  columns,
  isSelected,
}: MonitorRowProps): ReactElement {
  const { usage, cost } = monitor;
  const badge = monitorBadge(monitor, now);
  const tone = badge.tone === "muted" ? "muted" : "plain";
  return (
    <SelectableRow isSelected={isSelected} badge={badge} gap={columns.gap}>
      <TextCell width={columns.state} tone={badge.tone} text={badge.word} />
      <TextCell width={columns.id} alignsRight tone="muted" text={`#${monitor.id}`} />
      <TextCell width={columns.name} tone={tone} text={nameOf(monitor)} />
      <TextCell width={columns.ports} tone="accent" text={describePortsBriefly(monitor.ports)} />
      <Cell width={columns.detail}>
        <MonitorDetail monitor={monitor} now={now} width={columns.detail} />
      </Cell>
      <TextCell width={columns.time} alignsRight tone={tone} text={timeOf(monitor, now)} />
      <Cell width={columns.output} alignsRight>
        <Sparkline values={monitor.activity} cells={columns.output} />
      </Cell>
      <TextCell width={columns.cpu} alignsRight text={cpuShare(usage)} />
      <TextCell width={columns.memory} alignsRight text={usage ? describeBytes(usage.memoryBytes) : ""} />
      <TextCell width={columns.wakes} alignsRight text={compact(cost.wakes)} />
      <TextCell width={columns.tokens} alignsRight text={compact(cost.tokens)} />
    </SelectableRow>
  );
});

function timeOf({ phase, startedAt }: MonitorView, now: number): string {
  if (phase.status !== "running") return runTime(phase.endedAt - startedAt);
  return phase.step === "backoff" ? `in ${countdown(phase.restartAt, now)}` : roughDuration(now - startedAt);
}
