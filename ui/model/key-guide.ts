// The hints and the help, both read from the table of actions.
import { widthOf, wrapWords } from "../text.ts";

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
const NARROWEST_WITH_TWO_COLUMNS = 110;
/** The last hints lead to the other screens and out, so they are the last to give way. */
const KEPT_HINTS = 3;
export const HINT_GAP = "  ";
const ELSEWHERE =
  "To see this dashboard in another terminal, run pi-monitors there. If that command is missing, type /monitors link in Pi.";

/** Some keys, and what they do. */
export interface KeyGuide {
  keys: string;
  does: string;
}

export type HelpRow = { kind: "keys"; guides: KeyGuide[]; columns: number } | { kind: "text"; text: string };

interface Described {
  keys: string[];
  does: string;
  confirm?: unknown;
}

/** As many as fit. `does` is the hint's word here. */
export function hintsOf(actions: Described[], width: number): KeyGuide[] {
  const hints = actions.map((action) => ({ keys: keyNames(action)[0] ?? "", does: action.does }));
  const needed = (): number => widthOf(hints.map(({ keys, does }) => `${keys} ${does}`).join(HINT_GAP));
  while (hints.length > 1 && needed() > width) hints.splice(Math.max(hints.length - KEPT_HINTS - 1, 0), 1);
  return hints;
}

export function helpRowsOf(actions: Described[], width: number): HelpRow[] {
  const guides = actions.map((action) => ({ keys: keyNames(action).join(" "), does: action.does }));
  const columns = width >= NARROWEST_WITH_TWO_COLUMNS ? 2 : 1;
  const height = Math.ceil(guides.length / columns);
  const rows = guides
    .slice(0, height)
    .map((_, row): HelpRow => ({ kind: "keys", guides: guides.filter((_, index) => index % height === row), columns }));
  return [...rows, ...["", ...wrapWords(ELSEWHERE, width)].map((text): HelpRow => ({ kind: "text", text }))];
}

function keyNames({ keys, confirm }: Described): string[] {
  const listed = keys.filter((key) => key in KEY_NAMES || !key.includes("+"));
  return listed.map((key) => (confirm ? `${key} ${key}` : (KEY_NAMES[key] ?? key)));
}
