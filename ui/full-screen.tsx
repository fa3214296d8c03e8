import { once } from "node:events";
import { type Key as InkKey, render, useInput, usePaste, useStdin } from "ink";
import { type ReactElement, useEffect, useSyncExternalStore } from "react";
import { Follower, type Locate } from "../src/client/follower.ts";
import type { Install } from "../src/system/paths.ts";
import { framesTo } from "./frames.ts";
import { ACTIONS } from "./model/actions.ts";
import { Dashboard } from "./model/dashboard.ts";
import { type Key, keysOf } from "./model/keys.ts";
import type { Size } from "./model/layout.ts";
import { Screen } from "./screen.ts";
import { type Theme, terminalTheme, unlessNoColor } from "./theme.ts";
import { App } from "./views/app.tsx";

const NAMED_KEYS = {
  ...{
    upArrow: "up",
    downArrow: "down",
    leftArrow: "left",
    rightArrow: "right",
    pageUp: "pageup",
    pageDown: "pagedown",
  },
  home: "home",
  end: "end",
  return: "enter",
  escape: "escape",
  tab: "tab",
  backspace: "backspace",
} satisfies Partial<Record<keyof InkKey, string>>;
const WHEEL_REPORT = /\x1b\[<6([45]);\d+;\d+M/g;

/** Shows the dashboard on the alternate screen until the user leaves or a signal comes. */
export async function showFullScreen(locate: Locate, { bundle }: Install): Promise<void> {
  const { stdout, stdin } = process;
  if (!stdout.isTTY || !stdin.isTTY) throw new Error("The dashboard needs a terminal.");
  const size = (): Size => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  const closing = new AbortController();
  const quit = (): void => closing.abort();
  // Through the terminal, so that it reaches the user's own clipboard over SSH too.
  const copy = async (text: string): Promise<void> =>
    void stdout.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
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
  const place = { hugs: false, copy, quit, lendTerminal, actions: ACTIONS };
  const dashboard = new Dashboard(new Follower(locate, bundle), place, size());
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
      columns: () => dashboard.size.columns,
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
  useSyncExternalStore(dashboard.subscribe, () => dashboard.version);
  useInput((input, key) => {
    for (const each of translate(input, key)) dashboard.press(each);
  });
  usePaste((text) => dashboard.paste(text));
  const { stdin } = useStdin();
  // Ink drops mouse reports, so they are picked out of what it reads.
  useEffect(() => {
    const scroll = (data: unknown): void => {
      for (const [, button] of String(data).matchAll(WHEEL_REPORT))
        dashboard.press({ name: button === "4" ? "wheelup" : "wheeldown" });
    };
    stdin.on("data", scroll);
    return () => void stdin.off("data", scroll);
  }, [stdin, dashboard]);
  return <App dashboard={dashboard} theme={theme} />;
}

function translate(input: string, key: InkKey): Key[] {
  if (key.eventType === "release") return [];
  const named = Object.entries(NAMED_KEYS).find(([flag]) => key[flag as keyof InkKey])?.[1];
  const keys = named ? [{ name: named }] : key.ctrl ? [{ name: `ctrl+${input}` }] : key.meta ? [] : keysOf(input);
  return keys.map((each) => ({ ...each, isRepeat: key.eventType === "repeat" }));
}
