import type { ReactElement } from "react";
import { Paint } from "./paint.tsx";

/** Short of a full cell, so that the rows of a list do not run into each other. */
const SPARKS = "▁▂▃▄▅▆";

/** The last `cells` values, against the largest of them. A zero is empty. */
export function Sparkline({ values, cells }: { values: number[]; cells: number }): ReactElement {
  const shown = values.slice(-cells);
  const most = Math.max(...shown);
  const sparks = shown.map((value) => (value === 0 ? " " : SPARKS[Math.ceil((value / most) * SPARKS.length) - 1]));
  return <Paint tone="success">{sparks.join("").trimStart()}</Paint>;
}
