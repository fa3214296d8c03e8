import { once } from "node:events";
import { render } from "ink";
import type { ReactElement } from "react";
import type { Follower } from "../src/client/follower.ts";
import { notificationOf } from "../src/client/notification.ts";
import type { Need } from "../src/state/views.ts";
import { App } from "./components/app.tsx";
import { framesTo } from "./frames.ts";
import { useKeys } from "./hooks/use-keys.ts";
import { ACTIONS } from "./model/actions.ts";
import { Dashboard } from "./model/dashboard.ts";
import type { Size } from "./model/layout.ts";
import { Screen } from "./screen.ts";
import { type Theme, terminalTheme, unlessNoColor } from "./theme.ts";

/** Shows the dashboard on the alternate screen until the user leaves or a signal comes. */
export async function showFullScreen(follower: Follower): Promise<void> {
  const { stdout } = process;
  const size = (): Size => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  const closing = new AbortController();
  const quit = (): void => closing.abort();
  // Through the terminal, so that it reaches the user's own clipboard over SSH too.
  const copy = async (text: string): Promise<void> =>
    void stdout.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
  const ring = (project: string, needs: Need[]): void => void stdout.write(notificationOf(project, needs, process.env));
  const failure = Promise.withResolvers<never>();
  let loan: Promise<unknown> | undefined;
  const lendTerminal = async (use: (signal: AbortSignal) => Promise<unknown>): Promise<void> => {
    if (loan) return;
    try {
      loan = hide().then(() => use(closing.signal));
      await loan;
    } finally {
      loan = undefined;
      if (!closing.signal.aborted) hide = show(dashboard, size, failure.reject);
    }
  };
  const place = { hugs: false, copy, ring, quit, lendTerminal, actions: ACTIONS };
  const dashboard = new Dashboard(follower, place, size());
  let hide = show(dashboard, size, failure.reject);
  for (const [signal, number] of Object.entries({ SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGTERM: 15 })) {
    process.once(signal, () => {
      process.exitCode = 128 + number;
      quit();
    });
  }
  try {
    await Promise.race([once(closing.signal, "abort"), failure.promise]);
  } finally {
    await Promise.allSettled([loan]);
    await hide();
    dashboard.close();
  }
}

/** Returns how to give the terminal back. */
function show(dashboard: Dashboard, size: () => Size, fail: (error: unknown) => void): () => Promise<void> {
  const { stdout } = process;
  const screen = new Screen(stdout);
  const resize = (): void => {
    screen.forget();
    dashboard.resize(size());
  };
  dashboard.resize(size());
  const ink = render(<Live dashboard={dashboard} theme={unlessNoColor(terminalTheme)} />, {
    ...framesTo({
      columns: () => dashboard.state.size.columns,
      frame: (lines) => screen.paint(lines),
      command: (text) => stdout.write(text),
    }),
    kittyKeyboard: { mode: "auto", flags: ["disambiguateEscapeCodes", "reportEventTypes"] },
  });
  const exited = ink.waitUntilExit().catch(fail);
  stdout.on("resize", resize);
  return async () => {
    stdout.off("resize", resize);
    ink.unmount();
    await exited;
    screen.close();
  };
}

export function Live({ dashboard, theme }: { dashboard: Dashboard; theme: Theme }): ReactElement {
  useKeys(dashboard);
  return <App store={dashboard} theme={theme} />;
}
