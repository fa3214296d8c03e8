import { memo, type ReactElement } from "react";
import { type Columns, MARKS_WIDTH } from "../model/columns.ts";
import type { ListRow } from "../model/list.ts";
import { TextCell } from "./cell.tsx";
import { Row, Sides } from "./frame.tsx";
import { LoopRow } from "./loop-row.tsx";
import { MonitorRow } from "./monitor-row.tsx";
import { Paint } from "./paint.tsx";
import { SessionRow } from "./session-row.tsx";

const DIVIDER_CELLS = 8;

interface TableProps {
  /** Only those that show. */
  rows: ListRow[];
  height: number;
  columns: Columns;
  hasHeading: boolean;
  selectedKey: string | undefined;
}

export function Table({ rows, height, columns, hasHeading, selectedKey }: TableProps): ReactElement {
  return (
    <Sides height={height + (hasHeading ? 1 : 0)}>
      {hasHeading && <TableHeading columns={columns} />}
      {rows.map((row) => (
        <TableRow key={row.key} row={row} columns={columns} isSelected={row.key === selectedKey} />
      ))}
    </Sides>
  );
}

const TableHeading = memo(function TableHeading({ columns }: { columns: Columns }): ReactElement {
  return (
    <Row paddingLeft={MARKS_WIDTH} columnGap={columns.gap}>
      <TextCell width={columns.state} tone="muted" text="STATE" />
      <TextCell width={columns.id} alignsRight tone="muted" text="ID" />
      <TextCell width={columns.name} tone="muted" text="NAME" />
      <TextCell width={columns.ports} tone="muted" text="PORT" />
      <TextCell width={columns.detail} tone="muted" text="DETAIL" />
      <TextCell width={columns.time} alignsRight tone="muted" text="TIME" />
      <TextCell width={columns.output} alignsRight tone="muted" text="OUTPUT" />
      <TextCell width={columns.cpu} alignsRight tone="muted" text="CPU" />
      <TextCell width={columns.memory} alignsRight tone="muted" text="MEM" />
      <TextCell width={columns.wakes} alignsRight tone="muted" text="WAKES" />
      <TextCell width={columns.tokens} alignsRight tone="muted" text="TOKENS" />
    </Row>
  );
});

function TableRow({ row, columns, isSelected }: { row: ListRow; columns: Columns; isSelected: boolean }): ReactElement {
  switch (row.kind) {
    case "monitor":
      return <MonitorRow monitor={row.monitor} now={row.now} columns={columns} isSelected={isSelected} />;
    case "loop":
      return <LoopRow loop={row.loop} now={row.now} columns={columns} isSelected={isSelected} />;
    case "session":
      return <SessionRow heading={row.heading} isSelected={isSelected} />;
    case "divider":
      return (
        <Row paddingLeft={MARKS_WIDTH}>
          <Paint tone="muted">{`LOOPS ${"┄".repeat(DIVIDER_CELLS)}`}</Paint>
        </Row>
      );
  }
}
