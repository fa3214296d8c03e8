// The hints and the help, both read from the table of actions.
import { ACTIONS } from "../model/actions.ts";
import type { Action, Dashboard } from "../model/dashboard.ts";
import { fit, widthOf, wrapWords } from "../text.ts";
import type { Theme } from "../theme.ts";

const KEY_NAMES: Record<string, string> = {
  up: "↑",
  down: "↓",
  left: "←",
  right: "→",
  " ": "Space",
  enter: "Enter",
  escape: "Esc",
  tab: "Tab",
  pageup: "PgUp",
  pagedown: "PgDn",
  home: "Home",
  end: "End",
  "ctrl+c": "Ctrl+C",
};
const KEYS_WIDTH = 14;
const COLUMN_WIDTH = 58;
/** The last hints lead to the other screens and out, so they are the last to give way. */
const KEPT_HINTS = 3;
const ELSEWHERE =
  "The same dashboard runs in any terminal as pi-monitors. In Pi, /monitors link puts that command into ~/.local/bin.";

export function hintsFor(dashboard: Dashboard, width: number, theme: Theme): string {
  const hints = dashboard.actions.flatMap((action) => {
    const word = typeof action.hint === "function" ? action.hint(dashboard) : action.hint;
    return word ? [`${theme.accent(keyNames(action)[0] ?? "")} ${theme.muted(word)}`] : [];
  });
  while (hints.length > 1 && widthOf(hints.join("  ")) > width)
    hints.splice(Math.max(hints.length - KEPT_HINTS - 1, 0), 1);
  return hints.join("  ");
}

export function helpLines(about: "overview" | "pager", width: number, theme: Theme): string[] {
  const actions = ACTIONS.filter(({ on, does }) => on.includes(about) && does !== "");
  const keysWidth = Math.min(KEYS_WIDTH, width >> 1);
  const lines = actions.map((action) => theme.accent(fit(keyNames(action).join(" "), keysWidth)) + action.does);
  const half = Math.ceil(lines.length / 2);
  const inColumns = lines
    .slice(0, half)
    .map((line, index) => fit(line, COLUMN_WIDTH - 6) + (lines[half + index] ?? ""));
  return [...(width >= 2 * COLUMN_WIDTH - 10 ? inColumns : lines), "", ...wrapWords(ELSEWHERE, width).map(theme.muted)];
}

function keyNames({ keys, confirm }: Action): string[] {
  const listed = keys.filter((key) => key in KEY_NAMES || !key.includes("+"));
  return listed.map((key) => (confirm ? `${key} ${key}` : (KEY_NAMES[key] ?? key)));
}
