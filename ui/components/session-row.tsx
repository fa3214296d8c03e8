import { Box, Text } from "ink";
import type { ReactElement } from "react";
import { useTheme } from "../hooks/use-theme.ts";
import type { Heading } from "../model/heading.ts";
import { Paint, Summary } from "./paint.tsx";
import { SelectableRow } from "./selectable-row.tsx";

const IDLE = [{ text: "idle", tone: "muted" } as const];

/** Introduces one session among several. */
export function SessionRow({ heading, isSelected = false }: { heading: Heading; isSelected?: boolean }): ReactElement {
  const { project, session, path, summary } = heading;
  const { bold } = useTheme();
  return (
    <SelectableRow isSelected={isSelected} gap={1}>
      <Box flexGrow={1} flexBasis={0} minWidth={8}>
        <Text wrap="truncate-end">
          <Paint tone="accent">{bold(project)}</Paint>
          <Paint>{session && ` · ${session}`}</Paint>
          <Paint tone="muted">{`  ${path}`}</Paint>
        </Text>
      </Box>
      <Box>
        <Summary parts={summary.length > 0 ? summary : IDLE} />
      </Box>
    </SelectableRow>
  );
}
