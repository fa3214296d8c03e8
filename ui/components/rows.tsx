import type { ReactElement, ReactNode } from "react";
import type { PageState } from "../model/page.ts";
import { Row, Sides } from "./frame.tsx";
import { Paint } from "./paint.tsx";

interface RowsProps<Item> {
  of: Item[];
  children(item: Item): ReactNode;
}

/** One row for each item. A row is a place on the screen and keeps no state, so its number is its key. */
export function Rows<Item>({ of, children }: RowsProps<Item>): ReactElement {
  return (
    <>
      {of.map((item, row) => (
        <Row key={row}>{children(item)}</Row>
      ))}
    </>
  );
}

/** Rows that scroll as a whole. */
export function ScrollingRows<Item>({
  page,
  children,
}: {
  page: PageState<Item>;
  children(item: Item): ReactNode;
}): ReactElement {
  return (
    <Sides height={page.height}>
      <Rows of={page.rows}>{children}</Rows>
      {page.hasMore && <Paint tone="muted">↓ more</Paint>}
    </Sides>
  );
}
