import { PassThrough, Writable } from "node:stream";
import { render } from "ink";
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
  let frame = "";
  let drawn = -1;
  const stdout = Object.assign(new Writable(), {
    columns: dashboard.size.columns,
    rows: 1000,
    // In debug mode each write is one whole frame, unless it is a command to the cursor.
    write(text: string, done?: unknown): boolean {
      if (!/^(\x1b\[\?\d+[hl])*$/.test(text)) frame = text;
      if (typeof done === "function") done();
      return true;
    },
  });
  const options = {
    debug: true,
    interactive: true,
    patchConsole: false,
    exitOnCtrlC: false,
    isScreenReaderEnabled: false,
  };
  const ink = render(null, { ...options, stdout, stdin: new PassThrough(), stderr: new PassThrough().resume() });
  ink.waitUntilExit().catch(onError);
  return {
    lines() {
      stdout.columns = dashboard.size.columns;
      if (drawn !== dashboard.version) ink.rerender(<App dashboard={dashboard} theme={theme} />);
      drawn = dashboard.version;
      return frame.split("\n");
    },
    unmount: () => ink.unmount(),
  };
}
