import { PassThrough } from "node:stream";
import { render } from "ink";
import { framesTo } from "./frames.ts";
import type { Dashboard } from "./model/dashboard.ts";
import type { Theme } from "./theme.ts";
import { App } from "./views/app.tsx";

export interface Embedded {
  /** The dashboard as it is now. */
  lines(): string[];
  unmount(): void;
}

/** Draws the dashboard into memory, for a program that owns the screen. It draws only when asked and out of date. */
export function embed(dashboard: Dashboard, theme: Theme, onError: (error: unknown) => void): Embedded {
  let frame: string[] = [];
  let drawn = -1;
  const options = framesTo({
    columns: () => dashboard.size.columns,
    frame(lines) {
      frame = lines;
    },
  });
  const ink = render(null, { ...options, stdin: new PassThrough(), stderr: new PassThrough().resume() });
  ink.waitUntilExit().catch(onError);
  return {
    lines() {
      if (drawn !== dashboard.version) ink.rerender(<App dashboard={dashboard} theme={theme} />);
      drawn = dashboard.version;
      return frame;
    },
    unmount: () => ink.unmount(),
  };
}
