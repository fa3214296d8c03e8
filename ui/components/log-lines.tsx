import { Text, Transform } from "ink";
import { memo, type ReactElement } from "react";

/**
 * Output that has been cleaned and cut to the width already. It goes in as ready-made strings, through a transform:
 * as text, Ink would measure each line again, and a page of CJK at 200×50 would take a third longer, close to 16 ms.
 */
export const LogLines = memo(function LogLines({ lines }: { lines: string[] }): ReactElement | null {
  if (lines.length === 0) return null;
  return (
    <Transform transform={(_, row) => lines[row] ?? ""}>
      <Text>{Array(lines.length).fill(" ").join("\n")}</Text>
    </Transform>
  );
});
