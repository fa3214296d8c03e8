import { Box, type BoxProps, Text } from "ink";
import { type ReactElement, type ReactNode, useMemo } from "react";
import { useColumns } from "../hooks/use-columns.ts";
import { useTheme } from "../hooks/use-theme.ts";
import { sidePadding } from "../model/layout.ts";
import { Paint } from "./paint.tsx";

const CORNERS = { top: ["╭", "╮"], middle: ["├", "┤"], bottom: ["╰", "╯"] };

interface EdgeProps {
  at: keyof typeof CORNERS;
  left?: ReactNode;
  right?: ReactNode;
}

/** One of the frame's horizontal edges, with captions in it. The left one is cut where they do not both fit. */
export function Edge({ at, left, right }: EdgeProps): ReactElement {
  const columns = useColumns();
  const [open, close] = CORNERS[at];
  return (
    <Box height={1} paddingX={2} justifyContent="space-between" flexShrink={0}>
      <Box position="absolute" left={0} width={columns}>
        <Paint tone="border">{`${open}${"─".repeat(Math.max(columns - 2, 0))}${close}`}</Paint>
      </Box>
      <Box>{left && <Text wrap="truncate-end"> {left} </Text>}</Box>
      <Box flexShrink={0} maxWidth={Math.max(columns - 4, 0)}>
        {right && <Text wrap="truncate-end"> {right} </Text>}
      </Box>
    </Box>
  );
}

interface SidesProps {
  /** Without it, as many rows as the children take. */
  height?: number;
  children?: ReactNode;
}

/** A stretch of the frame between two edges. */
export function Sides({ height, children }: SidesProps): ReactElement {
  const theme = useTheme();
  const borderStyle = useMemo(() => sidesOf(theme.border("│")), [theme]);
  return (
    <Box
      flexDirection="column"
      flexShrink={0}
      height={height}
      paddingX={sidePadding(useColumns())}
      borderStyle={borderStyle}
      borderTop={false}
      borderBottom={false}
    >
      {children}
    </Box>
  );
}

/** One row between the sides, which keeps its height even when it is empty. */
export function Row({ children, ...layout }: BoxProps & { children?: ReactNode }): ReactElement {
  return (
    <Box height={1} flexShrink={0} {...layout}>
      {children}
    </Box>
  );
}

function sidesOf(side: string): BoxProps["borderStyle"] {
  return { left: side, right: side, top: "", bottom: "", topLeft: "", topRight: "", bottomLeft: "", bottomRight: "" };
}
