import { gistOf } from "../diagnostics/gist.ts";
import { LAST_LINES } from "../monitors/failure.ts";
import { isCalledOff, type MonitorWake, type Notice, promptsFor } from "../monitors/news.ts";
import { describeLog, describeOutcome, describePhase, describeReady, monitorLabel, plural } from "../state/describe.ts";
import type { MonitorView } from "../state/views.ts";
import { cutBytes } from "../text/text.ts";
import { roughDuration, SECOND } from "../time/duration.ts";
import { excerptOf, SOURCE_BYTES } from "../wakes/excerpt.ts";
import type { Section } from "../wakes/source.ts";
import { BRIEF_LINES, lastFilled, outputLines, type Paragraph, sectionOf, withBrief } from "./message.ts";
import { adviceOn, asPrompts, commandAndFolder, headingOfCause, headingOfScreen, STARTED_BY } from "./monitor-facts.ts";

const LAST_LINES_AFTER_ERRORS = 8;
const LINES_SINCE = 8;
/** What a reported outcome must leave for the lines. */
const LINES_BYTES = 1024;
const OUTCOME_BYTES_BESIDE_ERRORS = 300;
const LINES_SINCE_BYTES = 800;

export function monitorWake(wake: MonitorWake): Section {
  const { monitor, spec, batch } = wake;
  const { lines, signal, ending } = batch;
  const notices = batch.notices.map((notice) => noticeText(notice, monitor));
  const count = lines.lineCount;
  const news = [
    count > 0 && (spec.match === undefined ? plural(count, "new line") : `matching output, ${plural(count, "line")}`),
    signal && `reports ${signal.status}`,
    ...notices.map(({ title }) => title),
    ending && describePhase(monitor, ending.endedAt),
  ];
  const isGone = ending?.status === "stopped" && (ending.by === "crash" || ending.by === "unattended");
  const output = outputOf(wake);
  const section = sectionOf(`${monitorLabel(monitor)}: ${news.filter(Boolean).join("; ")}`, [
    spec.startedBy && STARTED_BY[spec.startedBy],
    (spec.startedBy !== undefined || isGone) && commandAndFolder(monitor),
    ...asPrompts(promptsFor(spec, batch)),
    ...notices.map(({ advice }) => advice),
    ending && !isCalledOff(ending) && monitor.ready?.isReached === false && "It ended before it was ready.",
    ...(ending ? adviceOn(ending) : []),
    ...output,
    describeLog(monitor.log),
  ]);
  return withBrief(section, { output: briefOf(wake, outputLines(output)) });
}

/** The cause of the wake: its errors, its match, what the command claims, or else how its output ends. */
function briefOf({ batch: { lines, signal, ending }, monitor }: MonitorWake, outputs: string[][]): string[] {
  const hasFailed = ending !== undefined && ending.status !== "completed";
  const hasClaim = (signal ?? (ending && monitor.outcome)) !== undefined;
  const [first = []] = hasClaim && (hasFailed || lines.lineCount > 0) ? outputs.slice(1) : outputs;
  return hasFailed || lines.lineCount > 0 ? gistOf(first, BRIEF_LINES) : lastFilled(first);
}

/** The outcome, the errors, the lines and the log's tail, which share the source's bytes. */
function outputOf(wake: MonitorWake): Paragraph[] {
  const { lines, signal, ending } = wake.batch;
  const cause = ending && wake.cause;
  const paragraphs: Paragraph[] = [];
  let room = SOURCE_BYTES;
  const add = (heading: string, output: string): void => {
    paragraphs.push(heading, { output });
    room -= Buffer.byteLength(output);
  };
  const outcome = signal ?? (ending && wake.monitor.outcome);
  if (outcome) {
    const bytes = cause ? OUTCOME_BYTES_BESIDE_ERRORS : room - LINES_BYTES;
    add("Reported outcome (its own, unverified claim):", cutBytes(describeOutcome(outcome), bytes));
  }
  if (cause) add(headingOfCause(cause), cause.text);
  const amongErrors = new Set(cause?.text.split("\n"));
  const matched = cause ? lines.without((line) => amongErrors.has(line) || line === "") : lines;
  const hasTail = wantsTail(wake);
  const since = hasTail ? "" : linesSince(wake);
  if (matched.lineCount > 0)
    add(`Lines${ageOf(wake)}:`, matched.render(hasTail ? Math.floor(room / 2) : room - Buffer.byteLength(since)));
  if (since) add("Its last lines since then, which may have overtaken them:", since);
  if (!hasTail) return paragraphs;
  const tail = wake
    .lastLines(cause?.isSure ? LAST_LINES_AFTER_ERRORS : LAST_LINES)
    .filter((line) => !amongErrors.has(line));
  if (tail.length > 0)
    add(wake.monitor.screen ? headingOfScreen(wake.monitor.screen) : "Last lines:", excerptOf(tail.join("\n"), room));
  else if (!cause) paragraphs.push("It has printed nothing.");
  return paragraphs;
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
  if (notices.some(({ kind }) => ["silent", "stderr-only", "ready", "question"].includes(kind))) return true;
  if (!ending || isCalledOff(ending)) return false;
  // A watcher that ends well has had each of its lines delivered already.
  return !(spec.kind === "watcher" && ending.status === "completed");
}

function noticeText(notice: Notice, monitor: MonitorView): { title: string; advice?: string } {
  switch (notice.kind) {
    case "ready":
      return { title: describeReady(monitor) };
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
