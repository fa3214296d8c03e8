import { isCalledOff, type MonitorWake, type Notice, promptsFor } from "../monitors/news.ts";
import { describeLog, describeOutcome, describePhase, monitorLabel, plural } from "../state/describe.ts";
import type { MonitorView } from "../state/views.ts";
import { cutBytes } from "../text/text.ts";
import { Excerpt, SOURCE_BYTES } from "../wakes/excerpt.ts";
import type { Section } from "../wakes/source.ts";
import { type Paragraph, sectionOf } from "./message.ts";
import { adviceOn, asPrompts, commandAndFolder, STARTED_BY } from "./monitor-facts.ts";
import { describeReady } from "./monitor-ready.ts";

const LAST_LINES = 40;
/** What a reported outcome must leave for the lines. */
const LINES_BYTES = 1024;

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
  return sectionOf(`${monitorLabel(monitor)}: ${news.filter(Boolean).join("; ")}`, [
    spec.startedBy && STARTED_BY[spec.startedBy],
    (spec.startedBy !== undefined || isGone) && commandAndFolder(monitor),
    ...asPrompts(promptsFor(spec, batch)),
    ...notices.map(({ advice }) => advice),
    ending && !isCalledOff(ending) && monitor.ready?.isReached === false && "It ended before it was ready.",
    ...(ending ? adviceOn(ending) : []),
    ...outputOf(wake),
    describeLog(monitor.log),
  ]);
}

/** The outcome, the lines and the log's tail, which share the source's bytes. */
function outputOf(wake: MonitorWake): Paragraph[] {
  const { lines, signal, ending } = wake.batch;
  const paragraphs: Paragraph[] = [];
  let room = SOURCE_BYTES;
  const add = (heading: string, output: string): void => {
    paragraphs.push(heading, { output });
    room -= Buffer.byteLength(output);
  };
  const outcome = signal ?? (ending && wake.monitor.outcome);
  if (outcome)
    add("Reported outcome (its own, unverified claim):", cutBytes(describeOutcome(outcome), room - LINES_BYTES));
  const hasTail = wantsTail(wake);
  if (lines.lineCount > 0) add("Lines:", lines.render(hasTail ? Math.floor(room / 2) : room));
  if (!hasTail) return paragraphs;
  const tail = wake.lastLines(LAST_LINES);
  if (tail.length > 0) add("Last lines:", Excerpt.of(`${tail.join("\n")}\n`).render(room));
  else paragraphs.push("It has printed nothing.");
  return paragraphs;
}

function wantsTail({ spec, batch: { ending, notices } }: MonitorWake): boolean {
  if (notices.some(({ kind }) => kind === "silent" || kind === "stderr-only" || kind === "ready")) return true;
  if (!ending || isCalledOff(ending)) return false;
  // A watcher that ends well has had each of its lines delivered already.
  return !(spec.kind === "watcher" && ending.status === "completed");
}

function noticeText(notice: Notice, monitor: MonitorView): { title: string; advice?: string } {
  switch (notice.kind) {
    case "ready":
      return { title: describeReady(monitor) };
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
          "Only stdout wakes you, so this watcher may be broken. If its events go to stderr, add 2>&1 or use match.",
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
