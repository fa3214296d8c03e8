import { Box } from "ink";
import type { ReactElement } from "react";
import type { PageState } from "../model/page.ts";
import type { WakeRow } from "../model/wake-rows.ts";
import { TextCell } from "./cell.tsx";
import { Paint } from "./paint.tsx";
import { ScrollingRows } from "./rows.tsx";
import { SessionRow } from "./session-row.tsx";

const TIME_WIDTH = 8;
const COST_WIDTH = 22;

export function WakesPage({ page }: { page: PageState<WakeRow> }): ReactElement {
  return <ScrollingRows page={page}>{(row) => <WakeLine row={row} />}</ScrollingRows>;
}

function WakeLine({ row }: { row: WakeRow }): ReactElement {
  switch (row.kind) {
    case "text":
      return <Paint tone={row.tone}>{row.text}</Paint>;
    case "session":
      return (
        <Box flexDirection="column" width="100%">
          <SessionRow heading={row.heading} />
        </Box>
      );
    case "pending":
      return (
        <>
          <TextCell width={TIME_WIDTH} alignsRight tone="muted" text={row.age} />
          <Box width="36%" maxWidth={44} flexShrink={0} marginX={2}>
            <Paint>{row.source}</Paint>
          </Box>
          <Paint tone="warning">{row.why}</Paint>
        </>
      );
    case "delivered":
      return (
        <>
          <TextCell width={TIME_WIDTH} tone="muted" text={row.time} />
          <Box flexGrow={1} flexBasis={0} marginLeft={2}>
            <Paint>{row.title}</Paint>
          </Box>
          <TextCell width={row.cost ? COST_WIDTH : 0} alignsRight tone="muted" text={row.cost} />
        </>
      );
  }
}
