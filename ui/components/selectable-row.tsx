import { Box } from "ink";
import { type ReactElement, type ReactNode, useMemo } from "react";
import type { Badge } from "../format.ts";
import { useColumns } from "../hooks/use-columns.ts";
import { ThemeContext, useTheme } from "../hooks/use-theme.ts";
import { MARKS_WIDTH } from "../model/columns.ts";
import { innerWidth } from "../model/layout.ts";
import { whenSelected } from "../theme.ts";
import { Row } from "./frame.tsx";
import { Paint } from "./paint.tsx";

interface SelectableRowProps {
  isSelected: boolean;
  badge?: Badge;
  gap: number;
  children: ReactNode;
}

/** The glyph stays outside the highlight, so that a selected row still shows its state's colour. */
export function SelectableRow({ isSelected, badge, gap, children }: SelectableRowProps): ReactElement {
  const theme = useTheme();
  const rowTheme = useMemo(() => (isSelected ? whenSelected(theme) : theme), [isSelected, theme]);
  const width = innerWidth({ columns: useColumns() });
  return (
    <Row paddingLeft={badge ? MARKS_WIDTH : Number(isSelected)} columnGap={gap}>
      <Box position="absolute" left={0}>
        <Paint tone={badge?.tone ?? "accent"}>{`${isSelected ? "▸" : " "}${badge?.glyph ?? ""}`}</Paint>
      </Box>
      <ThemeContext value={rowTheme}>
        {isSelected && (
          <Box position="absolute" right={0}>
            <Paint>{" ".repeat(Math.max(width - (badge ? MARKS_WIDTH - 1 : 1), 1))}</Paint>
          </Box>
        )}
        {children}
      </ThemeContext>
    </Row>
  );
}
