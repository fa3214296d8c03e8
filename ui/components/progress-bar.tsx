import { Text } from "ink";
import type { ReactElement } from "react";
import { Paint } from "./paint.tsx";

interface ProgressBarProps {
  current: number;
  total: number;
  /** Without the percentage that follows. */
  cells: number;
}

export function ProgressBar({ current, total, cells }: ProgressBarProps): ReactElement {
  const share = Math.min(current / total, 1);
  const full = Math.floor(share * cells);
  return (
    <Text>
      <Paint tone="accent">{"━".repeat(full)}</Paint>
      <Paint tone="border">{"─".repeat(cells - full)}</Paint>
      <Paint>{`${Math.floor(share * 100)}%`.padStart(5)}</Paint>
    </Text>
  );
}
