import { Box } from "ink";
import type { ReactElement } from "react";
import { describeBytes } from "../../src/state/describe.ts";
import { useColumns } from "../hooks/use-columns.ts";
import type { PagerState } from "../model/pager.ts";
import { Row, Sides } from "./frame.tsx";
import { LogLines } from "./log-lines.tsx";
import { Paint } from "./paint.tsx";

const NARROWEST_WITH_PATH = 60;

export function Pager({ pager }: { pager: PagerState }): ReactElement {
  const { lines, notice, height } = pager;
  return (
    <Sides>
      <Box flexDirection="column" height={height} overflowY={notice ? "hidden" : undefined}>
        {notice ? (
          <Paint tone={notice.tone} wrap="wrap">
            {notice.text}
          </Paint>
        ) : (
          <LogLines lines={lines} />
        )}
      </Box>
      <PagerStatus pager={pager} />
    </Sides>
  );
}

function PagerStatus({ pager }: { pager: PagerState }): ReactElement {
  const { isFollowing, isRunning, isSearching, filter, bytes, path } = pager;
  const isWide = useColumns() >= NARROWEST_WITH_PATH;
  const liveTone = isRunning ? "success" : "muted";
  return (
    <Row columnGap={2}>
      <Box flexShrink={0}>
        <Paint tone={isFollowing ? liveTone : "warning"}>{isFollowing ? "● LIVE" : "‖ HISTORY"}</Paint>
      </Box>
      {isSearching && <Paint tone="warning">searching…</Paint>}
      {filter && <Paint tone="accent">{`&${filter}`}</Paint>}
      <Paint tone="muted">{`bytes ${bytes.from}–${bytes.to}${isWide ? ` of ${describeBytes(bytes.total)}` : ""}`}</Paint>
      {isWide && (
        <Box flexGrow={1} flexBasis={0} minWidth={2} justifyContent="flex-end">
          <Paint tone="muted" wrap="truncate-start">
            {path}
          </Paint>
        </Box>
      )}
    </Row>
  );
}
