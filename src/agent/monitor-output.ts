import { countOutputLines, type OutputPage, type OutputRequest } from "../monitors/read-output.ts";
import { describeBytes, describeLog, plural } from "../state/describe.ts";
import { paragraphsOf } from "./message.ts";
import {
  adviceOn,
  claimsOf,
  GAVE_WAY,
  headingOfCause,
  headingOfScreen,
  lateOutputHint,
  notYours,
  outputOf,
  stateOf,
} from "./monitor-facts.ts";
import { monitorPrompts } from "./prompts.ts";
import type { Result } from "./result.ts";

const SINCE = {
  clear: " since it last cleared its screen",
  input: " since the last input",
  restart: " since the restart",
};

/** The result of `MonitorOutput` and of `MonitorInput`. */
export function outputResult(page: OutputPage, request: OutputRequest = {}): Result {
  const { monitor, content, cause, lines, linesBeforeInput } = page;
  const isRunning = monitor.phase.status === "running";
  const state = stateOf(monitor, page.readAt);
  const heading = headingOf(page);
  const text = lines.map((line) => line.text).join("\n");
  const lineNumbers = content.kind === "matches" ? lines.map(({ number }) => number ?? null) : undefined;
  const paragraphs = paragraphsOf([
    state,
    ...adviceOn(monitor.phase),
    ...claimsOf(monitor),
    page.hasWaitedOut && `The wait of ${request.wait} ran out, and the command runs on.`,
    request.gaveWay && GAVE_WAY,
    !page.wakesReader && isRunning && notYours(monitor),
    ...monitorPrompts(page.prompts, monitor.startedBy),
    ...(cause ? [headingOfCause(cause), outputOf(monitor, "errors", cause.text)] : []),
    heading,
    lines.length > 0 && { ...outputOf(monitor, "lines", text), lineNumbers },
    (isRunning || lines.length === 0) && lateOutputHint(monitor),
    linesBeforeInput > 0 &&
      `Before your input it printed ${plural(linesBeforeInput, "line")} that you have not seen. MonitorOutput with unread gives them.`,
    describeLog(monitor.log),
  ]);
  return { paragraphs, summary: lines.length > 0 ? [state] : [state, heading] };
}

function headingOf({ content, lines }: OutputPage): string {
  const shown = countOutputLines(lines);
  if (content.kind === "screen") return headingOfScreen(content.screen);
  if (content.kind === "matches") {
    const scope =
      (content.isUnreadOnly ? " in what you have not read" : "") + (content.since ? SINCE[content.since] : "");
    if (content.total === 0) return `No line fits${scope}.`;
    return shown < content.total
      ? `The last ${shown} of ${content.total} matching lines${scope} (the others are left out):`
      : `${plural(content.total, "matching line")}${scope}:`;
  }
  const omissions = [
    ...(content.lineCount > shown ? [`${plural(content.lineCount - shown, "line")} over the size limit`] : []),
    ...(content.earlierBytes > 0 ? [`${describeBytes(content.earlierBytes)} of earlier output`] : []),
  ];
  if (omissions.length > 0) return `The last ${plural(shown, "line")} (left out: ${omissions.join(" and ")}):`;
  if (content.kind === "reply") return shown > 0 ? "Its reply:" : "It has printed nothing since.";
  if (content.kind === "unread") return shown > 0 ? `${plural(shown, "unread line")}:` : "No unread output.";
  return shown > 0 ? `All output, ${plural(shown, "line")}:` : "No output.";
}
