import { Box } from "ink";
import type { ReactElement } from "react";
import { useColumns } from "../hooks/use-columns.ts";
import type { HelpRow } from "../model/key-guide.ts";
import type { PageState } from "../model/page.ts";
import { TextCell } from "./cell.tsx";
import { Paint } from "./paint.tsx";
import { ScrollingRows } from "./rows.tsx";

const KEYS_WIDTH = 14;

export function HelpPage({ page }: { page: PageState<HelpRow> }): ReactElement {
  return <ScrollingRows page={page}>{(row) => <HelpLine row={row} />}</ScrollingRows>;
}

function HelpLine({ row }: { row: HelpRow }): ReactElement {
  const keysWidth = Math.min(KEYS_WIDTH, Math.floor(useColumns() / 3));
  if (row.kind === "text") return <Paint tone="muted">{row.text}</Paint>;
  return (
    <>
      {row.guides.map(({ keys, does }) => (
        <Box key={does} width={`${100 / row.columns}%`} maxWidth={72}>
          <TextCell width={keysWidth} tone="accent" text={keys} />
          <Paint>{does}</Paint>
        </Box>
      ))}
    </>
  );
}
