// How a command looks when it has stopped to ask.

const PROMPT = /(?:[?:>$#\])›»❯]|(?:^|[^\d\s]|\D )%)\s*$|\? .{0,80}$|\b[Pp]ress \S+/;
const SLOW_LINE = /(?:\.\.\.|…)\s*$|\d ?%|\[[ =#>.-]{4,}\]|[[(]\d+\/\d+[\])]\s*$/;
/** What Python's and Node's consoles show in the middle of a statement. */
const CONTINUATION = /^(?:\.\.\.|\|) +$/;
const PAGER = /^--.*\bmore\b.*--(?:\(\d+%\))?\s*$/i;
const QUESTION = /\?\s*(?:[[(].*[\])])?\s*$|\b(?:[Pp]ress|[Ee]nter|[Cc]hoose|[Ss]elect)\b.*[:.]?$/;
const CHOSEN_OPTION = /^[\s│|]*[❯›●◉▸▶>] +\S|^\s*◆ /;
const MENU_LINES = 20;

export interface Look {
  beforeCursor: string;
  lines: string[];
  isFullScreen: boolean;
  isCursorShown: boolean;
}

/** The question on a quiet screen, if there is one. `isReading`: it is known to be waiting for its terminal. */
export function questionOn(
  { beforeCursor, lines, isFullScreen, isCursorShown }: Look,
  isReading: boolean,
): string | undefined {
  if (isFullScreen) return "a full screen";
  const lastLine = lines.at(-1) ?? "";
  if (beforeCursor.trim() !== "") {
    const isPrompt = PROMPT.test(beforeCursor) && (!SLOW_LINE.test(beforeCursor) || /\?|[Pp]ress /.test(beforeCursor));
    if (isPrompt || isReading || PAGER.test(beforeCursor) || CONTINUATION.test(beforeCursor)) return beforeCursor;
  }
  const last = lines.slice(-MENU_LINES);
  if (!isCursorShown && last.some((line) => CHOSEN_OPTION.test(line))) return last.join("\n");
  return isReading && QUESTION.test(lastLine) ? lastLine : undefined;
}
