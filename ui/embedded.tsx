import { PassThrough } from "node:stream";
import { render } from "ink";
import { App } from "./components/app.tsx";
import { framesTo } from "./frames.ts";
import type { Dashboard } from "./model/dashboard.ts";
import type { DashboardState } from "./model/state.ts";
import type { Theme } from "./theme.ts";

export interface Embedded {
  /** The dashboard as it is now. */
  lines(theme: Theme): string[];
  unmount(): void;
}

/** Draws the dashboard into memory, for a program that owns the screen. */
export function embed(dashboard: Dashboard, onError: (error: unknown) => void): Embedded {
  let frame: string[] = [];
  let drawnState: DashboardState | undefined;
  let drawnTheme: Theme | undefined;
  const options = framesTo({
    columns: () => dashboard.state.size.columns,
    frame(lines) {
      frame = lines;
      drawnState = dashboard.state;
    },
  });
  const ink = render(null, { ...options, stdin: new PassThrough(), stderr: new PassThrough().resume() });
  ink.waitUntilExit().catch(onError);
  return {
    lines(theme) {
      // React would draw a change only a moment later, and the owner of the screen is painting now.
      if (drawnState !== dashboard.state || drawnTheme !== theme) ink.rerender(<App store={dashboard} theme={theme} />);
      drawnTheme = theme;
      return frame;
    },
    unmount: () => ink.unmount(),
  };
}
