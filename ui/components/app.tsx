import { Box } from "ink";
import { memo, type ReactElement } from "react";
import { ColumnsContext } from "../hooks/use-columns.ts";
import { type Store, StoreContext, useDashboard } from "../hooks/use-dashboard.ts";
import { ThemeContext } from "../hooks/use-theme.ts";
import type { BodyState } from "../model/state.ts";
import type { Theme } from "../theme.ts";
import { Boundary } from "./boundary.tsx";
import { Footer } from "./footer.tsx";
import { Sides } from "./frame.tsx";
import { HelpPage } from "./help-page.tsx";
import { Pager } from "./pager.tsx";
import { Paint } from "./paint.tsx";
import { Preview } from "./preview.tsx";
import { Rows, ScrollingRows } from "./rows.tsx";
import { Table } from "./table.tsx";
import { Title } from "./title.tsx";
import { WakesPage } from "./wakes-page.tsx";

/** The whole dashboard, the same in Pi and on its own. */
export const App = memo(function App({ store, theme }: { store: Store; theme: Theme }): ReactElement {
  return (
    <StoreContext value={store}>
      <ThemeContext value={theme}>
        <Frame />
      </ThemeContext>
    </StoreContext>
  );
});

function Frame(): ReactElement {
  const state = useDashboard();
  const { size, title, alerts, body, footer } = state;
  return (
    <ColumnsContext value={size.columns}>
      <Box flexDirection="column" width={size.columns}>
        <Boundary subject={state}>
          <Title title={title} />
          {alerts.length > 0 && (
            <Sides>
              <Rows of={alerts}>{(alert) => <Paint tone="warning">{alert}</Paint>}</Rows>
            </Sides>
          )}
          <Body body={body} />
          <Footer footer={footer} />
        </Boundary>
      </Box>
    </ColumnsContext>
  );
}

function Body({ body }: { body: BodyState }): ReactElement {
  switch (body.kind) {
    case "overview": {
      const { panel, ...table } = body.overview;
      return (
        <>
          <Table {...table} />
          {panel && <Preview panel={panel} />}
        </>
      );
    }
    case "pager":
      return <Pager pager={body.pager} />;
    case "wakes":
      return <WakesPage page={body.page} />;
    case "help":
      return <HelpPage page={body.page} />;
    case "notice":
      return <ScrollingRows page={body.page}>{(line) => <Paint>{line}</Paint>}</ScrollingRows>;
  }
}
