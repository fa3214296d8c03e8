// What the model is told of a command that was given `ready`.
import type { StillRunning } from "../monitors/ready-answer.ts";
import { describePorts, describeReady } from "../state/describe.ts";
import { oneLine } from "../text/text.ts";
import { roughDuration, runTime } from "../time/duration.ts";
import type { Output } from "../wakes/section.ts";
import type { OptionalParagraphs } from "./message.ts";
import { headingOfCause, outputOf } from "./monitor-facts.ts";
import { type Result, resultOf } from "./result.ts";

export function readinessResult(answer: StillRunning): Result {
  const { monitor, answeredAt, problem, matches, lines, linesHoldAll, hasPrinted } = answer;
  const linesUnder = (heading: string, kind: Output["kind"] = "lines"): OptionalParagraphs =>
    lines === "" ? [!hasPrinted && "It has printed nothing."] : [heading, outputOf(monitor, kind, lines)];
  if (monitor.ready?.isReached && !monitor.ready.hasStoppedListening) {
    const state = `It is ${describeReady(monitor)}, after ${runTime(answeredAt - monitor.startedAt)}.`;
    return resultOf(state, linesUnder("First lines:"));
  }
  const ports = describePorts(monitor.ports);
  const cause = problem?.kind === "start-error" ? problem.cause : undefined;
  const picked = [
    ...(cause ? [headingOfCause(cause), outputOf(monitor, "errors", cause.text)] : []),
    ...(matches ? ["The wait has ended, as these lines fit match:", outputOf(monitor, "matches", matches)] : []),
  ];
  return resultOf(describeNotReady(answer), [
    cause && "It has printed an error, and nothing since, but its command still runs.",
    ports && `It listens on ${ports}.`,
    ...(linesHoldAll ? [matches !== "" && "The wait has ended, as a line fits match."] : picked),
    ...linesUnder("Last lines:", linesHoldAll && picked.length > 0 ? "errors" : "lines"),
  ]);
}

function describeNotReady(answer: StillRunning): string {
  const { monitor, answeredAt, problem } = answer;
  if (monitor.ready?.hasStoppedListening) return "It was ready, but has stopped listening.";
  if (problem?.kind === "ready-failed") return `It runs, but there is no telling when it is ready. ${problem.reason}`;
  return `It is not ready yet after ${roughDuration(answeredAt - monitor.startedAt)}: ${describeLack(answer)}.`;
}

function describeLack({ wanted, lastStatus }: StillRunning): string {
  const answer = lastStatus === undefined ? "does not answer" : `answers with status ${lastStatus}`;
  const lacks = [
    wanted?.pattern !== undefined && `no line has fitted /${oneLine(wanted.pattern)}/`,
    wanted?.url !== undefined && `${oneLine(wanted.url)} ${answer}`,
  ].filter(Boolean);
  if (lacks.length > 0) return lacks.join(", and ");
  return wanted?.port === "any" ? "it serves on no port" : `nothing listens on port ${wanted?.port}`;
}
