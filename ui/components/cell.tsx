import { Box } from "ink";
import { memo, type ReactElement, type ReactNode } from "react";
import type { Tone } from "../theme.ts";
import { Paint } from "./paint.tsx";

interface CellProps {
  /** With 0, the column is left out. */
  width: number;
  alignsRight?: boolean;
  children?: ReactNode;
}

export function Cell({ width, alignsRight = false, children }: CellProps): ReactElement | null {
  if (width <= 0) return null;
  return (
    <Box width={width} flexShrink={0} justifyContent={alignsRight ? "flex-end" : "flex-start"}>
      {children}
    </Box>
  );
}

interface TextCellProps extends Omit<CellProps, "children"> {
  text: string;
  tone?: Tone;
}

/** Most cells of a row are the same in the next snapshot, and are then not drawn again. */
export const TextCell = memo(function TextCell({ text, tone, ...cell }: TextCellProps): ReactElement {
  return (
    <Cell {...cell}>
      <Paint tone={tone}>{text}</Paint>
    </Cell>
  );
});
