import { Fragment, type ReactElement } from "react";
import { visible } from "../../src/text/text.ts";
import { useColumns } from "../hooks/use-columns.ts";
import { HINT_GAP, type KeyGuide } from "../model/key-guide.ts";
import type { FooterState } from "../model/state.ts";
import { slice, widthOf } from "../text.ts";
import { Edge } from "./frame.tsx";
import { Paint } from "./paint.tsx";

/** The corners, the spaces around the text, and the cursor. */
const PROMPT_MARGIN = 7;

export function Footer({ footer }: { footer: FooterState }): ReactElement {
  switch (footer.kind) {
    case "prompt":
      return <Edge at="bottom" left={<Prompt label={footer.label} text={footer.text} />} />;
    case "message":
      return <Edge at="bottom" left={<Paint tone={footer.message.tone}>{footer.message.text}</Paint>} />;
    case "hints":
      return <Edge at="bottom" left={<Hints hints={footer.hints} />} />;
  }
}

/** Keeps the end in sight, where the typing is. */
function Prompt({ label, text }: { label: string; text: string }): ReactElement {
  const room = useColumns() - PROMPT_MARGIN;
  const line = label + visible(text);
  const width = widthOf(line);
  return (
    <>
      <Paint>{width <= room ? line : `…${slice(line, width - room + 1, width)}`}</Paint>
      <Paint tone="accent">█</Paint>
    </>
  );
}

function Hints({ hints }: { hints: KeyGuide[] }): ReactElement {
  return (
    <>
      {hints.map(({ keys, does }, index) => (
        <Fragment key={does}>
          <Paint tone="accent">{index > 0 ? HINT_GAP + keys : keys}</Paint>
          <Paint tone="muted">{` ${does}`}</Paint>
        </Fragment>
      ))}
    </>
  );
}
