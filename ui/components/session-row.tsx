import { Box, Text } from "ink";
import type { ReactElement } from "react";
import { useTheme } from "../hooks/use-theme.ts";
import type { Heading } from "../model/heading.ts";
import { Paint, Summary } from "./paint.tsx";
import { SelectableRow } from "./selectable-row.tsx";

const IDLE = [{ text: "idle", tone: "muted" } as const];
/** Its rows show the rest. */
const MOST_FACTS = 2;

/** Introduces one session among several. The path gives way first. */
export function SessionRow({ heading, isSelected = false }: { heading: Heading; isSelected?: boolean }): ReactElement {
  const { project, session, path, summary } = heading;
  const { bold } = useTheme();
  return (
    <SelectableRow isSelected={isSelected} gap={2}>
      <Text wrap="truncate-end">
        <Paint tone="accent">{bold(project)}</Paint>
        <Paint>{session && ` · ${session}`}</Paint>
      </Text>
      <Box flexGrow={1} flexBasis={0} minWidth={1}>
        <Paint tone="muted" wrap="truncate-start">
          {path}
        </Paint>
      </Box>
      <Summary parts={summary.length > 0 ? summary.slice(0, MOST_FACTS) : IDLE} />
    </SelectableRow>
  );
}
