import { memo, type ReactElement } from "react";
import type { LoopView } from "../../src/state/views.ts";
import { oneLine } from "../../src/text/text.ts";
import { compact, loopBadge, nextFire } from "../format.ts";
import type { Columns } from "../model/columns.ts";
import type { Toned } from "../theme.ts";
import { Cell, TextCell } from "./cell.tsx";
import { SelectableRow } from "./selectable-row.tsx";

interface LoopRowProps {
  loop: LoopView;
  now: number;
  columns: Columns;
  isSelected: boolean;
}

export const LoopRow = memo(function LoopRow({ loop, now, columns, isSelected }: LoopRowProps): ReactElement {
  const badge = loopBadge(loop);
  // A loop has no ports, and its prompt can use their room.
  const nameWidth = columns.name + (columns.ports > 0 ? columns.ports + columns.gap : 0);
  return (
    <SelectableRow isSelected={isSelected} badge={badge} gap={columns.gap}>
      <TextCell width={columns.state} tone={badge.tone} text={badge.word} />
      <TextCell width={columns.id} alignsRight tone="muted" text={`#${loop.id}`} />
      <TextCell width={nameWidth} text={loop.name} />
      <TextCell width={columns.detail} {...detailOf(loop)} />
      <TextCell width={columns.time} alignsRight text={nextFire(loop, now)} />
      <Cell width={columns.output} />
      <Cell width={columns.cpu} />
      <Cell width={columns.memory} />
      <TextCell width={columns.wakes} alignsRight text={compact(loop.cost.wakes)} />
      <TextCell width={columns.tokens} alignsRight text={compact(loop.cost.tokens)} />
    </SelectableRow>
  );
});

function detailOf({ needsYou, isGoal, state, schedule, fireCount, maxFires, check, readOnly }: LoopView): Toned {
  if (needsYou) return { text: oneLine(needsYou.replace(/^is (?:paused: )?/, "")), tone: "bold" };
  const facts = [
    isGoal ? oneLine(state ?? "") || "a goal" : schedule,
    maxFires && `${fireCount}/${maxFires}`,
    check && "check",
    readOnly && "read-only",
  ];
  return { text: facts.filter(Boolean).join(" · "), tone: "muted" };
}
