import type { Theme as PiTheme } from "@earendil-works/pi-coding-agent";
import type { Component, TUI } from "@mariozechner/pi-tui";
import { Follower } from "../src/client/follower.ts";
import { Scope } from "../src/client/scope.ts";
import { messageOf } from "../src/system/errors.ts";
import { embed } from "../ui/embedded.tsx";
import { ACTIONS } from "../ui/model/actions.ts";
import { Dashboard } from "../ui/model/dashboard.ts";
import { type Key, keysOf } from "../ui/model/keys.ts";
import { widthOf } from "../ui/text.ts";
import { type Theme, unlessNoColor } from "../ui/theme.ts";
import type { Kit } from "./kit.ts";
import type { Session } from "./session.ts";

/** The rest of the screen stays the chat's, unless the terminal is too small for both. */
const HEIGHT_SHARE = 0.65;
const FEWEST_ROWS = 10;
const COLUMNS_PER_MARGIN = 60;
const NAMED_KEYS = [
  "up",
  "down",
  "left",
  "right",
  "pageUp",
  "pageDown",
  "home",
  "end",
  "enter",
  "escape",
  "tab",
  "backspace",
  "shift+tab",
  "ctrl+c",
  "ctrl+u",
  "ctrl+b",
  "ctrl+f",
] as const;
const PASTE = /^\x1b\[200~(.*)\x1b\[201~$/s;

export async function showOverlay(session: Session): Promise<void> {
  const { ctx, host } = session;
  // A reload disposes of the overlay without ever settling Pi's promise, which would freeze the prompt.
  const disposed = Promise.withResolvers<void>();
  const shown = ctx.ui.custom<void>(
    (tui, theme, _keybindings, done) => {
      const follower = new Follower(Scope.within({ project: host.project, listing: host.listing }), host.bundle);
      return overlayComponent(session, follower, { tui, theme, done, disposed: disposed.resolve });
    },
    { overlay: true, overlayOptions: { anchor: "top-center", width: "100%" } },
  );
  await Promise.race([shown, disposed.promise]);
}

interface Stage {
  tui: TUI;
  theme: PiTheme;
  done(): void;
  disposed(): void;
}

function overlayComponent(
  session: Session,
  follower: Follower,
  { tui, theme, done, disposed }: Stage,
): Component & { focused: boolean; dispose(): void } {
  const { kit, closing } = session;
  const rows = (): number =>
    Math.min(tui.terminal.rows, Math.max(Math.floor(tui.terminal.rows * HEIGHT_SHARE), FEWEST_ROWS));
  let isLent = false;
  const lendTerminal = async (use: (signal: AbortSignal) => Promise<unknown>): Promise<void> => {
    if (isLent) return;
    isLent = true;
    tui.stop();
    try {
      await use(closing);
    } finally {
      isLent = false;
      tui.start();
      tui.requestRender(true);
    }
  };
  const dashboard = new Dashboard(
    follower,
    { hugs: true, copy: kit.copyToClipboard, quit: done, lendTerminal, actions: ACTIONS },
    { columns: tui.terminal.columns, rows: rows() },
  );
  // A throw from a component would end Pi.
  const fail = (error: unknown): void => {
    session.notify(`The dashboard failed, and was closed: ${messageOf(error)}`, "error");
    setImmediate(done);
  };
  const guarded = <T>(work: () => T): T | undefined => {
    try {
      return work();
    } catch (error) {
      return void fail(error);
    }
  };
  const view = embed(dashboard, fail);
  let ownTheme = unlessNoColor(themeOf(theme));
  dashboard.subscribe(() => tui.requestRender());
  closing.addEventListener("abort", done);
  let hasFocus = false;
  return {
    get focused() {
      return hasFocus;
    },
    // A dialog that opens meanwhile gets the keys, and must not be answered unseen. No event of Pi's tells of it.
    set focused(isFocused) {
      hasFocus = isFocused;
      if (!isFocused) queueMicrotask(() => hasFocus || done());
    },
    render: (columns) =>
      guarded(() => {
        // Blank margins of our own, where Pi's would let the first letter of each chat line peek out.
        const margin = " ".repeat(Math.floor(columns / COLUMNS_PER_MARGIN));
        dashboard.resize({ columns: columns - 2 * margin.length, rows: rows() });
        const lines = view.lines(ownTheme).map((line) => margin + line);
        return lines.map((line) => (widthOf(line) > columns ? kit.tui.truncateToWidth(line, columns, "") : line));
      }) ?? [],
    handleInput: (data) =>
      guarded(() => {
        const pasted = PASTE.exec(data)?.[1];
        if (pasted !== undefined) dashboard.paste(pasted);
        else for (const key of translate(data, kit)) dashboard.press(key);
      }),
    handleMouse({ wheelDelta }) {
      if (wheelDelta) guarded(() => dashboard.press({ name: wheelDelta < 0 ? "wheelup" : "wheeldown" }));
      return wheelDelta ? { handled: true } : undefined;
    },
    invalidate() {
      // Pi's theme is the same object with other colours, and React has to see a new one.
      ownTheme = unlessNoColor(themeOf(theme));
    },
    dispose() {
      closing.removeEventListener("abort", done);
      dashboard.close();
      view.unmount();
      disposed();
    },
  };
}

function translate(data: string, { tui }: Kit): Key[] {
  if (tui.isKeyRelease(data)) return [];
  const named = NAMED_KEYS.find((name) => tui.matchesKey(data, name));
  const text = data.startsWith("\x1b") ? (tui.decodePrintableKey(data) ?? "") : data;
  return (named ? [{ name: named.toLowerCase() }] : keysOf(text)).map((key) => ({
    ...key,
    isRepeat: tui.isKeyRepeat(data),
  }));
}

function themeOf(theme: PiTheme): Theme {
  const color = (name: Parameters<PiTheme["fg"]>[0]) => (text: string) => theme.fg(name, text);
  return {
    accent: color("accent"),
    success: color("success"),
    warning: color("warning"),
    error: color("error"),
    alert: (text) => theme.inverse(theme.fg("warning", text)),
    muted: color("muted"),
    border: color("borderMuted"),
    plain: (text) => text,
    bold: (text) => theme.bold(text),
    selected: (text) => theme.bg("selectedBg", text),
  };
}
