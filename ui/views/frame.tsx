import { Text, Transform } from "ink";
import { createContext, memo, type ReactElement, useContext } from "react";
import { innerWidth, type Size } from "../model/layout.ts";
import { clip, fit, widthOf } from "../text.ts";
import { type Theme, terminalTheme } from "../theme.ts";

export interface Canvas {
  size: Size;
  theme: Theme;
}

export const CanvasContext = createContext<Canvas>({ size: { columns: 80, rows: 24 }, theme: terminalTheme });

export function useCanvas(): Canvas & { width: number } {
  const canvas = useContext(CanvasContext);
  return { ...canvas, width: innerWidth(canvas.size) };
}

/** A line that is laid out already. As a transform, it spares Ink from measuring and wrapping it again. */
const Line = memo(({ text }: { text: string }) => (
  <Transform transform={() => text}>
    <Text> </Text>
  </Transform>
));

const CORNERS = { top: "╭╮", middle: "├┤", bottom: "╰╯" };

/** One of the frame's horizontal edges, with captions in it. The right one gives way first. */
export function Edge({
  at,
  left = "",
  right = "",
}: {
  at: keyof typeof CORNERS;
  left?: string;
  right?: string;
}): ReactElement {
  const { size, theme } = useCanvas();
  const [open = "", close = ""] = CORNERS[at];
  const room = size.columns - 4;
  const start = left && ` ${clip(left, room - 2)} `;
  const end = right && widthOf(start) + widthOf(right) + 3 <= room ? ` ${right} ` : "";
  const rule = "─".repeat(Math.max(room - widthOf(start) - widthOf(end), 0));
  return <Line text={`${theme.border(`${open}─`)}${start}${theme.border(rule)}${end}${theme.border(`─${close}`)}`} />;
}

/** Rows inside the frame, filled up with empty ones to `count`. */
export function Rows({
  lines,
  count = lines.length,
  selected,
}: {
  lines: string[];
  count?: number;
  selected?: number;
}): ReactElement {
  const { size, theme, width } = useCanvas();
  const side = theme.border("│");
  const padding = " ".repeat(Math.max(size.columns - 2 - width, 0) / 2);
  const rows = Array.from({ length: count }, (_, row) => {
    const text = padding + fit(lines[row] ?? "", width) + padding;
    return { row, text: side + (row === selected ? theme.selected(text) : text) + side };
  });
  return (
    <>
      {rows.map(({ row, text }) => (
        <Line key={row} text={text} />
      ))}
    </>
  );
}
