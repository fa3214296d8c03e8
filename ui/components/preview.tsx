import type { ReactElement } from "react";
import { useColumns } from "../hooks/use-columns.ts";
import { innerWidth } from "../model/layout.ts";
import { type Field, LABEL_WIDTH, NARROWEST_WITH_LABELS } from "../model/loop-fields.ts";
import type { Panel } from "../model/panel.ts";
import { TextCell } from "./cell.tsx";
import { Edge, Sides } from "./frame.tsx";
import { LogLines } from "./log-lines.tsx";
import { Paint } from "./paint.tsx";
import { Rows } from "./rows.tsx";

/** Under the table: the end of the selected monitor's output, or the selected loop's fields. */
export function Preview({ panel }: { panel: Panel }): ReactElement {
  const caption = (
    <>
      <Paint tone="bold">{panel.title}</Paint>
      <Paint tone="muted">{panel.facts && ` ${panel.facts}`}</Paint>
    </>
  );
  return (
    <>
      <Edge at="middle" left={caption} right={panel.position && <Paint tone="muted">{panel.position}</Paint>} />
      <Sides height={panel.height}>
        {panel.kind === "fields" ? (
          <Fields fields={panel.fields} />
        ) : (
          <>
            <Rows of={panel.remarks}>{({ text, tone }) => <Paint tone={tone}>{text}</Paint>}</Rows>
            <LogLines lines={panel.lines} />
          </>
        )}
      </Sides>
    </>
  );
}

function Fields({ fields }: { fields: Field[] }): ReactElement {
  const labelWidth = innerWidth({ columns: useColumns() }) >= NARROWEST_WITH_LABELS ? LABEL_WIDTH : 0;
  return (
    <Rows of={fields}>
      {({ label, text, tone }) => (
        <>
          <TextCell width={labelWidth} tone="muted" text={label} />
          <Paint tone={tone}>{text}</Paint>
        </>
      )}
    </Rows>
  );
}
