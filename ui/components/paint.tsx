import { Text, type TextProps } from "ink";
import { Fragment, type ReactElement } from "react";
import { useTheme } from "../hooks/use-theme.ts";
import type { Tone, Toned } from "../theme.ts";

interface PaintProps {
  tone?: Tone;
  wrap?: TextProps["wrap"];
  children: string;
}

/** One line in a tone of the theme. Ink's own colour props cannot take Pi's theme, and vanish where CI is set. */
export function Paint({ tone = "plain", wrap = "truncate-end", children }: PaintProps): ReactElement | null {
  const theme = useTheme();
  return children === "" ? null : <Text wrap={wrap}>{theme[tone](children)}</Text>;
}

/** Several facts in one line, each in its own tone. */
export function Summary({ parts }: { parts: Toned[] }): ReactElement {
  return (
    <Text wrap="truncate-end">
      {parts.map(({ text, tone }, index) => (
        <Fragment key={text}>
          {index > 0 && <Paint tone="muted">{" · "}</Paint>}
          <Paint tone={tone}>{text}</Paint>
        </Fragment>
      ))}
    </Text>
  );
}
