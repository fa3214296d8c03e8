import { announcementOf } from "../state/describe.ts";
import type { Need } from "../state/views.ts";

const BELL = "\x07";
const TITLE = "pi-monitors";

/** What to write to a terminal so that it rings and, if it can, shows a notification. One does for all that come together. */
export function notificationOf(project: string, [first, ...others]: Need[], env: NodeJS.ProcessEnv): string {
  if (!first) return "";
  const text = announcementOf(project, first) + (others.length > 0 ? ` (and ${others.length} more)` : "");
  // tmux passes on only what is wrapped for it, with each escape doubled.
  const sequence = sequenceFor(text, env);
  return (env.TMUX ? `\x1bPtmux;${sequence.replaceAll("\x1b", "\x1b\x1b")}\x1b\\` : sequence) + BELL;
}

function sequenceFor(text: string, env: NodeJS.ProcessEnv): string {
  if (env.KITTY_WINDOW_ID || env.TERM === "xterm-kitty" || env.TERM_PROGRAM === "vscode")
    return `\x1b]99;;${text}\x1b\\`;
  if (env.KONSOLE_VERSION || /^(?:rxvt|foot)/.test(env.TERM ?? ""))
    return `\x1b]777;notify;${TITLE};${text.replaceAll(";", ",")}${BELL}`;
  // To several terminals, a text that begins with a number is a command.
  return `\x1b]9;${TITLE}: ${text}${BELL}`;
}
