import { LAST_LINES } from "../monitors/failure.ts";
import { isCalledOff, type MonitorWake, type Notice, promptsFor } from "../monitors/news.ts";
import { CLOSED_FOR_MS } from "../monitors/port-watch.ts";
import type { Cause } from "../output/cause.ts";
import {
  describeLog,
  describeOutcome,
  describePhase,
  describePorts,
  describeReady,
  monitorLabel,
  plural,
} from "../state/describe.ts";
import type { MonitorView } from "../state/views.ts";
import { cutBytes } from "../text/text.ts";
import { roughDuration, SECOND } from "../time/duration.ts";
import { excerptOf, SOURCE_BYTES, withoutRepeats } from "../wakes/excerpt.ts";
import { type Output, outputsIn, type Paragraph, type Section } from "../wakes/section.ts";
import { describeEarlierOutput } from "./earlier-output.ts";
import { sectionOf } from "./message.ts";
import {
  adviceOn,
  commandAndFolder,
  headingOfCause,
  headingOfScreen,
  lateOutputHint,
  outputOf,
  STARTED_BY,
} from "./monitor-facts.ts";
import { monitorPrompts } from "./prompts.ts";
import { repeatNotice } from "./repeats.ts";

const LAST_LINES_AFTER_ERRORS = 8;
const NPM_NOTICE = /^npm notice\b/;
const LINES_SINCE = 8;
/** What a reported outcome must leave for the lines. */
const LINES_BYTES = 1024;
const OUTCOME_BYTES_BESIDE_ERRORS = 300;
const LINES_SINCE_BYTES = 800;
const NOTICES_WITH_TAIL: Notice["kind"][] = [
  "silent",
  "stderr-only",
  "ready",
  "question",
  "start-error",
  "port-closed",
];

export function monitorWake(wake: MonitorWake): Section {
  const { monitor, spec, batch } = wake;
  const { lines, signal, ending } = batch;
  const notices = batch.notices.map((notice) => noticeText(notice, monitor));
  const count = lines.lineCount;
  const news = [
    count > 0 && (spec.match === undefined ? plural(count, "new line") : `matching output, ${plural(count, "line")}`),
    signal && "reports an outcome",
    ...notices.map(({ title }) => title),
    monitor.phase.status !== "running" && describePhase(monitor, wake.now),
  ];
  const isGone = ending?.status === "stopped" && (ending.by === "crash" || ending.by === "unattended");
  const output = outputParagraphs(wake);
  const isFromEarlierRun = count > 0 && batch.heard !== undefined && batch.heard.firstAt < monitor.startedAt;
  return sectionOf(`${monitorLabel(monitor)}: ${news.filter(Boolean).join("; ")}`, [
    spec.startedBy && STARTED_BY[spec.startedBy],
    (spec.startedBy !== undefined || isGone) && commandAndFolder(monitor),
    ...monitorPrompts(promptsFor(spec, batch), spec.startedBy),
    ...notices.map(({ advice }) => advice),
    ending && !isCalledOff(ending) && describeEndOfServer(monitor),
    ...(ending ? adviceOn(ending) : []),
    isFromEarlierRun &&
      `It was restarted ${roughDuration(wake.now - monitor.startedAt)} ago, after the first of these lines.`,
    repeatNotice(wake, outputsIn(output)),
    ...output,
    describeLog(monitor.log),
  ]);
}

function describeEndOfServer({ ready }: MonitorView): string | undefined {
  if (!ready) return undefined;
  return ready.isReached ? "It had been ready, and no one has asked it to stop." : "It ended before it was ready.";
}

/** The outcome, the errors, the lines and the log's tail, which share the source's bytes. No line is shown twice. */
function outputParagraphs(wake: MonitorWake): Paragraph[] {
  const { monitor } = wake;
  const { lines, signal, ending } = wake.batch;
  const cause = causeIn(wake);
  const paragraphs: Paragraph[] = [];
  const shown = new Set<string>();
  let room = SOURCE_BYTES;
  const add = (heading: string, kind: Output["kind"], text: string): void => {
    paragraphs.push(heading, outputOf(monitor, kind, text));
    room -= Buffer.byteLength(text);
    for (const line of text.split("\n")) shown.add(withoutRepeats(line));
  };
  const outcome = signal ?? (ending && monitor.outcome);
  if (outcome) {
    const bytes = cause ? OUTCOME_BYTES_BESIDE_ERRORS : room - LINES_BYTES;
    add("Reported outcome (its own, unverified claim):", "outcome", cutBytes(describeOutcome(outcome), bytes));
  }
  if (cause) add(headingOfCause(cause), "errors", cause.text);
  const matched = cause ? lines.without((line) => shown.has(line) || line === "") : lines;
  const hasTail = wantsTail(wake);
  const since = hasTail ? "" : linesSince(wake);
  if (matched.lineCount > 0) {
    const bytes = hasTail ? Math.floor(room / 2) : room - Buffer.byteLength(since);
    add(`Lines${ageOf(wake)}:`, "matches", matched.render(bytes));
  }
  if (since) add("Its last lines since then, which may have overtaken them:", "lines", since);
  if (!hasTail) return paragraphs;

  const start = startOfTail(wake);
  const last = cause?.isSure ? linesAfterErrors(wake, start) : wake.lastLines(LAST_LINES, start);
  const isNew = (line: string): boolean => !shown.has(line) && !(cause?.isSure && NPM_NOTICE.test(line));
  const tail = monitor.screen ? last : last.filter(isNew);
  if (monitor.screen) add(headingOfScreen(monitor.screen), "lines", excerptOf(tail.join("\n"), room));
  else if (tail.length > 0) {
    const heading = start === undefined ? headingOfTail(monitor, last.length) : "Last lines:";
    add(heading, "lines", excerptOf(tail.join("\n"), room));
  } else if (last.length === 0 && !cause)
    paragraphs.push(start === undefined ? "It has printed nothing." : "It has printed nothing since.");
  // When a command ends, what it has held back comes out.
  const hint = (!ending || last.length === 0) && lateOutputHint(monitor);
  return hint ? [...paragraphs, hint] : paragraphs;
}

/** The offset of the log before which a server's lines are old news, if there is one. */
function startOfTail({ batch: { notices, ending }, shownUpTo }: MonitorWake): number | undefined {
  const closing = notices.find((notice) => notice.kind === "port-closed");
  if (closing) return closing.logEnd;
  const isAboutStart = !ending && notices.some(({ kind }) => kind === "ready" || kind === "start-error");
  return isAboutStart && shownUpTo > 0 ? shownUpTo : undefined;
}

/** Few lines follow the errors, so npm's notices do not count among them, or they would push out a test run's totals. */
function linesAfterErrors(wake: MonitorWake, start: number | undefined): string[] {
  const last = wake.lastLines(LAST_LINES, start);
  if (wake.monitor.screen) return last;
  const counted = last.flatMap((line, index) => (NPM_NOTICE.test(line) ? [] : [index]));
  return last.slice(counted.at(-LAST_LINES_AFTER_ERRORS) ?? 0);
}

function causeIn({ batch: { ending, notices }, cause }: MonitorWake): Cause | undefined {
  return ending ? cause : notices.flatMap((notice) => ("cause" in notice && notice.cause) || []).at(-1);
}

function headingOfTail({ log }: MonitorView, shownLines: number): string {
  const earlier = describeEarlierOutput(log, shownLines);
  return earlier ? `Left out: ${earlier}, which MonitorOutput can read. Last lines:` : "Last lines:";
}

function isOld({ batch: { heard, lines }, now }: MonitorWake): boolean {
  return heard !== undefined && lines.lineCount > 0 && now - heard.firstAt > SECOND;
}

function ageOf(wake: MonitorWake): string {
  const { heard } = wake.batch;
  if (!heard || !isOld(wake)) return "";
  const first = roughDuration(wake.now - heard.firstAt);
  const last = roughDuration(wake.now - heard.lastAt);
  return first === last ? `, from ${first} ago` : `, the first from ${first} ago and the last from ${last} ago`;
}

/** What has followed an old match may show that it no longer holds. */
function linesSince(wake: MonitorWake): string {
  if (wake.spec.match === undefined || !isOld(wake)) return "";
  const { head, tail } = wake.batch.lines.save();
  const matched = new Set([...head, ...tail].map(({ line }) => line));
  const last = wake.lastLines(2 * LINES_SINCE).filter((line) => line.trim() !== "");
  const since = last
    .slice(last.findLastIndex((line) => matched.has(cutBytes(line, SOURCE_BYTES))) + 1)
    .slice(-LINES_SINCE);
  return since.length > 0 ? excerptOf(since.join("\n"), LINES_SINCE_BYTES) : "";
}

function wantsTail({ spec, batch: { ending, notices } }: MonitorWake): boolean {
  if (notices.some(({ kind }) => NOTICES_WITH_TAIL.includes(kind))) return true;
  if (!ending || isCalledOff(ending)) return false;
  // A watcher that ends well has had each of its lines delivered already.
  return !(spec.kind === "watcher" && ending.status === "completed");
}

function startErrorText(isLastRepeat: boolean, { ready }: MonitorView): { title: string; advice: string } {
  const [state, promise] = ready?.isReached
    ? ["still not listening", "you get a note if it listens again"]
    : ["not ready", "you will be woken if it becomes ready"];
  const limit = isLastRepeat ? " This error will not wake you again until you have made a tool call." : "";
  return { title: `${state}, and silent after an error`, advice: `Its command still runs, and ${promise}.${limit}` };
}

function noticeText(notice: Notice, monitor: MonitorView): { title: string; advice?: string } {
  switch (notice.kind) {
    case "ready":
      return { title: describeReady(monitor) };
    case "start-error":
      return startErrorText(notice.isLastRepeat === true, monitor);
    case "port-closed":
      return {
        title: `no longer listening on ${describePorts(notice.ports)}`,
        advice: `It has not listened for ${roughDuration(CLOSED_FOR_MS)}, although its command still runs. If it starts again by itself, you get a note.`,
      };
    case "question":
      return {
        title: "waiting for input",
        advice:
          "Answer with MonitorInput. If only the user can answer, tell them that pi-monitors attach takes it over.",
      };
    case "ready-failed":
      return { title: "there is no telling when it is ready", advice: notice.reason };
    case "silent":
      return {
        title: "still running, and silent for 5 minutes",
        advice: "If that is to be expected, end your turn: you will be woken when it ends.",
      };
    case "stderr-only":
      return {
        title: "it has written only to stderr",
        advice:
          monitor.restarts > 0
            ? `It keeps crashing, and has had ${plural(monitor.restarts, "restart")}. Its last lines may say why.`
            : "Only stdout wakes you, so this watcher may be broken. If its events go to stderr, add 2>&1 or use match.",
      };
    case "signals-expired":
      return {
        title: "its onSignal has expired after seven days",
        advice: "The command runs on, but its outcomes no longer wake you. Create it again if they are still needed.",
      };
    case "pattern-failed":
      return { title: "its lines are no longer matched", advice: `${notice.reason} Then start it again.` };
  }
}
